package serve

import (
	"io"
	"net/http"
	"time"
)

// A timedBody must arrive within bodyTimeout. The deadline is lifted at its end, because one that stayed would
// also cut off a call that is held, or a stream that answers it.
type timedBody struct {
	io.ReadCloser
	controller *http.ResponseController
}

func newTimedBody(w http.ResponseWriter, r *http.Request) timedBody {
	body := timedBody{ReadCloser: r.Body, controller: http.NewResponseController(w)}
	_ = body.controller.SetReadDeadline(time.Now().Add(bodyTimeout)) // fails only if the connection has gone
	return body
}

func (b timedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		_ = b.controller.SetReadDeadline(time.Time{})
	}
	return n, err
}
