package graphql

import (
	"errors"
	"net/http"

	"github.com/remit/remit/internal/front"
)

// New returns the front for one upstream.
func New(front.Config, string) (http.Handler, error) { return nil, errors.ErrUnsupported }
