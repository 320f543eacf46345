package secret

import (
	"encoding/csv"
	"path"
	"slices"
	"strings"
)

// A list is a file whose name says that its values are secret, whatever their keys.
type list uint8

const (
	noList list = iota
	ofSecrets
	ofPasswords
)

func listOf(files []string) list {
	l := noList
	for _, file := range files {
		switch name := path.Base(file); {
		case containsFold(name, "password"):
			return ofPasswords
		case containsFold(name, "secret"), containsFold(name, "credential"):
			l = ofSecrets
		}
	}
	return l
}

// holds reports whether a value under a key that says nothing is one of the list's secrets.
func (l list) holds(key, value string) bool {
	if l == noList || describes(key) || strings.Contains(key, ",") || strings.HasPrefix(value, "//") || !isBareSecret(value) {
		return false
	}
	return l == ofPasswords || looksLikePassword(value)
}

// describes reports whether a key is one of those that stand beside a secret and say what it is for.
func describes(key string) bool {
	_, word := cutLastWord(key)
	return slices.Contains(strings.Fields("user username login email name namespace id host hostname server port url uri "+
		"domain region bucket db dbname schema kind type version project account date created updated timestamp"), strings.ToLower(word))
}

// noteCommon finds the values that a text uses openly: under a key that is no secret's, or as a word of their own key.
func (h *harvest) noteCommon(text string) {
	for line := range strings.Lines(text) {
		i := strings.IndexAny(line, "=:")
		if i < 0 || i > maxKey {
			continue
		}
		key, value := line[:i], unquoteSetting(strings.TrimSpace(line[i+1:]))
		switch {
		case len(value) < minPrinted || len(value) > maxKey || isRandom(value) || Mask(value) != value:
		case hasWord(key, value):
			h.common[value] = true
		case meaningOf(key).kind != "" || h.list.holds(key, value) || containsFold(key, "value"):
		case describes(key) || !looksLikePassword(value): // a strong password may be under a key that Remit does not know
			h.common[value] = true
		}
	}
}

func hasWord(key, word string) bool {
	for rest, last := cutLastWord(key); last != ""; rest, last = cutLastWord(rest) {
		if strings.EqualFold(last, word) {
			return true
		}
	}
	return false
}

// blocks reads the values that stand on the lines below a secret key: block scalars, lists and wrapped JSON.
func (h *harvest) blocks(text string) {
	kind, margin := "", 0
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		item, isItem := strings.CutPrefix(content, "- ")
		key, rest, keyed := strings.Cut(item+" ", ": ")
		switch {
		case content == "" || content[0] == '#':
		case keyed:
			kind, margin = "", indent
			if strings.Trim(rest, "|>+-[ ") == "" {
				name := strings.Trim(key, `"' `)
				if kind = meaningOf(name).kind; kind == "" {
					kind = meaningOf(strings.TrimSuffix(name, "s")).kind
				}
			}
		case kind != "" && (indent > margin || indent == margin && (isItem || content[0] == '"')):
			if value := unquoteSetting(item); !isPlaceholder(value) && !isLocation(value) && !strings.HasPrefix(value, "-----") {
				h.add(value, kind)
			}
		default:
			kind = ""
		}
	}
}

// columns reads a table whose heading names a secret column, as password managers export them.
func (h *harvest) columns(text string) {
	heading, _, _ := strings.Cut(text, "\n")
	i := strings.IndexAny(heading, ",;\t")
	if i < 0 || strings.ContainsAny(heading, "=:{#") {
		return
	}
	table := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	table.Comma, table.LazyQuotes, table.FieldsPerRecord = rune(heading[i]), true, -1
	rows, _ := table.ReadAll() // with these settings, any text parses
	for _, row := range rows[min(1, len(rows)):] {
		for column, value := range row[:min(len(row), len(rows[0]))] {
			value = strings.TrimSpace(value)
			if kind := meaningOf(rows[0][column]).kind; kind != "" && !isPlaceholder(value) && !isLocation(value) {
				h.add(value, kind)
			}
		}
	}
}
