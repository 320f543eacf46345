//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGRPCUpstreamIsNeverGuessed(t *testing.T) {
	s := newRPCShop(t, "file", "0s", "")
	var asked atomic.Int64
	silent := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	silent.Config.Protocols = new(http.Protocols)
	silent.Config.Protocols.SetUnencryptedHTTP2(true)
	silent.Start()
	t.Cleanup(silent.Close)
	beside := func(description string) bareClient {
		return s.serveMCP(fmt.Sprintf("upstreams: {live: {grpc: shop.binpb, url: %[1]q}, test: {grpc: %q, url: %[1]q}}", silent.URL, description)).clientOf("ana")
	}
	getOrder := func(c bareClient, upstream string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.url+"/shop.v1.Orders/GetOrder", strings.NewReader("\x00\x00\x00\x00\x00"))
		must(t, err)
		request.Header = http.Header{"Content-Type": {"application/grpc"}, "Authorization": {"Bearer " + c.token}, "Remit-Upstream": {upstream}}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		return fmt.Sprint(response.Status, response.Header)
	}
	contains(t, getOrder(beside("shop.binpb"), ""), "Grpc-Status:[3]", "at live and test")
	c := beside("reflection")
	contains(t, getOrder(bareClient{mcpGateway: c.mcpGateway}, ""), "401")
	contains(t, getOrder(c, "other"), "404")
	if asked.Load() > 0 {
		t.Fatal("an upstream was asked")
	}
	contains(t, getOrder(c, ""), "Grpc-Status:[14]", "may be at test")
	before := asked.Load()
	if getOrder(c, "live"); asked.Load() != before+1 {
		t.Fatal("the call did not reach the upstream that it named")
	}
}
