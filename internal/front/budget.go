package front

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
)

// MaxMessage is the size of the largest request or result.
const MaxMessage = 32 << 20

// The ways in which a message can be too much.
var (
	ErrTooLarge   = fmt.Errorf("it is larger than the limit of %d MiB", MaxMessage>>20)
	ErrOverBudget = errors.New("the messages in flight are past their budget")
)

// A Budget bounds the bytes of all the messages that a server is holding.
type Budget struct{ left atomic.Int64 }

// NewBudget returns a budget of so many bytes.
func NewBudget(size int64) *Budget {
	b := &Budget{}
	b.left.Store(size)
	return b
}

// Read reads a whole message, whose length may be -1 for unknown. The bytes count from when they arrive, so that
// a slow sender reserves nothing, and until release is called. Release is never nil.
func (b *Budget) Read(r io.Reader, length int64) (message []byte, release func(), err error) {
	counted := &countingReader{Reader: r, budget: b}
	release = func() { b.left.Add(counted.taken) }
	if length > MaxMessage {
		return nil, release, ErrTooLarge
	}
	var buffer bytes.Buffer
	buffer.Grow(int(min(max(length, 0), 1<<20)) + bytes.MinRead)
	_, err = buffer.ReadFrom(counted)
	return buffer.Bytes(), release, err
}

type countingReader struct {
	io.Reader
	budget *Budget
	taken  int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.taken += int64(n)
	switch left := r.budget.left.Add(-int64(n)); {
	case r.taken > MaxMessage:
		return n, ErrTooLarge
	case left < 0:
		return n, ErrOverBudget
	}
	return n, err
}
