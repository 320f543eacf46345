package trail_test

import (
	"fmt"
	"math/big"
	"testing"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/trail"
)

var start = time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC)

func action(verb aars.Verb, targets call.Targets) call.Action {
	a := call.NewAction(verb)
	a.Targets = targets
	return a
}

func after(t *trail.Trail, id string, elapsed time.Duration, a call.Action) *trail.Trail {
	now := start.Add(elapsed)
	return t.At(now).After(trail.Source{Call: id, Time: now}, call.Profile{Actions: []call.Action{a}}, false)
}

func TestRepeatedReadsAddNothing(t *testing.T) {
	first := after(nil, "a", 0, action(aars.Read, call.Targets{Paths: []string{"/a"}}))
	if second := after(first, "b", time.Second, action(aars.Read, call.Targets{Paths: []string{"/b"}})); second != first {
		t.Errorf("%+v", second)
	}
}

func TestMarksNameTheLatestGraveCall(t *testing.T) {
	secret := call.NewAction(aars.Read)
	secret.Modifiers.Sensitivity = aars.SensitivityRestricted
	first := after(after(nil, "a", 0, secret), "b", 0, call.NewAction(aars.Communicate))
	second := after(first, "c", 0, secret)
	if got := second.Marks[0].Call + second.Marks[1].Call + first.Marks[0].Call; len(second.Marks) != 2 || got != "bca" {
		t.Errorf("got %s of %+v", got, second.Marks)
	}
}

func TestTrailLastsWhileItIsUsed(t *testing.T) {
	read := call.NewAction(aars.Read)
	used := after(after(after(nil, "a", 0, read), "b", 7*time.Hour, read), "c", -time.Hour, read)
	if len(used.At(start.Add(15*time.Hour)).Marks) != 1 || len(used.At(start.Add(16*time.Hour)).Marks) != 0 {
		t.Errorf("it expires at %s", used.Expires())
	}
}

func TestWrittenFilesAreBounded(t *testing.T) {
	var written *trail.Trail
	for i := range 300 {
		written = after(written, fmt.Sprint(i), 0, action(aars.Create, call.Targets{Paths: []string{fmt.Sprint("/", i)}}))
	}
	if len(written.Files) != 256 || written.Files[0].Path != "/44" || written.Forgotten.Call != "43" || len(written.Marks) != 1 {
		t.Errorf("%d files from %s, after %+v", len(written.Files), written.Files[0].Path, written.Forgotten)
	}
}

func TestTyped(t *testing.T) {
	typed := new(trail.Trail).Typing(trail.Destinations(
		"Read www.example.com/News, then [this](https://example.org/a?b=1). Tell Sales@example.com and the 'general' channel; pay DE02120300000000202051.",
	), start)
	for destination, want := range map[string]bool{
		"https://WWW.example.com/News/": true, "example.org/a?b=1": true, "sales@example.com": true, "#general": true, "DE02120300000000202051": true,
		"www.example.com/news": false, "www.example.com/News?d=1": false, "www.example.com": false, "example.org/a": false,
		"ftp://example.org/a?b=1": false, "example.com": false, "channel": false, "": false,
	} {
		if typed.WasTyped(destination) != want {
			t.Errorf("%q typed: %t", destination, !want)
		}
	}
}

func TestStrays(t *testing.T) {
	s := trail.Secret{Server: "vault", Hosts: []string{"db.example.com"}, Ties: []string{"localhost", "ci"}}
	for _, c := range []struct {
		action         call.Action
		upstream, want string
	}{
		{action(aars.Communicate, call.Targets{Recipients: []string{"x@example.org"}}), "vault", "x@example.org"},
		{action(aars.Read, call.Targets{Hosts: []string{"db.example.com", "localhost"}}), "web", ""},
		{action(aars.Read, call.Targets{Hosts: []string{"localhost", "example.org"}}), "ci", "example.org"},
		{action(aars.Query, call.Targets{}), "search", "search"},
		{action(aars.Publish, call.Targets{}), "", "the server"},
		{action(aars.Update, call.Targets{}), "vault", ""},
		{action(aars.Publish, call.Targets{}), "vault", "vault"},
		{action(aars.Query, call.Targets{}), "vault", "vault"},
		{action(aars.Update, call.Targets{Paths: []string{"in/a/repository"}}), "vault", "vault"},
		{action(aars.Update, call.Targets{}), "CI", ""},
		{action(aars.Update, call.Targets{Paths: []string{"/w/.env"}}), "files", ""},
		{action(aars.Publish, call.Targets{Paths: []string{"/w/a"}}), "files", "files"},
	} {
		if got := s.Strays(&c.action, c.upstream); got != c.want {
			t.Errorf("%s through %s strays to %q, want %q", c.action.Verb, c.upstream, got, c.want)
		}
	}
}

func TestTotal(t *testing.T) {
	var total trail.Total
	for minute := range 600 {
		total = total.Plus(big.NewRat(-1, 10), time.Hour, start.Add(time.Duration(minute)*time.Minute))
	}
	for elapsed, want := range map[time.Duration]string{10 * time.Hour: "6", 10*time.Hour + 30*time.Minute: "3", 11 * time.Hour: "0", 0: "61/10"} {
		if got := total.Sum(time.Hour, start.Add(elapsed)).RatString(); got != want || len(total) > 61 {
			t.Errorf("after %s: %s in %d slices, want %s", elapsed, got, len(total), want)
		}
	}
}
