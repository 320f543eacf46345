package secret

import "strings"

// userinfo reads the password in a URL whose authority starts at i.
func (s *scanner) userinfo(i int) {
	const maxAuthority = 512
	text := s.text
	colon, sign := -1, -1
	for j := i; j < min(len(text), i+maxAuthority) && text[j] > ' ' && !oneOf(text[j], "/?#\\\"'`<>"); j++ {
		if text[j] == '@' {
			sign = j
		} else if text[j] == ':' && colon < 0 {
			colon = j
		}
	}
	if colon < 0 || sign < colon {
		return
	}
	if password := text[colon+1 : sign]; !isPlaceholder(password) && !namesSecret(password) {
		s.add(colon+1, wordEnd(text[:sign], colon+1, maxAuthority), kindPassword)
	}
}

// signature reads the parameter that makes a signed URL a credential.
func (s *scanner) signature(start, value int) {
	if start = urlSafe.skipBack(s.text, start, 16); oneOf(at(s.text, start-1), "?&") {
		s.generated(value, "URL signature")
	}
}

// generated matches the word at i if it looks machine-made.
func (s *scanner) generated(i int, kind string) {
	if word := s.word(i); len(word) >= 20 && isRandom(word) && !isBlanked(word) {
		s.addWord(i, kind)
	}
}

// schemeToken reads what follows the word Bearer or Basic outside a header.
func (s *scanner) schemeToken(start, value int) {
	if !startsWord(s.text, start) {
		return
	}
	word := s.word(value)
	if toLower(s.text[start+1]) == 'a' {
		if base64.all(word) && len(word)%4 == 0 && isRandom(word) {
			s.addWord(value, kindPassword)
		}
	} else if len(word) >= 12 && (meaning{vague: true}).admits(word) {
		s.addWord(value, "bearer token")
	}
}

// authorization reads a header's value at i, and reports whether it names a scheme.
func (s *scanner) authorization(i int) bool {
	var buffer [maxKey]byte
	end := letter.skip(s.text, i, 16)
	switch string(fold(&buffer, s.text[i:end])) {
	case "bearer", "basic", "token", "bot", "apikey", "key", "negotiate", "ntlm", "ssws":
	default:
		return false
	}
	value := skipBlanks(s.text, end)
	if value == end {
		return false
	}
	word := s.word(value)
	isProse := (lower|dot).all(word) && len(word) < 16 || (upper | underscore).all(word)
	if !isProse && (meaning{}).admits(word) {
		s.addWord(value, kindAuthorization)
	}
	return true
}

// cookies reads a list of name=value pairs at i, and reports whether there is one.
func (s *scanner) cookies(i int) (found bool) {
	const maxCookies = 32
	for range maxCookies {
		name := dotted.skip(s.text, i, maxKey)
		if name == i || at(s.text, name) != '=' {
			break
		}
		found = true
		word := s.word(name + 1)
		i = name + 1 + len(word)
		if len(word) >= maxJudged || (meaning{vague: true}).admits(word) && !isHost(word) {
			i = wordEnd(s.text, i, len(s.text))
			s.add(name+1, i, kindCookie)
		}
		if at(s.text, i) != ';' {
			break
		}
		i = skipBlanks(s.text, i+1)
	}
	return found
}

// isHost reports whether a word is spelled like a cookie's domain.
func isHost(word string) bool {
	return strings.Contains(word, ".") && (lower | digit | dash | dot).all(word) && !isRandom(word)
}
