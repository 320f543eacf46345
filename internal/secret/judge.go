package secret

import "strings"

// maxJudged is how much of a value is read to decide whether it is a secret.
const maxJudged = 128

// isPlaceholder reports whether a value stands in for a secret, or for none.
func isPlaceholder(value string) bool {
	if value == "" || isReference(value) || isVersion(value) {
		return true
	}
	var buffer [maxKey]byte
	folded := fold(&buffer, value)
	switch string(folded) {
	case "true", "false", "yes", "no", "on", "off", "null", "nil", "none", "undefined", "empty", "unset", "n/a",
		"required", "optional", "enabled", "disabled", "hidden", "masked", "filtered", "omitted", "todo", "tbd",
		"string", "str", "number", "boolean", "bool", "bytes", "object", "text", "value", "option", "options",
		"argument", "parameter":
		return true
	}
	if len(value) < 48 && classesOf(value)&digit == 0 && hasStandInWord(folded) {
		return true
	}
	return isBlanked(value)
}

func hasStandInWord(folded []byte) bool {
	for i := range folded {
		if i > 0 && letter.has(folded[i-1]) {
			continue
		}
		for _, word := range [...]string{
			"your", "changeme", "change_me", "change-me", "changeit", "replace", "placeholder", "redacted", "example", "dummy", "insert",
		} {
			if rest := folded[i:]; len(rest) >= len(word) && string(rest[:len(word)]) == word {
				return true
			}
		}
	}
	return false
}

// isBlanked reports whether a value has been struck out or cut short: ****, sk-xxxxxx, abc....
func isBlanked(value string) bool {
	value = value[:min(len(value), maxJudged)]
	return strings.Trim(value, "xX*.-_#?•… ") == "" || strings.HasSuffix(value, "...") || strings.HasSuffix(value, "EXAMPLE") ||
		strings.Contains(value, "****") || strings.Contains(value, "xxxxx") || strings.Contains(value, "XXXXX")
}

// isReference reports whether a value is a variable or a slot in a template.
func isReference(value string) bool {
	last := value[len(value)-1]
	switch rest := value[1:]; value[0] {
	case '$':
		return oneOf(at(rest, 0), "{(") || hasPrefixFold(rest, "env:") ||
			identifier.all(rest) && (classesOf(rest)&(lower|digit) == 0 || strings.Contains(rest, "_") || SecretKey(rest))
	case '%':
		return last == '%' || len(rest) <= 3 || rest[0] == '(' || oneOf(rest[0], "sv") && !alnum.has(rest[1])
	case '{':
		return at(rest, 0) == '{' || last == '}' && dotted.all(rest[:len(rest)-1])
	case '#':
		return at(rest, 0) == '{'
	case '<':
		return last == '>'
	case '[':
		return last == ']' && (urlSafe | blank).all(rest[:len(rest)-1])
	}
	return false
}

// isLocation reports whether a value says where a secret is: a path or a URL.
func isLocation(value string) bool {
	value = value[:min(len(value), maxJudged)]
	if scheme := alnum.skip(value, 0, 16); strings.HasPrefix(value[scheme:], "://") {
		return true
	}
	for _, prefix := range [...]string{"./", "../", "~/", "arn:", "file:", "env:"} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	for _, suffix := range [...]string{".pem", ".key", ".json", ".txt", ".p12", ".yaml", ".yml"} {
		if strings.HasSuffix(value, suffix) {
			return true
		}
	}
	return isAbsolutePath(value)
}

func isAbsolutePath(value string) bool {
	if at(value, 1) == ':' {
		return letter.has(value[0]) && oneOf(at(value, 2), `\/`)
	}
	return at(value, 0) == '/' && classesOf(value)&symbol == 0 && !isRandom(value)
}

// isVersion reports whether a value is a version or a range of them, which is
// what a package called "cookie" has in a list of dependencies.
func isVersion(value string) bool {
	value = strings.TrimLeft(value, "^~>=v")
	return len(value) <= 10 && strings.Count(value, ".") == 2 && (digit | dot).all(value)
}

// isHexNumber reports whether a value is a constant or, by its length, an
// address on a blockchain, where "token" has another sense.
func isHexNumber(value string) bool {
	digits, ok := strings.CutPrefix(value, "0x")
	return ok && (len(digits) <= 16 || len(digits) == 40) && (hex | underscore).all(digits)
}

// isRandom reports whether a value looks generated: it moves between digits,
// capitals and small letters more often than names and words do.
func isRandom(value string) bool {
	value = value[:min(len(value), maxJudged)]
	changes := 0
	for i := 1; i < len(value); i++ {
		before, now := classes[value[i-1]]&alnum, classes[value[i]]&alnum
		if before != 0 && now != 0 && before != now && (before != upper || now != lower) {
			changes++
		}
	}
	return len(value) >= 12 && changes >= 4 && changes*5 >= len(value) && !isCamelCase(value, changes)
}

// isCamelCase reports whether a value with so many humps is short words run together, as in onLastEventIdUpdate.
func isCamelCase(value string, humps int) bool {
	for i := range len(value) {
		if upper.has(value[i]) && !lower.has(at(value, i+1)) {
			return false
		}
	}
	return letter.all(value) && humps*4 <= len(value)
}

// isMixed reports whether a value has both letters and digits.
func isMixed(value string) bool {
	set := classesOf(value)
	return set&letter != 0 && set&digit != 0
}

// isName reports whether a value is spelled like a name in a program: words
// joined by dots, underscores or capitals.
func isName(value string) bool {
	if !(identifier | dot).all(value) || digit.has(value[0]) || isRandom(value) {
		return false
	}
	set := classesOf(value[1:])
	if set&dot != 0 {
		return !digit.has(at(value, strings.LastIndexByte(value, '.')+1))
	}
	return set&(underscore|upper) != 0 && !digit.has(value[len(value)-1]) && !isLeet(value)
}

// isLeet reports whether a digit stands for a letter, as in S3cret and Passw0rd.
func isLeet(value string) bool {
	for i := 1; i < len(value)-1; i++ {
		if digit.has(value[i]) && letter.has(value[i-1]) && lower.has(value[i+1]) {
			return true
		}
	}
	return false
}

// namesSecret reports whether a value is itself the name of a secret, as in
// tokenHeader = "X-Auth-Token".
func namesSecret(value string) bool {
	if !(dotted &^ digit).all(value) || !SecretKey(value) {
		return false
	}
	var buffer [maxKey]byte
	rest, _ := cutLastWord(value)
	_, qualifier := splitNoun(fold(&buffer, value))
	return rest != "" || len(qualifier) == 0 // "mysecretpassword" is one that people use
}
