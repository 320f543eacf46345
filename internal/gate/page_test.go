package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/gate"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/store"
	"github.com/remit/remit/internal/trail"
)

const (
	localApp  = "http://localhost:3000"
	ranCode   = "### Ran Playwright code\n```js\nawait page.click();\n```\n"
	saveClick = `{"element":"Save"}`
	nowhere   = "on a page whose address is not known"
)

func showing(url string) string { return "### Page\n- Page URL: " + url + "\n" }

// browsing returns a world whose browser shows the local app, under a grant for it.
func browsing(t *testing.T, policy string) *world {
	t.Helper()
	w := newWorld(t, policy)
	for name, argument := range map[string]string{
		"browser_navigate": "url", "browser_click": "element", "browser_type": "text", "browser_snapshot": "depth",
		"browser_evaluate": "function", "browser_file_upload": "paths", "browser_get_text": "ref", "browser_tab_select": "index",
	} {
		w.tools = append(w.tools, &call.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":{"` + argument + `":{}}}`)})
	}
	_, err := w.Grant(context.Background(), "dev", gate.OriginScope(localApp+"/"), time.Hour, "dev")
	check(t, err)
	w.returns("browser_navigate", `{"url":"`+localApp+`/login"}`, ranCode+showing(localApp+"/login"))
	return w
}

func TestAGrantFollowsTheOrigin(t *testing.T) {
	w := browsing(t, "")
	w.returns("browser_type", `{"text":"hello"}`, ranCode)
	w.returns("browser_navigate", `{"url":"`+localApp+`/a"}`, ranCode+showing(localApp+"/a"))
	w.asks("browser_navigate", `{"url":"http://localhost:3001"}`)
	contains(t, w.asks("browser_click", `{"element":"Save","pageId":2}`).Summary, nowhere)
	for tool, arguments := range map[string]string{"browser_evaluate": `{"function":"() => 1"}`, "browser_file_upload": `{"paths":["a.txt"]}`} {
		approval := w.asks(tool, arguments)
		if contains(t, approval.Summary, localApp); approval.Offer != nil {
			t.Errorf("%s is offered %s", tool, approval.Offer)
		}
	}

	w.returns("browser_click", saveClick, ranCode+showing("https://example.com/pay"))
	if approval := w.asks("browser_click", saveClick); approval.Offer != nil {
		t.Errorf("a click on a public site is offered %s", approval.Offer)
	} else {
		contains(t, approval.Summary, "Clicks on https://example.com")
	}
	w.returns("browser_snapshot", `{}`, showing("http://localhost:4000/"))
	contains(t, fmt.Sprint(w.asks("browser_click", saveClick).Offer), "http://localhost:4000")
	w.returns("browser_snapshot", `{}`, showing(localApp))
	w.runs("browser_click", saveClick)
}

func TestTheOriginBecomesUnknown(t *testing.T) {
	ctx := context.Background()
	for name, lose := range map[string]func(*world){
		"a result that says nothing": func(w *world) { w.runs("browser_click", `{}`) },
		"a page that disagrees": func(w *world) {
			w.returns("browser_click", `{}`, ranCode+showing("https://example.com")+"### Snapshot\n"+showing(localApp))
		},
		"a page that claims to be the app": func(w *world) {
			w.returns("browser_click", `{}`, ranCode+showing("https://example.com"))
			w.returns("browser_get_text", `{}`, showing(localApp))
		},
		"a call in flight": func(w *world) { as[*gate.Pass](w.t, w.admit("browser_click", `{}`)) },
		"an unknown outcome": func(w *world) {
			as[*gate.Pass](w.t, w.admit("browser_click", `{}`)).Finish(ctx, gate.Result{Outcome: ledger.Unknown})
		},
		"another tab": func(w *world) {
			w.approve(w.asks("browser_tab_select", `{"index":1}`))
			w.returns("browser_tab_select", `{"index":1}`, "### Result\n- 1: (current) [A](https://example.com)")
		},
		"a snapshot that a click overtook": func(w *world) {
			snapshot := as[*gate.Pass](w.t, w.admit("browser_snapshot", `{}`))
			w.returns("browser_click", `{}`, ranCode+showing("https://example.com"))
			snapshot.Finish(ctx, gate.Result{Outcome: ledger.OK, Body: fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}]}`, showing(localApp))})
		},
		"another process": func(w *world) { gate.AsAnotherProcess(w.t) },
		"a cleared trail": func(w *world) { check(w.t, w.ClearTrail(ctx, w.call("browser_click", `{}`), "dev")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := browsing(t, "")
			lose(w)
			contains(t, w.asks("browser_click", saveClick).Summary, nowhere)

			w.advance(6 * time.Minute)
			w.returns("browser_get_text", `{}`, showing(localApp))
			contains(t, w.asks("browser_click", saveClick).Summary, nowhere)
			w.returns("browser_snapshot", `{}`, showing(localApp))
			w.runs("browser_click", saveClick)
		})
	}
}

func TestPagesThatAreRefused(t *testing.T) {
	w := browsing(t, "distrusted: {domains: [bad.example]}")
	w.refuses("browser_navigate", `{"url":"http://127.0.0.1:7420"}`, "own address")
	for url, want := range map[string]string{"http://localhost:7420": "own address", "http://169.254.0.1": "link-local", "https://bad.example": "distrust"} {
		w.returns("browser_click", `{}`, ranCode+showing(url))
		w.refuses("browser_click", saveClick, want)
		w.refuses("browser_evaluate", `{"function":"() => 1"}`, want)
		w.returns("browser_navigate", `{"url":"`+localApp+`"}`, ranCode+showing(localApp))
	}
	for _, url := range []string{"http://localhost:7420", "https://example.com", "localhost:3000", "http://192.168.0.2:3000"} {
		if gate.CheckGrant(gate.OriginScope(url), time.Hour) == nil {
			t.Errorf("%s can be granted", url)
		}
	}
}

func TestASecretTypedIntoAPageGoesToItsHost(t *testing.T) {
	w := browsing(t, "")
	w.write(".env", "DB_PASS=plum-walrus-7731")
	w.approve(w.asks("read_file", `{"path":".env"}`))
	w.returns("read_file", `{"path":".env"}`, "DB_PASS=plum-walrus-7731")
	w.refuses("browser_type", `{"text":"plum-walrus-7731"}`, "to localhost")
	w.returns("browser_click", saveClick, ranCode+showing("https://example.com"))
	w.refuses("browser_type", `{"text":"plum-walrus-7731"}`, "to example.com")
}

func TestTheLedgerFollowsTheOrigin(t *testing.T) {
	w := browsing(t, "")
	w.returns("browser_click", saveClick, ranCode+showing("https://example.com/a"))
	replayed := &trail.Trail{}
	for e, err := range w.store.Entries(context.Background(), store.Query{}) {
		if check(t, err); e.Page != nil {
			replayed = replayed.Seeing(e.Upstream, e.Call, *e.Page, e.Time)
		}
	}
	if origin := replayed.Origin("shop", ""); origin != "https://example.com" {
		t.Errorf("the ledger leads to %q", origin)
	}
}
