package shell

import (
	"strconv"
	"strings"
)

// unescape drops the backslash before each of the given characters.
func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapable, text[i+1]) >= 0 {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// unescapeC reads the inside of $'…'. The escapes on which shells and Go agree are known, and the others are not.
func unescapeC(text string) word {
	var out []byte
	for rest := text; rest != ""; {
		if rest[0] != '\\' {
			out, rest = append(out, rest[0]), rest[1:]
			continue
		}
		r, wide, tail, err := strconv.UnquoteChar(rest, '\'')
		switch {
		case err != nil || r == 0:
			return unknownWord("$'" + text + "'")
		case wide:
			out = append(out, string(r)...)
		default:
			out = append(out, byte(r))
		}
		rest = tail
	}
	return literal(string(out))
}
