package secret

import (
	"encoding/base64"
	hexadecimal "encoding/hex"
	"strings"
)

// eachDecoding calls visit with every way in which a stretch of text might be base64, hex or URL encoding
// of at least shortest bytes.
// A secret can start anywhere in an encoded stretch, so each alignment is tried.
func eachDecoding(text string, shortest int, visit func(start, end int, decoded string)) {
	eachRun(text, shortest*4/3, isBase64, isLineBreak, func(start, end int, run string) {
		run = strings.ReplaceAll(strings.ReplaceAll(run, "-", "+"), "_", "/")
		for skip := range 4 {
			decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:]) // on error, all that came before it
			visit(start, end, string(decoded))
		}
	})
	eachRun(text, shortest*2, hex.has, func(c byte) bool { return oneOf(c, " :\r\n") }, func(start, end int, run string) {
		for skip := range 2 {
			decoded, _ := hexadecimal.DecodeString(run[skip:]) // likewise
			visit(start, end, string(decoded))
		}
	})
	if !strings.ContainsAny(text, "%+") {
		return
	}
	eachRun(text, shortest, func(c byte) bool { return c > ' ' }, func(byte) bool { return false }, func(start, end int, run string) {
		if strings.Contains(run, "%") {
			visit(start, end, unescape(run))
		}
		if strings.Contains(run, "+") { // a space, in a form
			visit(start, end, unescape(strings.ReplaceAll(run, "+", " ")))
		}
	})
}

func isBase64(c byte) bool    { return alnum.has(c) || oneOf(c, "+/-_") }
func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }

// eachRun visits the runs of at least minimum member bytes, without the gaps that may lie between them.
func eachRun(text string, minimum int, member, gap func(byte) bool, visit func(start, end int, run string)) {
	var run []byte
	start, end := 0, 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i < len(text) && member(text[i]):
			if len(run) == 0 {
				start = i
			}
			run, end = append(run, text[i]), i+1
		case i < len(text) && gap(text[i]):
		default:
			if len(run) >= minimum {
				visit(start, end, string(run))
			}
			run = run[:0]
		}
	}
}

// unescape undoes percent-encoding. Unlike net/url it passes over a stray %, which must not hide what follows.
func unescape(text string) string {
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && hex.has(at(text, i+1)) && hex.has(at(text, i+2)) {
			decoded, _ = hexadecimal.AppendDecode(decoded, []byte(text[i+1:i+3]))
			i += 2
		} else {
			decoded = append(decoded, text[i])
		}
	}
	return string(decoded)
}
