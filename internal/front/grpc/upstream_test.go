package grpc

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/remit/remit/internal/front"
)

func TestACompressedAnswerOverTLSIsScrubbed(t *testing.T) {
	const credential = "upstream-credential"
	answer := gzipped(t, []byte("it is "+credential))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Grpc-Encoding", "gzip")
		w.Header().Set("Asked", r.Proto+" "+r.URL.Path)
		_, _ = w.Write(answer)
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		w.Header().Set(http.TrailerPrefix+"Grpc-Message", "%zz %75pstream-credential")
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	address, err := url.Parse(server.URL + "/base/")
	must(t, err)
	upstream := &front.Upstream{URL: address}
	upstream.Guard(credential)
	h, err := New(front.Config{Upstream: upstream, Budget: front.NewBudget(front.MaxMessage)}, "")
	must(t, err)
	h.client.Transport.(*http.Transport).TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig

	stream, err := h.open(t.Context(), "/a.B/C", frame(nil, nil), nil)
	must(t, err)
	defer stream.close()
	got, err := stream.whole()
	must(t, err)
	const stars = "*******************"
	if string(got.Message) != "it is "+stars || got.End.Message != "%zz "+stars || got.Header.Get("Asked") != "HTTP/2.0 /base/a.B/C" {
		t.Errorf("got %q, %q and %v", got.Message, got.End.Message, got.Header)
	}
}
