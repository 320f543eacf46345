package mcp

import (
	"errors"
	"io"
	"net/http"

	"github.com/remit/remit/internal/front"
)

// A Handler serves one upstream over Streamable HTTP.
type Handler struct {
	http.Handler
	io.Closer
}

// NewHandler returns the front for one upstream.
func NewHandler(front.Config, string) (*Handler, error) { return nil, errors.ErrUnsupported }
