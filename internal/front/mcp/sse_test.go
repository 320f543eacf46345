package mcp

import (
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

func readEvents(r io.Reader) (all []event) {
	events := newEventReader(r)
	for e, err := events.next(); err == nil; e, err = events.next() {
		all = append(all, *e)
	}
	return all
}

func TestEventsAreReadAlikeWithEveryLineEnding(t *testing.T) {
	const stream = "\ufeffid: 1\nretry: 50\n\n: comment\n\nevent: lost\n\ndata:a\ndata\ndata:  b\nother: x\nretry: soon\n\nevent: e\ndata: c:d\n\ndata: cut\n"
	want := []event{{id: "1", retry: "50"}, {data: []byte("a\n\n b")}, {name: "e", data: []byte("c:d")}}
	for _, ending := range []string{"\n", "\r", "\r\n"} {
		if got := readEvents(strings.NewReader(strings.ReplaceAll(stream, "\n", ending))); !reflect.DeepEqual(got, want) {
			t.Errorf("with %q: got %+v", ending, got)
		}
	}
}

func TestAnEventOverTheLimitKeepsItsIDAndSparesTheNext(t *testing.T) {
	got := readEvents(strings.NewReader(`data: {"result":{"a":"` + strings.Repeat("x", maxMessage) + "\"},\ndata: \"id\":7}\n\ndata: next\n\n"))
	if len(got) != 2 || got[0].data != nil || string(got[0].tooLarge.envelope().get("id")) != "7" || string(got[1].data) != "next" {
		t.Errorf("got %d events, or not the right ones", len(got))
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("id: 1\r\ndata: a\rdata:\n\n:x\n\nretry: 3\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		whole := readEvents(strings.NewReader(stream))
		if trickled := readEvents(iotest.OneByteReader(strings.NewReader(stream))); !reflect.DeepEqual(whole, trickled) {
			t.Fatalf("read whole %+v, byte by byte %+v", whole, trickled)
		}
		for _, e := range whole {
			if again := readEvents(strings.NewReader(string(e.encode()))); !reflect.DeepEqual(again, []event{e}) {
				t.Fatalf("%+v came back as %+v", e, again)
			}
		}
		if carried := readEvents(strings.NewReader(string((&event{data: []byte(stream)}).encode()))); len(carried) != 1 {
			t.Fatalf("as data, it made %d events", len(carried))
		}
	})
}
