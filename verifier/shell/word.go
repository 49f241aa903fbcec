package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type wordKind int

const (
	literal wordKind = iota
	// variable words hold a plain $NAME, whose expansion has no effect.
	variable
	// computed words run commands or assign when they are expanded.
	computed
)

// expand removes a word's quotes. Expansions stay as written, and globs as patterns.
func expand(word *syntax.Word) (string, wordKind) {
	var text strings.Builder
	kind := appendParts(&text, word.Parts, false)
	return text.String(), kind
}

func appendParts(text *strings.Builder, parts []syntax.WordPart, quoted bool) wordKind {
	kind := literal
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			appendUnescaped(text, part.Value, quoted)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
			if part.Dollar { // $'…' has escapes of its own.
				kind = max(kind, variable)
			}
		case *syntax.DblQuoted:
			kind = max(kind, appendParts(text, part.Parts, true))
		case *syntax.ParamExp:
			if part.Param == nil || part.Exp != nil || part.Index != nil || part.Slice != nil || part.Repl != nil || part.Excl {
				return computed
			}
			text.WriteString("$" + part.Param.Value)
			kind = max(kind, variable)
		case *syntax.CmdSubst:
			// $(nproc) is some number of jobs, and no check depends on which.
			if len(part.Stmts) != 1 || len(part.Stmts[0].Redirs) > 0 || !callsNproc(part.Stmts[0]) {
				return computed
			}
			text.WriteString("2")
		default:
			return computed
		}
	}
	return kind
}

func callsNproc(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Assigns) == 0 && len(call.Args) == 1 && call.Args[0].Lit() == "nproc"
}

func appendUnescaped(text *strings.Builder, value string, quoted bool) {
	for i := 0; i < len(value); i++ {
		if value[i] == '\\' && i+1 < len(value) && (!quoted || strings.IndexByte("$`\"\\", value[i+1]) >= 0) {
			i++
		}
		text.WriteByte(value[i])
	}
}
