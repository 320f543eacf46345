package serve

import (
	"net/http"
	"slices"
	"strings"

	"github.com/remit/remit/internal/front"
	"github.com/remit/remit/internal/front/grpc"
)

// isBareRPC reports whether a request is gRPC, with nothing before its method's path.
func (s *Server) isBareRPC(r *http.Request) bool {
	return len(s.rpc) > 0 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") && strings.Count(r.URL.Path, "/") == 2
}

// serveBareRPC puts a request under the upstream that its metadata names, or else under the one that has its method.
func (s *Server) serveBareRPC(w http.ResponseWriter, r *http.Request) {
	under := func(prefix string) {
		r.URL.Path, r.URL.RawPath = prefix+r.URL.Path, ""
		s.mux.ServeHTTP(w, r)
	}
	switch named := r.Header.Get(grpc.UpstreamHeader); {
	case slices.Contains(s.rpcPrefixes, "/api/"+named):
		under("/api/" + named)
	case named != "":
		front.Problem{Status: http.StatusNotFound, Code: "not_found", Detail: "No gRPC upstream has the name in remit-upstream."}.Write(w)
	case len(s.rpc) == 1:
		under(s.rpcPrefixes[0])
	default: // a stranger must not learn which methods there are, or have the upstreams asked
		s.authenticated("", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			if name := grpc.Choose(w, r, s.rpc); name != "" {
				under("/api/" + name)
			}
		}), s.rpcPrefixes...).ServeHTTP(w, r)
	}
}
