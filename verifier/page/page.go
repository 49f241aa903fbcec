// Package page shows graded receipts as one self-contained HTML page.
//
// Go turns each report into a [Sheet] of plain strings, and the page's script
// puts those into the document as text nodes, so nothing in a receipt is ever
// parsed as markup. A content security policy allows the page's own script
// and style by their hashes, and no request at all.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
)

var (
	//go:embed page.css
	style string
	//go:embed elements.js
	elementsScript string
	//go:embed tree.js
	treeScript string
	//go:embed sheet.js
	sheetScript string
	//go:embed drop.js
	dropScript string
)

// Write writes the report on the sheets.
func Write(w io.Writer, sheets []*Sheet) error {
	// Marshal spells < as \u003c, so the data cannot end its element.
	data, err := json.Marshal(sheets)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	script := elementsScript + treeScript + sheetScript + `showSheets(JSON.parse(document.getElementById("data").textContent));`
	open(out, "bailiff report", script, "")
	fmt.Fprint(out, "<noscript><h1>bailiff report</h1><p>The details need JavaScript.</p><ul>\n")
	for _, sheet := range sheets {
		fmt.Fprintf(out, "<li><b>%s</b> <code>%s</code> %s %s</li>\n", html.EscapeString(sheet.Verdict),
			html.EscapeString(sheet.Subject), html.EscapeString(sheet.Headline), html.EscapeString("("+sheet.File+")"))
	}
	fmt.Fprintf(out, "</ul></noscript>\n<script type=\"application/json\" id=\"data\">%s</script>\n", data)
	return finish(out, script)
}

// WriteVerifier writes the page on which a reader drops receipts and anchors.
// program is the gzipped WebAssembly verifier, and runtime is Go's wasm_exec.js.
func WriteVerifier(w io.Writer, program []byte, runtime string) error {
	out := bufio.NewWriter(w)
	script := runtime + elementsScript + treeScript + sheetScript + dropScript
	open(out, "bailiff verifier", script, " 'wasm-unsafe-eval'")
	fmt.Fprintf(out, "<noscript>The verifier needs JavaScript.</noscript>\n<script type=\"text/plain\" id=\"program\">%s</script>\n",
		base64.StdEncoding.EncodeToString(program))
	return finish(out, script)
}

func open(out *bufio.Writer, title, script, alsoAllow string) {
	fmt.Fprintf(out, `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src %s%s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
</head>
<body>
<div id="report"></div>
`, hashSource(script), alsoAllow, hashSource(style), title, style)
}

func finish(out *bufio.Writer, script string) error {
	fmt.Fprintf(out, "<script>%s</script>\n</body>\n</html>\n", script)
	return out.Flush()
}

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
