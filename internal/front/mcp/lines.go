package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	minBuffer = 64 << 10
	// maxBuffer leaves room for a byte order mark and a line ending around the largest message.
	maxBuffer = maxMessage + len("\ufeff\r\n")
)

var (
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxMessage>>20)
	errBareCR   = errors.New("it holds a carriage return, where some readers would end the line")
)

// A line is one message as it was framed, or why it cannot be one.
type line struct {
	text    []byte // valid until the next line is read; nil if it was too large
	err     error
	outline *outline // set with err
}

// A lineReader splits a stream into messages. Unlike bufio.Scanner, it looks at each byte once, and goes on
// after a line that is too long.
type lineReader struct {
	r          io.Reader
	buffer     []byte
	start, end int // of the bytes that have been read and not handed out
	ended      bool
}

// next returns the next line that is not blank, and false when the stream has ended.
func (lr *lineReader) next() (line, bool) {
	for !lr.ended || lr.start < lr.end {
		text, skipped := lr.read()
		text = bytes.Trim(bytes.TrimPrefix(text, []byte("\ufeff")), " \t\r")
		switch {
		case skipped != nil:
			return line{err: errTooLarge, outline: skipped}, true
		case len(text) > maxMessage:
			return line{err: errTooLarge, outline: outlineOf(text)}, true
		case bytes.IndexByte(text, '\r') >= 0:
			return line{text: text, err: errBareCR, outline: outlineOf(text)}, true
		case len(text) > 0:
			return line{text: text}, true
		}
	}
	return line{}, false
}

// read returns the bytes up to the next line feed or, if they overflow the buffer, their outline.
func (lr *lineReader) read() (text []byte, skipped *outline) {
	for searched := 0; ; lr.fill() {
		text = lr.buffer[lr.start:lr.end]
		i := bytes.IndexByte(text[searched:], '\n')
		complete := i >= 0 || lr.ended
		if i >= 0 {
			text = text[:searched+i]
		}
		if skipped == nil && len(text) == maxBuffer {
			skipped, text = new(outline), bytes.TrimPrefix(text, []byte("\ufeff"))
		}
		if skipped != nil {
			skipped.add(text)
		}
		switch {
		case complete:
			lr.start = min(lr.start+len(text)+1, lr.end)
			return text, skipped
		case skipped != nil:
			lr.start, searched = lr.end, 0
		default:
			searched = len(text)
		}
	}
}

// fill reads more, first making room. A buffer that grew is let go once small messages follow.
func (lr *lineReader) fill() {
	pending := lr.buffer[lr.start:lr.end]
	switch size := len(lr.buffer); {
	case size == 0 || len(pending) == 0 && size > 16*minBuffer && lr.end < minBuffer:
		lr.buffer = make([]byte, minBuffer)
	case len(pending) == size:
		lr.buffer = make([]byte, min(4*size, maxBuffer))
		copy(lr.buffer, pending)
	case lr.start > 0:
		copy(lr.buffer, pending)
	}
	n, err := lr.r.Read(lr.buffer[len(pending):])
	lr.start, lr.end, lr.ended = 0, len(pending)+n, err != nil
}
