package front

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestAFailedHandshakeSentNothing(t *testing.T) {
	for _, server := range []*httptest.Server{httptest.NewTLSServer(http.NotFoundHandler()), httptest.NewServer(http.NotFoundHandler())} {
		t.Cleanup(server.Close)
		response, err := NewClient(time.Minute).Get(strings.Replace(server.URL, "http:", "https:", 1))
		if err == nil {
			response.Body.Close()
		}
		if !NeverSent(WithoutURL(err)) {
			t.Errorf("%s may have got the request: %v", server.URL, err)
		}
	}
}
