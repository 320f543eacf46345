package secret

import "strings"

const dashes = "-----"

// keyBlock reads a PEM or PGP private key from its first or last line, in
// which the words PRIVATE KEY end at i. Either line may have been cut off.
func (s *scanner) keyBlock(i int) {
	const (
		maxLeadIn = 200  // room for headers such as DEK-Info
		maxBody   = 8192 // of a block with no first line
	)
	text := s.text
	if strings.HasPrefix(text[i:], " BLOCK") {
		i += len(" BLOCK")
	}
	if !strings.HasPrefix(text[i:], dashes) {
		return
	}
	from := max(0, i-48)
	label := text[from:i]
	if strings.Contains(label, "BEGIN ") {
		s.keyLines(i+len(dashes), maxLeadIn)
	} else if end := strings.LastIndex(label, dashes+"END "); end >= 0 {
		end += from
		from = max(0, end-maxBody)
		if previous := strings.LastIndex(text[from:end], dashes); previous >= 0 {
			from += previous + len(dashes)
		}
		s.keyLines(from, maxBody)
	}
}

// keyLines matches key material from i up to the next dashes, or a gap of maxGap.
// Whatever lies between lines stays: escapes, line numbers, quotes or commands.
func (s *scanner) keyLines(i, maxGap int) {
	text := s.text
	afterLine := false
	for last := i; i < len(text) && i-last < maxGap && !strings.HasPrefix(text[i:], dashes); {
		end := keyLineEnd(text, i)
		if end == i {
			if escapedSpace(text, i) {
				i++
			}
			i++
			continue
		}
		if line := text[i:end]; hasCapitals(line) && (isFullLine(line) || afterLine && closesBlock(text, end)) {
			s.add(i, end, kindPrivateKey)
			last, afterLine = end, true
		}
		i = end
	}
}

// keyLineEnd returns the end of the base64 at s[i], in which JSON may spell a slash \/.
func keyLineEnd(s string, i int) int {
	for {
		i = base64Text.skip(s, i, len(s))
		if !strings.HasPrefix(s[i:], `\/`) {
			return i
		}
		i += 2
	}
}

// hasCapitals tells base64 from the name or path of a command.
func hasCapitals(line string) bool {
	capitals := 0
	for i := range len(line) {
		if upper.has(line[i]) {
			capitals++
		}
	}
	return (capitals*8 >= len(line) || strings.HasSuffix(line, "=")) && !strings.Contains(line, "/bin/")
}

// isFullLine tells a line of a key from a long name in the code around it.
func isFullLine(line string) bool {
	return len(line) >= 60 || len(line) >= 20 && (isRandom(line) || strings.HasPrefix(line, "MI") || strings.Contains(line, "AAAA"))
}

// closesBlock reports whether a key block, or the text, ends soon after s[:i].
func closesBlock(s string, i int) bool {
	return i == len(s) || strings.Contains(s[i:min(len(s), i+32)], dashes+"END")
}
