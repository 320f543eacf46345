package grpc

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/remit/remit/internal/front"
)

// UpstreamHeader is the metadata by which a caller chooses an upstream. Most gRPC clients cannot put a prefix before
// a method's path.
const UpstreamHeader = "Remit-Upstream"

// Choose returns the name of the upstream that a request with no prefix is for. It never guesses: if there is not
// exactly one, it answers the request and returns "".
func Choose(w http.ResponseWriter, r *http.Request, among []*Handler) string {
	const advice = "Remit ran nothing. Name the upstream in the metadata remit-upstream."
	var serving, undescribed []string
	for _, h := range among {
		switch found, described := h.source.has(r.Context(), r.URL.Path); {
		case found:
			serving = append(serving, h.config.Upstream.Name)
		case !described:
			undescribed = append(undescribed, h.config.Upstream.Name)
		}
	}
	var refusal *status
	switch {
	case len(serving) > 1:
		refusal = failure(invalidArgument, "invalid", fmt.Sprintf("The method is at %s. %s", strings.Join(serving, " and "), advice))
	case len(undescribed) > 0:
		refusal = ownStatus(unavailable, front.Problem{
			Code: "upstream_unreachable", RetryAfter: routingInterval + time.Second,
			Detail: fmt.Sprintf("The method may be at %s, whose methods are not known yet. %s", strings.Join(undescribed, " or "), advice),
		})
	case len(serving) == 0:
		refusal = failure(unimplemented, "invalid", "No upstream is known to have the method. "+advice)
	default:
		return serving[0]
	}
	w.Header().Set("Content-Type", contentType)
	maps.Copy(w.Header(), refusal.header())
	return ""
}
