// Package secret finds and masks credentials: those with a known shape, and
// values that their context marks as secret, such as DB_PASS=... or the
// password in a URL.
//
// Masked text is shown to approvers, so a match in text is always one inert
// word. It never holds white space, a quote, a shell operator or an expansion,
// even inside what looks like a quoted string: the quotes may be a trick. A
// password that holds such characters is masked up to the first of them.
//
// Nothing in the text can switch the search off, and its cost is linear.
package secret

import "strings"

// Marker stands in for a masked value.
const Marker = "[secret]"

// RemitToken starts each of the tokens by which an agent proves itself to Remit.
const RemitToken = "remit_at_"

// A Match is the place of a secret value in a text.
type Match struct {
	Start, End int
	Kind       string // for people: "GitHub token", "password"
}

// Find returns the secrets in text, in order and not overlapping. A private
// key block gives one match for each line of its body.
func Find(text string) []Match {
	s := scanner{text: text}
	s.scan()
	return merge(s.matches)
}

// Mask replaces each secret in text with "[secret]". It returns text itself
// when there is none.
func Mask(text string) string {
	// A mask changes the context of its neighbours, which may expose another
	// secret. The bound keeps the cost linear whatever the text.
	const maxRounds = 8
	for range maxRounds {
		matches := Find(text)
		if len(matches) == 0 {
			break
		}
		text = replace(text, matches)
	}
	return text
}

func replace(text string, matches []Match) string {
	var masked strings.Builder
	masked.Grow(len(text))
	end := 0
	for _, m := range matches {
		masked.WriteString(text[end:m.Start])
		masked.WriteString(Marker)
		end = m.End
	}
	masked.WriteString(text[end:])
	return masked.String()
}
