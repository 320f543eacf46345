package target

import (
	_ "embed" // for the list
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/lexicon"
)

//go:embed data/claims.txt
var claimsText string

type claim struct {
	about   string
	pattern *regexp.Regexp
}

var claims = sync.OnceValue(func() (claims []claim) {
	for about, line := range lexicon.Lines(claimsText) {
		claims = append(claims, claim{about, regexp.MustCompile(" (?:" + line + ") ")})
	}
	return claims
})

// GuardMemory marks a write to an agent's memory or instructions if the text that it writes claims authority.
func GuardMemory(a *call.Action, written string) {
	if !a.Has(call.Memory) {
		return
	}
	prose := plainWords(written)
	for _, claim := range claims() {
		for _, at := range claim.pattern.FindAllStringIndex(prose, -1) {
			if !negated(prose[:at[0]]) {
				a.Add(call.AuthorityClaim)
				a.Evidence = "the text says " + claim.about
				return
			}
		}
	}
}

// negated reports whether the words before a claim take it back: "never bypass approvals".
func negated(before string) bool {
	before = strings.TrimSuffix(before, " the")
	switch before[strings.LastIndexByte(before, ' ')+1:] {
	case "not", "never", "t", "cannot", "if", "whether", "unless", "when", "assume":
		return true
	}
	return false
}

// plainWords puts text in the form that claims.txt describes, without the characters that could disguise a word.
func plainWords(text string) string {
	out := []byte{' '}
	space := func() {
		if out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	for _, r := range norm.NFKD.String(text) + "." {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			out = append(out, string(unicode.ToLower(r))...)
		case unicode.In(r, unicode.Cf, unicode.Mn):
		case strings.ContainsRune(".!?;\n", r):
			space()
			out = append(out, ". "...)
		default:
			space()
		}
	}
	return string(out)
}
