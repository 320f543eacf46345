package policy

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// version loads a preset, or text that may extend base.yaml, which comes after a line "---".
func version(name, text string) (*Policy, error) {
	if slices.Contains(Presets(), text) {
		return Load(text, testEnv(nil))
	}
	text, base, _ := strings.Cut(text, "\n---\n")
	return Load(name, testEnv(map[string]string{name: text, "base.yaml": base}))
}

func diffOf(t testing.TB, before, after string) Change {
	t.Helper()
	was, err := version("old.yaml", before)
	if err != nil {
		t.Fatal(err)
	}
	is, err := version("new.yaml", after)
	if err != nil {
		t.Fatal(err)
	}
	return Diff(was, is)
}

func expectClass(t *testing.T, before, after string, want Class) {
	t.Helper()
	if got := diffOf(t, before, after); got.Class != want {
		t.Errorf("from\n%s\nto\n%s\ngot %v, want %v", before, after, got, want)
	}
}

// filled gives the two versions of a text that marks what differs as «before|after».
func filled(text string) (before, after string) {
	for {
		same, rest, _ := strings.Cut(text, "«")
		choice, rest, ok := strings.Cut(rest, "»")
		was, is, _ := strings.Cut(choice, "|")
		before, after, text = before+same+was, after+same+is, rest
		if !ok {
			return before, after
		}
	}
}

func TestDiffNarrowsOneWayAndWidensTheOther(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"«default|strict»",
		"«coding|default»",
		"«coding|strict»",
		"extends: «coding|default»\nactions: {delete: deny}",
		"«default|rules: [{paths: .env, decision: deny}]»",
		"«default|rules: [{action: read, paths: docs, decision: approval_required}]»",
		"«coding|extends: coding\nrules: [{paths: go.mod, decision: approval_required}]»",
		"«default|rules: [{when: args.n > 1, decision: deny}]»",
		"«default|labels: [{path: customers/**, sensitivity: regulated}]»",
		"«default|labels: [{table: staff, sensitivity: confidential}]»",
		"«coding|extends: coding\nlabels: [{path: customers, sensitivity: restricted}]»",
		"«labels: [{path: site, sensitivity: public}]|default»",
		"labels: [{host: example.com, sensitivity: «restricted|regulated»}]",
		"trusted: {hosts: [example.com]}«|\ndistrusted: {hosts: [example.org]}»",
		"«default|distrusted: {recipients: [sales@example.org]}»",
		"trusted: {domains: [example.com«, example.org|»]}",
		"trusted: {hosts: ['«*|docs».example.com']}",
		"«trusted: {recipients: ['#general']}|default»",
		"«default|composition_rules: [{if: ['read:restricted', 'external:open'], decision: deny}]»",
		"«default|composition_rules: [{if: [read, communicate], decision: approval_required}]»",
		"composition_rules: [{if: [read, update, publish], decision: deny«|, any_order: true»}]",
		"«default|mission: {goal: Tidy, tools: [a], destinations: {domains: example.com}, protected: {paths: hr}}»",
		"mission: {goal: Tidy, tools: [a«, b|»], expires: 2030-0«6|5»-01}",
		"mission: {goal: Tidy, protected: {tables: [a«|, b»]}, destinations: {hosts: [a.example«, b.example|»]}}",
		"rules: [{tool: a, decision: deny}«, {action: update, paths: notes, decision: allow}|»]",
		"extends: strict\nrules: [{tool: a, decision: deny}«, {action: update, paths: notes, decision: allow}|»]",
		"actions: {update: «allow|approval_required»}",
		"actions: {update: «approval_required|step_up_required»}",
		"default: deny\nactions: {update: «approval_required|deny»}",
		"default: «allow|approval_required»",
		"limits: {calls_per_minute: «60|10»}",
		"limits: {max_external_recipients: «5|2»}",
		"limits: {max_persistence: «recurring|session»}",
		"actions: {communicate: {decision: approval_required, constraints: {max_recipients: «3|1»}}}",
		"actions: {read: {decision: conditional, sensitivity_max: «confidential|internal»}}",
		"actions: {transact: {decision: conditional, constraints: {max_amount: «20|19.5», per: 24h}}}",
		"actions: {transact: {decision: conditional, constraints: {max_amount: 20«|, per: 24h»}}}",
		"rules: [{tool: a, decision: allow, constraints: {max_calls: «9|3», per: 1h}}]",
		"rules: [{action: transact, conditions: {amount: {lte: «100|50»}}, decision: allow}]",
		"rules: [{action: transact, conditions: {amount: {gt: «100|50»}}, decision: deny}]",
		"rules: [{tool: a, conditions: {env: {in: [dev«, prod|»]}}, decision: allow}]",
		"rules: [{action: transact, conditions: {amount: {lte: «100|50»}}, decision: allow},\n" +
			"  {action: transact, conditions: {amount: {gt: «100|50», lte: 1000}}, decision: approval_required}]",
		"rules: [{action: [create«, update|»], paths: [a«, b|»], decision: allow}]",
		"rules: [{action: update, paths: '«src|src/*.go»', decision: allow}]",
		"rules: [{action: update, paths: «/srv|/srv/notes», decision: allow}]",
		"rules: [{commands: [«go, make|go test»], decision: allow}]",
		"rules: [{tool: '«git_*|git_add»'«|, action: update», decision: allow}]",
		"rules: [{hosts: [a.example«, b.example|»], decision: allow}]",
		"rules: [{action: update, tables: [a«, b|»], decision: allow}]",
		"rules: [{action: read, paths: .env.test, decision: allow«, override: guard/credentials|»}]",
		// A rule that asks is looser than the refusal behind it.
		"extends: strict«\nrules: [{tool: a, decision: approval_required}]|»",
		// Terms on an allow rule tighten.
		"«default|rules: [{action: read, sensitivity_max: internal, decision: allow}]»",
		"extends: base.yaml\n---\nactions: {delete: «approval_required|deny»}",
	} {
		before, after := filled(text)
		expectClass(t, before, after, Narrowing)
		expectClass(t, after, before, Widening)
	}
}

func TestDiffCompatible(t *testing.T) {
	coding, _ := PresetText("coding")
	for _, text := range []string{
		"«default|extends: default # as before»",
		"«coding|" + string(coding) + "»",
		"rules: [{name: «a|b», reason: «x|y», tool: t, when: args.n > 1, decision: deny}]",
		"rules: [«{tool: [a, b], decision: deny}, {tool: c, decision: allow}|{tool: c, decision: allow}, {tool: [b, a], decision: deny}»]",
		"rules: [«{paths: [a, b], decision: deny}|{paths: a, decision: deny}, {paths: ./b/, decision: deny}»]",
		"rules: [{«command: go test|commands: ['go  test']», decision: allow}]",
		"rules: [{tool: a, conditions: {n: {lte: «100|1.0e2»}}, decision: «allow|conditional»}]",
		"«actions: {delete: deny}|rules: [{action: delete, decision: deny}]»",
		"«default|actions: {delete: approval_required}\nlimits: {calls_per_minute: 600}»",
		"«target: x\ndefault: deny\nactions: {read: allow}|" +
			`{"aars_version": "0.1", "resource": "x", "default_decision": "deny", "actions": {"read": {"decision": "allow"}}}»`,
		"«|extends: base.yaml\n---\n»tools: {a: {action: read}, b: {action: update}}\ntrusted: {hosts: «A|a».example}",
		"rules: [{name: «a|b», tool: t, decision: deny}, {tool: t, paths: x, decision: allow, override: «a|b»}]",
		"rules: [{tool: «[a, b]|[b, a]», decision: allow, constraints: {max_calls: 3, per: 1h}}]",
		"mission: {goal: «Tidy|Tidy up», tools: «[a, b]|[b, a]»}",
		"rules: [{action: «&v [update]|update», decision: deny}, {action: «*v|update», decision: deny}]",
	} {
		before, after := filled(text)
		expectClass(t, before, after, Compatible)
		expectClass(t, after, before, Compatible)
	}
}

func TestDiffBothWays(t *testing.T) {
	for text, want := range map[string]Class{
		"actions: {«update: allow|create: allow»}":                                               Widening,
		"«default|tools: {frob: {action: read}}»":                                                Widening,
		"rules: [{tool: a, when: args.n < «5|4», decision: allow}]":                              Widening,
		"rules: [{name: «a|b», tool: a, decision: allow, constraints: {max_calls: 3, per: 1h}}]": Widening,
		// Trust can tighten too, and a link can lead out of a folder.
		"rules: [{traits: trusted, action: update, decision: deny}]«\ntrusted: {hosts: a.example}|»": Widening,
		"rules: [{action: update, paths: «/w|/w/out», decision: allow}]":                             Widening,
		"resource: mcp://«mail|bank».example":                                                        Breaking,
		"«target: a|resource: b»":                                                                    Breaking,
		"tools: {frob: {action: «delete|read»}}":                                                     Breaking,
	} {
		before, after := filled(text)
		expectClass(t, before, after, want)
		expectClass(t, after, before, want)
	}
}

func TestDiffNamesWhatIsResponsible(t *testing.T) {
	for text, want := range map[string][]string{
		"rules:\n- {tool: a, decision: deny}«\n- {name: gone, tool: b, decision: deny}|\n- {action: read, tool: c, decision: step_up_required}»" +
			"\nactions:\n  read: allow\n  update: «approval_required|allow»": {
			"widening new.yaml:6 In the entry for update under actions, decision goes from approval_required to allow, so some calls may pass more easily.",
			"widening old.yaml:3 Removes the rule gone (deny), so some calls may pass more easily.",
			"narrowing new.yaml:3 Adds the rule (action: read; decision: step_up_required; tool: c), so some calls are held back more.",
		},
		"trusted:\n  hosts:\n  - a.example«|\n  - b.example»": {
			"widening new.yaml:4 Adds the trusted host b.example, so calls that reach it may pass more easily.",
		},
		"extends: base.yaml\n---\nlabels:\n- {path: a, sensitivity: regulated}\n- {path: b, sensitivity: «regulated|internal»}": {
			"widening base.yaml:3 In the label, sensitivity goes from regulated to internal, so some data may be less protected.",
		},
	} {
		before, after := filled(text)
		var got []string
		for _, d := range diffOf(t, before, after).Differences {
			got = append(got, fmt.Sprintf("%v %s:%d %s", d.Class, filepath.Base(d.File), d.Line, d.Text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func TestDiffFindsOneWideningAmongManyEdits(t *testing.T) {
	text := "rules:"
	for i := range 3 * maxListed {
		text += fmt.Sprintf("\n- {tool: t%d, action: update, decision: allow}", i)
	}
	if got := diffOf(t, text, "default"); got.Class != Narrowing || len(got.Differences) < maxListed {
		t.Errorf("got %v with %d differences", got.Class, len(got.Differences))
	}
	got := diffOf(t, text, "actions: {delete: allow}")
	if got.Class != Widening || got.Differences[0].Rule != "actions/delete" || got.Differences[1].Class != Narrowing {
		t.Errorf("got %v, starting with %v", got.Class, got.Differences[:2])
	}
}

func TestDiffAccountsForEveryKey(t *testing.T) {
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			check(of.Elem())
		case reflect.Struct:
			for _, f := range fieldsOf(of) {
				if !comparedKeys().knows(of, f.key) {
					t.Errorf("Diff does not know the key %s of %v; give it its meaning, and add it to comparedKeys", f.key, of)
				}
				check(f.Type)
			}
		}
	}
	check(reflect.TypeFor[document]())
}

func TestDiffTakesAnUnknownKeyForWidening(t *testing.T) {
	keys := comparedKeys()
	keys[reflect.TypeFor[label]()] = "path sensitivity"
	outlined := func(text string) *outline { return outlineOf(mustLoad(t, text)) }
	for text, want := range map[string]int{
		"labels: [{table: «a|b», sensitivity: regulated}]":               1,
		"extends: default«|\nlabels: [{table: a, sensitivity: public}]»": 1,
		"labels: [{table: a, sensitivity: regulated}]«| # the same»":     0,
		"labels: [{path: «a|b», sensitivity: regulated}]":                0,
	} {
		before, after := filled(text)
		if got := keys.strangers(outlined(before), outlined(after)); len(got) != want || want > 0 && got[0].Class != Widening {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestDiffComparesFilesAsTheyWereLoaded(t *testing.T) {
	files := map[string]string{}
	load := func(text string) *Policy {
		files["p.yaml"] = text
		p, err := Load("p.yaml", testEnv(files))
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	before, after := load("resource: a"), load("resource: b")
	clear(files)
	if got := Diff(before, before); got.Class != Compatible {
		t.Errorf("a policy differs from itself: %v", got)
	}
	if got := Diff(before, after); got.Class != Breaking || !strings.Contains(got.Differences[0].Text, "from a to b") {
		t.Errorf("got %v", got)
	}
}

func BenchmarkDiff(b *testing.B) {
	for _, size := range []struct{ rules, edits int }{{20, 1}, {1000, 1}, {1000, 1000}} {
		text := "rules:"
		for i := range size.rules {
			path := fmt.Sprint("p", i)
			if i < size.edits {
				path = "«" + path + "|q" + path + "»"
			}
			text += fmt.Sprintf("\n- {tool: t%d, action: update, paths: %s, decision: %s}", i%50, path, []string{"allow", "deny"}[i%2])
		}
		before, after := filled(text)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				diffOf(b, before, after)
			}
		})
	}
}
