//go:build unix

package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/store"
)

const upstreamKey = "walrus-plum-4471-upstream"

// An apiCaller is an agent with a token for a gateway, behind which is one API.
type apiCaller struct {
	*user
	base, token string
	heard       *transcript // the requests that reached the upstream, without their bodies
}

// serveAPI starts an upstream and a gateway. The description is how the config says what the upstream is.
func (u *user) serveAPI(upstream http.Handler, description, policy string) *apiCaller {
	a := &apiCaller{user: u, heard: new(transcript)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(a.heard, r.Method, r.URL, r.Header)
		if r.Header.Get("Authorization") != "Bearer "+upstreamKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		upstream.ServeHTTP(w, r)
	}))
	u.Cleanup(server.Close)
	token, err := u.command("token", "create", "agent").Output()
	must(u.T, err)
	u.write("policy.yaml", policy)
	config := fmt.Sprintf("listen: 127.0.0.1:0\npolicy: policy.yaml\nhold: 50ms\nupstreams:\n"+
		"  api: {%s, url: %q, headers: {Authorization: \"Bearer ${API_KEY}\"}}\n", description, server.URL+"/v1")
	cmd, log := u.command("serve", "--config", u.write("remit.yaml", config)), new(transcript)
	cmd.Stderr, cmd.Env = log, append(cmd.Env, "API_KEY="+upstreamKey)
	must(u.T, cmd.Start())
	u.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if u.Failed() {
			u.Logf("remit serve said: %.2000s", log.String())
		}
	})
	var address []string
	u.eventually("the gateway", func() bool {
		address = regexp.MustCompile(`"address":"([^"]+)"`).FindStringSubmatch(log.String())
		return address != nil
	})
	a.base, a.token = "http://"+address[1]+"/api/api", strings.TrimSpace(string(token))
	return a
}

// send returns the whole response as text. The headers are names and values in turn.
func (a *apiCaller) send(method, path, body string, headers ...string) string {
	a.Helper()
	request, err := http.NewRequestWithContext(a.Context(), method, a.base+path, strings.NewReader(body))
	must(a.T, err)
	request.Header = http.Header{"Authorization": {"Bearer " + a.token}, "Content-Type": {"application/json"}, "Cookie": {"mine=1"}}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	must(a.T, err)
	defer response.Body.Close()
	var whole strings.Builder
	fmt.Fprintln(&whole, response.Status)
	must(a.T, response.Header.Write(&whole))
	_, err = io.Copy(&whole, response.Body)
	must(a.T, err)
	return whole.String()
}

// keptApart checks that no credential crossed the gateway or reached the ledger, and that replay agrees with it.
func (a *apiCaller) keptApart(secrets ...string) {
	a.Helper()
	omits(a.T, a.heard.String(), a.token, "mine=1")
	ledger, err := store.Open(a.Context(), filepath.Join(a.home, "remit"))
	must(a.T, err)
	defer ledger.Close()
	var recorded strings.Builder
	for entry, err := range ledger.Entries(a.Context(), store.Query{Bodies: true}) {
		must(a.T, err)
		fmt.Fprintf(&recorded, "%s %s\n", call.CanonicalJSON(entry), entry.Body)
	}
	contains(a.T, recorded.String(), `"arguments"`)
	omits(a.T, recorded.String(), append(secrets, upstreamKey, a.token)...)
	replayed := a.run("replay", "--json", "--policy", "policy.yaml")
	contains(a.T, replayed, `"changed":false`)
	omits(a.T, replayed, `"changed":true`)
}

func omits(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("want no %q in: %.1000s", part, text[max(0, at-500):])
		}
	}
}

const bookshopDescription = `
openapi: 3.1.0
paths:
  /books:
    get: {operationId: listBooks, parameters: [{name: X-Shelf, in: header, schema: {type: string}}]}
    post:
      operationId: createBook
      requestBody: {content: {application/json: {schema: {required: [title], properties: {title: {type: string}, cents: {type: integer}}}}}}
  /books/{id}:
    get: {operationId: getBook}
    delete: {operationId: shelve}
`

// A bookshop is an HTTP API. The ids of its books choose what is odd about an answer.
type bookshop struct{ books, reads atomic.Int32 }

const strayToken = "ghp_" + "Zx81Kq7Lm3Vb9Tn2Wc5Yd4Rf6Hs0Jp1Ua8Ge"

func (s *bookshop) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/books", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", `<http://`+r.Host+`/v1/books?page=2>; rel="next", <http://`+r.Host+`/admin>; rel="admin"`)
		w.Header().Set("Set-Cookie", "session=upstream")
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprintf(packed, "%d books, for %s", s.books.Load(), upstreamKey)
	})
	mux.HandleFunc("POST /v1/books", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", fmt.Sprintf("http://%s/v1/books/%d", r.Host, s.books.Add(1)))
		w.WriteHeader(http.StatusCreated)
		_, _ = io.Copy(w, r.Body)
	})
	mux.HandleFunc("DELETE /v1/books/{id}", func(http.ResponseWriter, *http.Request) { s.books.Add(-1) })
	mux.HandleFunc("GET /v1/books/{id}", func(w http.ResponseWriter, r *http.Request) {
		switch s.reads.Add(1); r.PathValue("id") {
		case "moved":
			http.Redirect(w, r, "/v1/books/4", http.StatusFound)
		case "broken":
			panic(http.ErrAbortHandler)
		case "huge":
			_, _ = w.Write(make([]byte, 33<<20))
		case "packed":
			w.Header().Set("Content-Encoding", "br")
			fmt.Fprint(w, "?")
		case "careless":
			w.Header().Set("Etag", `"7"`)
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprintf(w, `{ "note": %q }`, strayToken)
		}
	})
	return mux
}

func serveBookshop(t *testing.T, policy string) (*apiCaller, *bookshop) {
	u, shop := newUser(t), &bookshop{}
	u.write("books.yaml", bookshopDescription)
	return u.serveAPI(shop.handler(), "openapi: books.yaml", policy), shop
}

func TestOpenAPI(t *testing.T) {
	a, _ := serveBookshop(t, `
actions: {delete: {decision: deny}}
rules: [{name: cheap, tool: createBook, when: "args.cents < 100", decision: allow}]
`)
	listed := a.send("GET", "/books", "", "X-Shelf", "top", "X-Admin", "yes")
	contains(t, listed, "200 OK", "0 books, for ***", `Link: </api/api/books?page=2>; rel="next"`+"\r\n")
	omits(t, listed, upstreamKey, "127.0.0.1", "session=")
	contains(t, a.heard.String(), "X-Shelf:[top]")
	omits(t, a.heard.String(), "X-Admin")

	const book = `{"title": "Emma", "cents": 900}`
	contains(t, a.send("POST", "/books", book), "403", "application/problem+json", "approval_pending", "Retry-After")
	a.approve(a.pending())
	contains(t, a.send("POST", "/books", book), "201 Created", "Location: /api/api/books/1", book)
	contains(t, a.send("POST", "/books", book), "approval_pending")
	contains(t, a.send("POST", "/books", `{"title": "Emma", "cents": 50}`), "201 Created")

	contains(t, a.send("DELETE", "/books/1", ""), "403", `"code":"refused"`)
	contains(t, a.send("POST", "/books", `{"cents": 5}`), "400", "title")
	contains(t, a.send("GET", "/admin", ""), "404", "no_operation")
	contains(t, a.send("GET", "/books/../books", ""), "400", "dot segment")
	contains(t, a.send("GET", "//books", ""), "400", "different ways")
	contains(t, a.send("GET", "/books", ""), "2 books")
	a.logged("ok", "pending", "ok", "pending", "ok", "refused", "refused", "refused", "refused", "refused", "ok")
	a.keptApart()
}

func TestOpenAPIOddAnswers(t *testing.T) {
	a, shop := serveBookshop(t, "extends: default\n")
	contains(t, a.send("GET", "/books/moved", ""), "302", "Location: /api/api/books/4")
	contains(t, a.send("GET", "/books/broken", ""), "502", "outcome_unknown")
	contains(t, a.send("GET", "/books/huge", ""), "502", "did run", "32 MiB")
	contains(t, a.send("GET", "/books/packed", ""), "502", "did run", "compressed")

	withheld := a.send("GET", "/books/careless", "")
	contains(t, withheld, "403", "approval_pending", "it has run")
	omits(t, withheld, strayToken)
	a.approve(a.pending())
	contains(t, a.send("GET", "/books/careless", ""), "202 Accepted", `Etag: "7"`, `{ "note": "`+strayToken+`" }`)
	if reads := shop.reads.Load(); reads != 5 {
		t.Errorf("five calls were passed, and the upstream heard %d", reads)
	}
	a.keptApart(strayToken)
}
