package secret

import "strings"

// shaped reads a token of the given shape at start.
func (s *scanner) shaped(sh *shape, start int) {
	text := s.text
	if !strings.HasPrefix(text[start:], sh.prefix) || !startsWord(text, start) {
		return
	}
	body := start + len(sh.prefix)
	end := sh.body.skip(text, body, maxJudged)
	if n := end - body; n < sh.min || sh.max > 0 && (n > sh.max || alnum.has(at(text, end))) {
		return
	}
	if head := text[body:end]; isBlanked(head) || isWords(head) || alnum.all(sh.prefix) && insideBase64(text, start) {
		return
	}
	end = dot.skipBack(text, sh.body.skip(text, end, len(text)), 3)
	if strings.Contains(sh.prefix, "/") {
		start = body // an approver must see the host
	}
	s.add(start, end, sh.kind)
}

// insideBase64 reports whether text[i] is deep in encoded data, such as an image, which spells any prefix by chance.
func insideBase64(text string, i int) bool {
	const depth = 64
	before := text[max(0, i-depth):i]
	return len(before) == depth && (alnum | plusSlash).all(before) && isRandom(before)
}

// isWords reports whether the body of a token is words in one case, as in
// xoxb-put-the-bot-token-here.
func isWords(body string) bool {
	set := classesOf(body)
	return set&digit == 0 && set&letter != letter && set&(dash|underscore|dot) != 0
}

// jwt reads a signed or encrypted JSON web token.
func (s *scanner) jwt(start int) {
	text := s.text
	if start < s.jwtEnd || !strings.HasPrefix(text[start:], "eyJ") || !startsWord(text, start) {
		return
	}
	header := urlSafe.skip(text, start, len(text))
	s.jwtEnd = header
	if header-start < 12 || at(text, header) != '.' {
		return
	}
	payload := urlSafe.skip(text, header+1, len(text))
	if at(text, payload) != '.' || urlSafe.skip(text, payload+1, 10) < payload+11 {
		return
	}
	s.add(start, dot.skipBack(text, dotted.skip(text, payload, len(text)), 3), "JSON web token")
}
