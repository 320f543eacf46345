package trail

import (
	"maps"
	"slices"
	"time"

	"github.com/remit/remit/internal/call"
)

// maxFlight is how long a call that never ends keeps a page's origin from being learned again.
const maxFlight = 5 * time.Minute

// A View is what a result has shown of a browser.
type View struct {
	Origin string `json:"origin,omitempty"` // empty if it is not known
	Tab    string `json:"tab,omitempty"`    // where the server numbers its pages
	// Session tells apart the browsers that agents in one workspace run under one upstream's name.
	Session string `json:"session,omitempty"`
}

// A Page is where one upstream's browser stands.
type Page struct {
	View
	// Moving are the calls in flight that may take it elsewhere, and Moves counts all such calls.
	Moving []Source `json:"moving,omitempty"`
	Moves  int      `json:"moves,omitempty"`
}

// Origin returns that of the page on which a call would act, or "" if it is not known. Tab is the page that the
// call names, if it names one. The receiver may be nil.
func (t *Trail) Origin(upstream, tab string) string {
	if t == nil {
		return ""
	}
	page := t.Pages[upstream]
	if len(page.Moving) > 0 || tab != "" && tab != page.Tab {
		return ""
	}
	return page.Origin
}

// Seeing returns the trail once a call has ended and left an upstream's browser with this view.
func (t *Trail) Seeing(upstream, callID string, view View, now time.Time) *Trail {
	page := t.Pages[upstream]
	page.View = view
	page.dropLost(now)
	page.Moving = slices.DeleteFunc(page.Moving, func(s Source) bool { return s.Call == callID })
	next := *t
	next.setPage(upstream, page)
	return &next
}

// MayNavigate reports whether a call could take a browser to another page, if its upstream has one.
func MayNavigate(profile call.Profile) bool { return profile.Changes() || profile.Has(call.Fetch) }

// move notes a call that may take its upstream's browser elsewhere. Once there is a page, the call need not look
// like a browser's.
func (t *Trail) move(source Source, profile call.Profile) (changed bool) {
	page, known := t.Pages[source.Upstream]
	if !known && !profile.Has(call.Browser) || !MayNavigate(profile) {
		return false
	}
	if page.dropLost(source.Time) {
		page.Origin = ""
	}
	page.Moving, page.Moves = append(page.Moving, Source{Call: source.Call, Time: source.Time}), page.Moves+1
	t.setPage(source.Upstream, page)
	return true
}

// dropLost gives the page a copy of Moving without the calls that never ended, and reports whether there were any.
func (p *Page) dropLost(now time.Time) bool {
	before := len(p.Moving)
	p.Moving = slices.DeleteFunc(slices.Clone(p.Moving), func(s Source) bool { return now.Sub(s.Time) > maxFlight })
	return len(p.Moving) < before
}

func (t *Trail) setPage(upstream string, page Page) {
	pages := map[string]Page{}
	maps.Copy(pages, t.Pages)
	pages[upstream] = page
	t.Pages = pages
}
