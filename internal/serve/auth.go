package serve

import (
	"net/http"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/front"
)

// Auth says how agents prove who they are.
type Auth struct{ None bool }

// UnmarshalYAML reads "none".
func (a *Auth) UnmarshalYAML(unmarshal func(any) error) error {
	var word string
	err := unmarshal(&word)
	a.None = word == "none"
	return err
}

func (s *Server) authenticated(_ string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.config.Auth.None {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r.WithContext(front.WithCaller(r.Context(), call.Call{Principal: "anonymous", Workspace: "anonymous"})))
	})
}

func (s *Server) routeDocuments(_, _ string) {}
