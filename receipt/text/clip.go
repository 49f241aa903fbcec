package text

import "unicode/utf8"

// Clip shortens s to about width bytes by leaving out its middle, since a path's end says as much as its start.
func Clip(s string, width int) string {
	if len(s) <= width {
		return s
	}
	head, tail := width*2/3, len(s)-width/3
	for limit := head - utf8.UTFMax; head > max(limit, 0) && !utf8.RuneStart(s[head]); {
		head--
	}
	for limit := tail + utf8.UTFMax; tail < min(limit, len(s)) && !utf8.RuneStart(s[tail]); {
		tail++
	}
	return s[:head] + "…" + s[tail:]
}
