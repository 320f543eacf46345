package mcp

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/remit/remit/internal/front"
)

const (
	eventStreamType = "text/event-stream"
	jsonType        = "application/json"
	// maxField is the longest name, id or retry time that an event can have. A longer one is ignored.
	maxField = 4 << 10
	// keepAlive is a comment, which shows that a stream is alive and is no event.
	keepAlive = ": keep-alive\n\n"
)

// An event is one Server-Sent Event. It may have only an id or a retry time, which prepare for a reconnection.
type event struct {
	name, id string
	retry    string // milliseconds, in digits
	data     []byte
	tooLarge *outline // in place of data that passed maxMessage or the budget
	cause    error    // which of those it was
	release  func()   // if set, gives back its share of the budget
}

// isMessage reports whether the event carries a JSON-RPC message.
func (e *event) isMessage() bool {
	return (e.name == "" || e.name == "message") && (len(e.data) > 0 || e.tooLarge != nil)
}

// encode frames an event. Each line of its data gets a field of its own, so no data can start another event.
func (e *event) encode() []byte {
	out := make([]byte, 0, len(e.data)+64)
	for _, field := range [...][2]string{{"event: ", e.name}, {"id: ", e.id}, {"retry: ", e.retry}} {
		if field[1] != "" && !strings.ContainsAny(field[1], "\r\n") {
			out = append(append(append(out, field[0]...), field[1]...), '\n')
		}
	}
	data := e.data
	if bytes.IndexByte(data, '\r') >= 0 {
		data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	}
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		out = append(append(append(out, "data: "...), line...), '\n')
	}
	return append(out, '\n')
}

func (e *event) addData(piece []byte, share *front.Share) {
	if e.tooLarge == nil {
		if e.cause = findRoom(share, len(e.data)+len(piece), maxMessage); e.cause == nil {
			e.data = append(e.data, piece...)
			return
		}
		e.tooLarge, e.data = outlineOf(e.data), nil
	}
	e.tooLarge.add(piece)
}

func (e *event) setField(name, value string) {
	switch {
	case len(value) > maxField:
	case name == "event":
		e.name = value
	case name == "id" && !strings.Contains(value, "\x00"):
		e.id = value
	case name == "retry" && strings.Trim(value, "0123456789") == "":
		e.retry = value
	}
}

// An eventReader splits a stream into events. It looks at each byte once, and goes on after an event that is too large.
type eventReader struct {
	r       *bufio.Reader
	share   *front.Share // if set, it counts each event until the next is asked for
	started bool
	afterCR bool // a line feed that comes next ends no line; waiting to see would hold back an event
}

func newEventReader(r io.Reader) *eventReader { return &eventReader{r: bufio.NewReader(r)} }

// next returns the next event, which is the caller's to keep. An event that the stream ends in the middle of is dropped.
func (er *eventReader) next() (*event, error) {
	er.share.Release()
	e, hasData := new(event), false
	for {
		name, hasValue, err := er.name()
		var value []byte
		take := func(piece []byte) { value = appendField(value, piece) }
		switch {
		case err != nil:
			return nil, err
		case name == "" && !hasValue && (hasData || e.id != "" || e.retry != ""):
			return e, nil
		case name == "" && !hasValue:
			e.name = ""
		case name == "data":
			if hasData {
				e.addData([]byte("\n"), er.share)
			}
			take, hasData = func(piece []byte) { e.addData(piece, er.share) }, true
		}
		if hasValue {
			er.skip(' ')
			if _, err := er.until("\r\n", take); err != nil {
				return nil, err
			}
		}
		e.setField(name, string(value))
	}
}

// name reads a line up to its colon or its end. A comment is a value with no name.
func (er *eventReader) name() (name string, hasValue bool, err error) {
	if er.afterCR {
		er.skip('\n')
	}
	var text []byte
	stop, err := er.until(":\r\n", func(piece []byte) { text = appendField(text, piece) })
	if !er.started {
		text, er.started = bytes.TrimPrefix(text, []byte("\ufeff")), true
	}
	return string(text), stop == ':', err
}

// appendField keeps just enough of a field to show that it is too long.
func appendField(field, piece []byte) []byte {
	return append(field, piece[:min(len(piece), maxField+1-len(field))]...)
}

func (er *eventReader) skip(b byte) {
	if next, _ := er.r.Peek(1); len(next) == 1 && next[0] == b {
		_, _ = er.r.Discard(1) // it is buffered
	}
}

// until hands over the bytes before the first of some stops, piece by piece, and returns that stop.
func (er *eventReader) until(stops string, take func(piece []byte)) (byte, error) {
	for {
		if _, err := er.r.Peek(1); err != nil {
			return 0, err
		}
		piece, _ := er.r.Peek(er.r.Buffered())
		i := bytes.IndexAny(piece, stops)
		if i >= 0 {
			piece = piece[:i]
		}
		take(piece)
		_, _ = er.r.Discard(len(piece)) // it is buffered
		if i >= 0 {
			stop, err := er.r.ReadByte()
			er.afterCR = stop == '\r'
			return stop, err
		}
	}
}
