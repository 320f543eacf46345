package secret

import "strings"

// userinfo reads the credentials in a URL whose authority starts at i.
func (s *scanner) userinfo(i int) {
	text := s.text
	colon, sign := splitUserinfo(text, i)
	if sign < 0 {
		return
	}
	// A token may stand in the place of the user's name.
	if user := text[i:colon]; len(user) >= 20 && sign-colon < len(user) && identifier.all(user) && isRandom(user) {
		s.add(i, colon, kindToken)
	}
	if colon < sign {
		s.passwordBetween(colon+1, sign)
	}
}

// splitUserinfo returns where the user's name ends and where the @ is, or -1 if there is none.
func splitUserinfo(text string, i int) (colon, sign int) {
	const maxAuthority = 2048
	colon, sign = -1, -1
	for j := i; j < min(len(text), i+maxAuthority); j++ {
		c := text[j]
		if dotted.has(c) {
			continue
		}
		// People leave # and ? unescaped in passwords, but after a port they end the authority.
		inPassword := colon >= 0 && sign < 0 && !digit.has(text[colon+1]) && j > colon+1
		if c <= ' ' || oneOf(c, "/\\\"'`<>") || (c == '#' || c == '?') && !inPassword {
			break
		}
		if c == '@' {
			sign = j
		} else if c == ':' && colon < 0 {
			colon = j
		}
	}
	if colon < 0 || colon > sign {
		return sign, sign
	}
	return colon, sign
}

// dataSource reads the password before sign in user:password@tcp(host), which has no scheme.
func (s *scanner) dataSource(sign int) {
	start := inert.skipBack(s.text, sign, maxJudged)
	if colon := strings.LastIndexByte(s.text[start:sign], ':'); colon > 0 {
		s.passwordBetween(start+colon+1, sign)
	}
}

func (s *scanner) passwordBetween(start, end int) {
	if password := s.text[start:end]; !isPlaceholder(password) && !namesSecret(password) {
		s.add(start, wordEnd(s.text[:end], start, end-start), kindPassword)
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
		if base64Text.all(word) && len(word)%4 == 0 && isRandom(word) {
			s.addWord(value, kindPassword)
		}
	} else if len(word) >= 12 && (meaning{vague: true}).admits(word) {
		s.addWord(value, kindBearer)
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
