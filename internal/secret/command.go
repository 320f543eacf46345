package secret

import "strings"

// command reads the arguments of a program that takes a password in a short
// flag. Long flags such as --password are keys like any other.
func (s *scanner) command(program string, start int) {
	const maxCommand = 1024
	text := s.text
	if start < s.commandEnd || !startsWord(text, start) {
		return
	}
	i := start
	for ; i < min(len(text), start+maxCommand) && !endsCommand(text, i); i++ {
		if text[i] == '-' && blank.has(text[i-1]) && s.flag(program, i) {
			break
		}
	}
	s.commandEnd = i
}

func endsCommand(text string, i int) bool {
	switch text[i] {
	case '\n':
		return at(text, i-1) != '\\'
	case ';', '|', '&':
		return blank.has(at(text, i+1))
	}
	return false
}

// flag reads the flag at i, and reports whether it is the program's password flag.
func (s *scanner) flag(program string, i int) bool {
	text := s.text
	flag := "-p"
	switch program {
	case "curl ":
		return s.curlUser(i)
	case "mysql", "mariadb":
		if blank.has(at(text, i+2)) {
			return false // it prompts, and the next word is a database
		}
	case "redis-cli ":
		flag = "-a"
	case "sqlcmd ":
		flag = "-P"
	}
	if !strings.HasPrefix(text[i:], flag) {
		return false
	}
	start, _ := skipQuote(text, skipBlanks(text, i+len(flag)))
	// In `docker run --name mysql -p3306:3306` the flag is another program's.
	if word := s.word(start); !isPorts(word) && at(word, 0) != '-' {
		s.password(start)
	}
	return true
}

func isPorts(word string) bool {
	return strings.Contains(word, ":") && classesOf(word)&letter == 0
}

func (s *scanner) curlUser(i int) bool {
	for _, flag := range [...]string{"-u", "-U", "--user ", "--user=", "--proxy-user "} {
		if !strings.HasPrefix(s.text[i:], flag) {
			continue
		}
		start, _ := skipQuote(s.text, skipBlanks(s.text, i+len(flag)))
		if colon := strings.IndexByte(s.word(start), ':'); colon >= 0 {
			s.password(start + colon + 1)
		}
		return true
	}
	return false
}

// identified reads the rest of SQL's IDENTIFIED [WITH plugin] BY 'password' from i.
func (s *scanner) identified(i int) {
	text := s.text
	i = skipBlanks(text, i)
	if hasPrefixFold(text[i:], "with ") {
		i = skipBlanks(text, identifier.skip(text, i+len("with "), maxKey))
	}
	if !hasPrefixFold(text[i:], "by ") {
		return
	}
	start, quote := skipQuote(text, skipBlanks(text, i+len("by ")))
	// In lower case it may be English: "a row identified by 'name'".
	before := text[max(0, i-maxJudged):i]
	isSQL := strings.Contains(before, "IDENTIFIED") || containsFold(before, "create user") ||
		containsFold(before, "alter user") || containsFold(before, "grant ")
	if isSQL && (quote != 0 || looksLikePassword(s.word(start))) {
		s.password(start)
	}
}

// password matches the word at i, where the syntax allows only a password.
func (s *scanner) password(i int) {
	if word := s.word(i); !isPlaceholder(word) && !isLocation(word) && !namesSecret(word) {
		s.addWord(i, kindPassword)
	}
}
