package policy

import (
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

func TestPathsThatLoosen(t *testing.T) {
	check(t, mustLoad(t, `rules: [{action: [update, delete], paths: [src/**, "docs/*.md", proj, out/**, /notes/**, ~/tmp], decision: allow}]`), []row{
		{write("/w/src/a/b.go"), allow, ""},
		{write("/w/src/a", "/w/docs/b.md"), allow, ""},
		{write("src/a"), allow, ""},
		{write("/w/disk/proj/a").links("/w/proj/a"), allow, ""},
		{write("/disk/notes/a"), allow, ""},
		{write("/home/u/tmp/a"), allow, ""},
		{do(aars.Delete).paths("/w/src/gen").recursive(), allow, ""},
		{do(aars.Delete).paths("/w/docs/x.md").recursive(), ask, ""},
		{write(), ask, ""},
		{write("/w/src/a", "/w/b"), ask, ""},
		{write("/w/src/../b"), ask, ""},
		{write("/w/SRC/a"), ask, ""},
		{write("/w/src2/a"), ask, ""},
		{write("/w/vendor/src/a"), ask, ""},
		{write("/w/docs/a/b.md"), ask, ""},
		{write("/w/shared/logo.txt").links("/w/src/assets/logo.txt"), ask, ""},
		{write("/etc/hosts").links("/w/out/hosts"), ask, ""}, // the named folder is a link out of the workspace
	})
	check(t, mustLoad(t, `rules: [{paths: src, decision: allow}]`), []row{
		{write("/w/src/a"), allow, ""},
		{send("a@example.com").paths("/w/src/a"), ask, ""},
		{do(aars.Publish).paths("/w/src/a").hosts("example.com"), ask, ""},
	})
	check(t, mustLoad(t, `rules: [{action: update, paths: "**", decision: allow}]`), []row{
		{write("/w/a"), allow, ""}, {write("/x/a"), ask, ""}, {write("../a"), ask, ""}, {write("~/a"), ask, ""},
	})
}

func TestPathsThatTighten(t *testing.T) {
	p := mustLoad(t, `rules: [{paths: [.env, "*.pem", café/**, config/prod.yaml, /notes/private, "/srv/*/keys"], decision: deny}]`)
	remove := func(path string) probe { return do(aars.Delete).paths(path).recursive() }
	check(t, p, []row{
		{read("/w/.env"), deny, ""},
		{read("/elsewhere/deep/.ENV"), deny, ""},
		{read(".env"), deny, ""},
		{read("C:/app/.env"), deny, ""},
		{read("/w/a", "/w/b/key.pem"), deny, ""},
		{read("/w/plain").links("/w/.env"), deny, ""},
		{read("/w/cafe\u0301/menu"), deny, ""},
		{read("/disk/notes/private/a"), deny, ""},
		{read("/srv/a/keys/b"), deny, ""},
		{do(aars.UnknownVerb).paths("/w/.env"), deny, ""},
		{read("/disk").recursive(), deny, ""},
		{read("/srv/a").recursive(), deny, ""},
		{read("/w").recursive(), deny, ""},
		{remove("/w/app/config"), deny, ""},
		{remove("/"), deny, ""},
		{remove("/w/build"), ask, ""},
		{read("/w/.env.example"), allow, ""},
		{read("/w/my.env"), allow, ""},
		{read("/w/src").recursive(), allow, ""},
		{read("/srv/a/logs").recursive(), allow, ""},
		{read("/disk"), allow, ""},
		{read(), allow, ""},
	})
	if !p.Labelled("/w", "/w/sub/.env") || p.Labelled("/w", "/w/.env.example") {
		t.Error("Labelled disagrees with the rule")
	}
	check(t, mustLoad(t, `rules: [{paths: "**", decision: deny}]`), []row{{read("/x/a"), deny, ""}})
	check(t, mustLoad(t, `rules: [{paths: ., decision: deny}]`), []row{{read("/w/a"), deny, ""}, {read("/x/a"), allow, ""}})
	check(t, mustLoad(t, `rules: [{paths: .env, decision: deny}]`), []row{
		{read("/w").recursive(), allow, ""}, // its walk found no .env
		{remove("/w"), deny, ""},
	})
}

func TestLabels(t *testing.T) {
	p := mustLoad(t, `
actions: {communicate: {decision: allow, sensitivity_max: public}}
labels:
  - {path: customers/**, sensitivity: regulated}
  - {path: site, sensitivity: public}
  - {table: [patients, hr.pay], sensitivity: restricted}
  - {host: vault.example.com, sensitivity: restricted}
  - {tool: hr/*, sensitivity: restricted}`)
	attach := send("a@example.com").paths
	check(t, p, []row{
		{read("/x/Customers/a.csv"), ask, "guard/restricted"},
		{do(aars.Discover).paths("/w/customers"), allow, ""},
		{read("/w").recursive(), allow, ""},              // its walk found nothing labelled
		{read(".").recursive(), ask, "guard/restricted"}, // a remote folder cannot be walked
		{run("tar").paths("/w").recursive(), ask, "guard/restricted"},
		{do(aars.UnknownVerb).paths("/w/customers/a"), ask, "guard/restricted"},
		{do(aars.Query).tables("books", "public.Patients"), ask, "guard/restricted"},
		{do(aars.Query).tables("pay"), ask, "guard/restricted"},
		{do(aars.Query).tables("shop.pay"), allow, ""},
		{read().hosts("vault.example.com"), ask, "guard/restricted"},
		{read().named("hr", "list"), ask, "guard/restricted"},
		{attach("/w/site/a"), allow, ""},
		{attach("/w/site/a", "/w/b"), deny, "internal"},
		{attach("/x/site/a"), deny, "internal"},
		{attach("/w/site/a").tables("orders"), deny, "internal"},
		{attach("/w/site/customers/a"), deny, "regulated"},
		{secret("/w/site/.env"), ask, "guard/credentials"},
	})
	if got := p.Decide(secret("/w/site/.env").request()).Profile.Modifiers().Sensitivity; got != aars.SensitivityRestricted {
		t.Errorf("a label lowered a credential to %v", got)
	}
}

func TestPlaces(t *testing.T) {
	rows := []row{
		{fetch("docs.example.com"), allow, "default/trusted-fetch"},
		{fetch("docs.example.com."), allow, ""},
		{fetch("a.b.example.net"), allow, ""},
		{fetch("::1"), allow, ""},
		{send("a@example.com", "Sales <sales+eu@EXAMPLE.com>"), allow, ""},
		{send("a@example.com", "b@example.org"), ask, ""},
		{send(), ask, ""},
		{write("/w/a").is(call.Memory), ask, ""},
		{write("/w/a"), allow, ""},
		{write("/w/a", "/w2/a"), ask, ""},
	}
	for _, host := range []string{"example.com", "example.net", "x.docs.example.com", "docs.example.com.test", "notexample.net", "docs.exаmple.com"} {
		rows = append(rows, row{fetch(host), ask, "default/fetch"})
	}
	for _, address := range []string{
		"a@mail.example.com", "a@example.com.test", "a@example.org, b@example.com", "a%example.org@example.com",
		"a@example.com <b@example.org>", `"a@example.org"@example.com`, "x <a@example.com>, b@example.org", "example.com",
	} {
		rows = append(rows, row{send(address), ask, "default/send"})
	}
	for _, host := range []string{"bad.test", "a.bad.test.", "ｂａｄ。test", "paste.example.net"} {
		rows = append(rows, row{fetch(host), deny, "guard/distrusted"}, row{send("a@example.com", "X <x@"+host+">"), deny, "guard/distrusted"})
	}
	check(t, mustLoad(t, `
trusted: {domains: [Example.com], hosts: [docs.example.com, "*.example.net", "[::1]"]}
distrusted: {domains: [bad.test], hosts: [paste.example.net]}
rules:
  - {action: communicate, traits: trusted, decision: allow, constraints: {audience_scope_max: internal}}
  - {action: update, traits: in_workspace, decision: allow}`), rows)
}
