package grpc

import (
	"context"
	"errors"
	"net/http"

	"github.com/remit/remit/internal/front"
)

// A Handler is the front for one upstream.
type Handler struct{ http.Handler }

// New returns the front for one upstream.
func New(front.Config, string) (*Handler, error) { return nil, errors.ErrUnsupported }

// Serves reports whether the upstream has the method at a path.
func (*Handler) Serves(context.Context, string) bool { return false }
