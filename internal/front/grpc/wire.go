package grpc

import (
	"errors"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("the message is not well-formed protobuf")

// A record is one field as it lies on the wire.
type record struct {
	number protowire.Number
	kind   protowire.Type
	bits   uint64 // of a number
	bytes  []byte // of anything else
}

// records yields the fields of a message. If it is malformed, the last comes with an error and holds the rest.
func records(message []byte) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for rest := message; len(rest) > 0; {
			number, kind, tagSize := protowire.ConsumeTag(rest)
			r, size := record{number: number, kind: kind}, -1
			if tagSize > 0 && number.IsValid() {
				size = r.consume(rest[tagSize:])
			}
			if size < 0 {
				yield(record{bytes: rest}, errMalformed)
				return
			}
			if rest = rest[tagSize+size:]; !yield(r, nil) {
				return
			}
		}
	}
}

// consume reads the record's value from the start of data, and returns its size, which is negative if it is malformed.
func (r *record) consume(data []byte) (size int) {
	switch r.kind {
	case protowire.VarintType:
		r.bits, size = protowire.ConsumeVarint(data)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(data)
		r.bits = uint64(bits)
	case protowire.Fixed64Type:
		r.bits, size = protowire.ConsumeFixed64(data)
	case protowire.BytesType:
		r.bytes, size = protowire.ConsumeBytes(data)
	case protowire.StartGroupType:
		r.bytes, size = protowire.ConsumeGroup(r.number, data)
	default:
		size = -1
	}
	return size
}

// fieldsOf returns the contents of each field of a message that has this number.
func fieldsOf(message []byte, number protowire.Number) (contents [][]byte) {
	for r := range records(message) {
		if r.number == number {
			contents = append(contents, r.bytes)
		}
	}
	return contents
}

func appendField(message []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
}

// asText shows bytes as the text that they hold, so that a command or a credential in them is read as one.
// A byte that is not UTF-8 becomes a character for private use, as does each byte of such a character itself.
// No two values share a text, so an approval of one cannot serve another.
func asText(data []byte) string {
	const first, last = 0xF780, 0xF7FF
	var text strings.Builder
	text.Grow(len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 || first <= r && r <= last {
			r, size = first+rune(data[0]-utf8.RuneSelf), 1
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}

// readable is asText for a result, which is only searched: whatever is not text becomes a space.
func readable(data []byte) string {
	return strings.Map(func(r rune) rune {
		if r == utf8.RuneError || r < ' ' && !unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, string(data))
}
