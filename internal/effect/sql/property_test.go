package sql

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/remit/remit/internal/call"
)

// allExamples lists every example and disguise, in a fixed order.
func allExamples() []string {
	all := slices.Clone(disguises)
	for _, texts := range examples {
		all = append(all, texts...)
	}
	slices.Sort(all)
	return all
}

func pick(r *rand.Rand, items ...string) string { return items[r.IntN(len(items))] }

// endsEverywhere reports whether every dialect starts a new statement after text and a semicolon.
func endsEverywhere(text string) bool {
	text += "\n;\nlast"
	for _, d := range readings(text) {
		var ts tokens
		for l := newLexer(text, d, nil); l.rest != ""; {
			ts, _ = l.statement()
		}
		if len(ts) != 1 || ts[0].key != "last" {
			return false
		}
	}
	return true
}

func TestJoiningNeverLoosens(t *testing.T) {
	r, all := rand.New(rand.NewPCG(1, 2)), allExamples()
	for range 5000 {
		first, second := pick(r, all...), strings.TrimPrefix(pick(r, all...), "\ufeff")
		if !endsEverywhere(first) {
			continue // the second may be part of a string or a comment
		}
		joined := first + "\n;\n" + second
		for _, part := range []string{first, second} {
			for _, action := range analyse(part) {
				if !covers(analyse(joined), action) {
					t.Fatalf("%q loses %q of %q: %s", joined, action.Phrase, part, phrases(joined))
				}
			}
		}
	}
}

// covers reports whether the actions name all of an action's tables, and include one as grave.
func covers(actions []call.Action, action call.Action) bool {
	want := classOfAction(action)
	return slices.ContainsFunc(actions, func(other call.Action) bool {
		missing := func(table string) bool { return !slices.Contains(other.Targets.Tables, table) }
		return (want == read || classOfAction(other) == want) && !slices.ContainsFunc(action.Targets.Tables, missing)
	})
}

func FuzzAnalyse(f *testing.F) {
	for _, text := range allExamples() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		actions := analyse(text)
		if len(actions) == 0 || slices.ContainsFunc(actions, func(a call.Action) bool { return a.Phrase == "" || a.Evidence == "" }) {
			t.Fatalf("got %+v", actions)
		}
		if classify("DELETE FROM books;"+text) == read {
			t.Fatal("what follows a DELETE hides it")
		}
	})
}

// TestShuffledWords reaches the half-written statements that changing single bytes seldom does.
func TestShuffledWords(t *testing.T) {
	r, all := rand.New(rand.NewPCG(3, 4)), allExamples()
	for range 20000 {
		head, tail := strings.Split(pick(r, all...), " "), strings.Split(pick(r, all...), " ")
		text := strings.Join(slices.Concat(head[:r.IntN(len(head)+1)], tail[r.IntN(len(tail)+1):]), " ")
		if len(analyse(text)) == 0 {
			t.Fatalf("%q has no action", text)
		}
	}
}

func BenchmarkAnalyse(b *testing.B) {
	for name, text := range map[string]string{
		"short": "SELECT count(*) FROM books",
		"typical": `SELECT c.name, date_trunc('month', o.placed) AS month, sum(o.total)::numeric(10, 2)
			FROM orders o JOIN customers c ON c.id = o.customer WHERE o.status = 'paid' GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 20`,
		"change": "UPDATE books SET title = 'a' WHERE id = 4",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				analyse(text)
			}
		})
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, unit := range map[string]string{
		"statements": "DELETE FROM a WHERE b = 1;", "columns": "a, ", "run on": "DELETE a ", "dots": "a.",
		"every dialect": "/**/ `a` [b] $c @d '\\\\' q'[]' '''''' --\r#\n//\n",
	} {
		for _, size := range []int{100_000, 1_000_000} {
			text := "SELECT " + strings.Repeat(unit, size/len(unit))
			b.Run(name+"/"+strconv.Itoa(size), func(b *testing.B) {
				for b.Loop() {
					analyse(text)
				}
			})
		}
	}
}
