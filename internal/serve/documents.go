package serve

import (
	"net/http"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// resourceMetadataPath goes between a resource's host and its path, as RFC 9728 says.
const resourceMetadataPath = "/.well-known/oauth-protected-resource"

type resourceMetadata struct {
	Resource      string   `json:"resource"`
	Servers       []string `json:"authorization_servers,omitempty"`
	BearerMethods []string `json:"bearer_methods_supported"`
	DetailsTypes  []string `json:"authorization_details_types_supported"`
}

// routeDocuments publishes what a client reads of an upstream before it has a token.
func (s *Server) routeDocuments(name, prefix string) {
	manifest := func(w http.ResponseWriter, r *http.Request) {
		writeDocument(w, s.Policy().Manifest(name, s.baseURL(r)+prefix))
	}
	s.mux.HandleFunc("GET "+prefix+"/.well-known/agiright-agent-actions.json", manifest)
	s.mux.HandleFunc("GET "+prefix+"/ai/agent-actions.json", manifest)
	s.routeResourceMetadata(prefix)
}

// routeResourceMetadata says how to get a token for the resource at the path, which is "" for the whole gateway.
func (s *Server) routeResourceMetadata(resourcePath string) {
	if s.config.Auth.None {
		return
	}
	s.mux.HandleFunc("GET "+resourceMetadataPath+resourcePath, func(w http.ResponseWriter, r *http.Request) {
		metadata := resourceMetadata{
			Resource: s.baseURL(r) + resourcePath, BearerMethods: []string{"header"}, DetailsTypes: []string{aars.AuthorizationType},
		}
		if issuer := s.config.Auth.URL; issuer != "" {
			metadata.Servers = []string{issuer}
		}
		writeDocument(w, metadata)
	})
}

func writeDocument(w http.ResponseWriter, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache")                // the policy can change at any time
	_, _ = w.Write(append(call.CanonicalJSON(document), '\n')) // a caller that has gone needs no answer
}
