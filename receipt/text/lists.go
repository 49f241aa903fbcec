package text

// EscapeAll is Escape for a list. The result is never nil, so JSON shows it as a list.
func EscapeAll[T ~string](list []T) []string {
	escaped := make([]string, len(list))
	for i, s := range list {
		escaped[i] = Escape(string(s))
	}
	return escaped
}
