package shell

import "strings"

// A word is one argument after expansion, or the value of a variable.
type word struct {
	text  string // where a part cannot be known, the source of that part stands in for it
	open  bool   // some part cannot be known before the command runs
	fixed int    // how many bytes at the start of an open word are known
	many  bool   // an open word that may turn out to be any number of words
	shape shape
	// origin, if set, says that the word is the name of a file that another command has found.
	origin *origin
	glob   string // the pattern that the word is a match of
	// around is the known text of a word whose other parts are all numbers, such as the -j of -j$(nproc).
	around string
}

// A shape is what is known of an open word.
type shape uint8

const (
	anything shape = iota
	plain          // never a flag
	number
)

func literal(text string) word { return word{text: text} }

func literals(texts []string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		words[i] = literal(text)
	}
	return words
}

func unknownWord(source string) word { return word{text: source, open: true} }

func texts(words []word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.text
	}
	return out
}

func sizeOf(words []word) (bytes int) {
	for _, w := range words {
		bytes += len(w.text) + 1
	}
	return bytes
}

// known returns the start of the word, as far as it is known.
func (w word) known() string {
	if w.open {
		return w.text[:w.fixed]
	}
	return w.text
}

// from drops the first n bytes.
func (w word) from(n int) word {
	if n > 0 {
		w.text, w.fixed, w.origin, w.glob, w.around = w.text[n:], max(w.fixed-n, 0), nil, "", ""
	}
	return w
}

func (w word) isFlag() bool { return len(w.text) > 1 && strings.HasPrefix(w.known(), "-") }

func (w word) isNumber() bool {
	return w.open && w.shape == number && (w.fixed == 0 || isDigits(w.known())) ||
		!w.open && (w.text == "" || isDigits(strings.TrimPrefix(w.text, "-")))
}

// join puts words together with a space between them.
func join(words []word) word {
	if len(words) == 1 {
		w := words[0]
		w.many = false
		return w
	}
	joined, length := literal(strings.Join(texts(words), " ")), 0
	for _, w := range words {
		if w.open {
			joined.open, joined.fixed = true, length+w.fixed
			break
		}
		length += len(w.text) + 1
	}
	return joined
}

// A stream is what is known of a command's input or output.
type stream struct {
	present bool // something is piped or redirected
	piped   bool // straight from another command
	known   bool
	text    string // if it is not known, what can be seen of it
	shape   shape
	origin  *origin // each line is the name of such a file
	file    *word   // the file that it is redirected from
}

func knownStream(text string) stream { return stream{present: true, known: true, text: text} }

// asWord returns a stream as $(…) gives it.
func (s stream) asWord(source string) word {
	if s.known {
		return literal(strings.TrimRight(s.text, "\n"))
	}
	return word{text: source, open: true, shape: s.shape, origin: s.origin}
}
