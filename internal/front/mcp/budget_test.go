package mcp

import (
	"errors"
	"strings"
	"testing"

	"github.com/remit/remit/internal/front"
)

func TestEventsAndLinesCountAgainstTheBudget(t *testing.T) {
	const size = 1 << 20
	answer := func(n int) string { return `{"jsonrpc":"2.0","result":["` + strings.Repeat("x", n) + `"],"id":7}` }
	messages := []string{answer(size / 2), answer(2 * size), answer(size / 2), answer(1)}
	for name, open := range map[string]func(*front.Share) func() line{
		"lines": func(share *front.Share) func() line {
			lines := &lineReader{r: strings.NewReader(strings.Join(messages, "\n")), share: share}
			return func() line { l, _ := lines.next(); return l }
		},
		"events": func(share *front.Share) func() line {
			events := newEventReader(strings.NewReader("data: " + strings.Join(messages, "\n\ndata: ") + "\n\n"))
			events.share = share
			return func() line {
				if e, _ := events.next(); e != nil {
					return line{text: e.data, err: e.cause, outline: e.tooLarge}
				}
				return line{}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			budget := front.NewBudget(size)
			next, other := open(budget.Share()), budget.Share()
			if l := next(); string(l.text) != messages[0] || other.Resize(size/2) {
				t.Fatalf("a message of %d bytes was not counted: %v", len(l.text), l.err)
			}
			other.Release()
			if l := next(); !errors.Is(l.err, front.ErrOverBudget) || l.text != nil || string(l.outline.envelope().get("id")) != "7" {
				t.Fatalf("past the budget: %d bytes, %v", len(l.text), l.err)
			}
			if l := next(); string(l.text) != messages[2] {
				t.Fatalf("after that: %v", l.err)
			}
			other.Resize(2 * size)
			if l := next(); string(l.text) != messages[3] {
				t.Fatalf("a small message found no room: %v", l.err)
			}
			if next(); !other.Resize(size) {
				t.Fatal("the budget was not given back")
			}
		})
	}
}
