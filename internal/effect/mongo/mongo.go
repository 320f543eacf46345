// Package mongo works out what a MongoDB aggregation pipeline or filter would do.
package mongo

import (
	"cmp"
	_ "embed" // for the list
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/lexicon"
	"github.com/remit/remit/internal/effect/target"
	"github.com/remit/remit/internal/text"
)

//go:embed stages.txt
var stagesText string

var operators = sync.OnceValue(func() map[string]lexicon.Set { return lexicon.Sets(stagesText) })

// Acts reports whether a key is an operator that writes or runs code.
func Acts(key string) bool {
	return strings.HasPrefix(key, "$") && (operators()["write"][key] || operators()["script"][key])
}

// MayAct reports whether a document that is given as text may hold such an operator.
func MayAct(document string) bool {
	if value, err := call.ParseJSON([]byte(document)); err == nil {
		document = call.Text(value) // without its escapes
	}
	for part := range strings.SplitSeq(document, "$") {
		name := part[:len(part)-len(strings.TrimLeft(part, "abcdefghijklmnopqrstuvwxyz"))]
		if Acts("$" + name) {
			return true
		}
	}
	return false
}

// Analyse returns the actions of a pipeline, or of one stage, on some collections. It may be given as JSON text.
// The first action is its reading.
func Analyse(pipeline any, collections []string) []call.Action {
	a := analysis{read: slices.Clone(collections)}
	if source, ok := pipeline.(string); ok {
		var err error
		if pipeline, err = call.ParseJSON([]byte(source)); err != nil {
			pipeline = source
		}
	}
	a.stages(pipeline)
	read := call.NewAction(aars.Query)
	read.Targets.Tables = target.Distinct(a.read)
	read.Phrase, read.Evidence = "queries "+cmp.Or(show(read.Targets.Tables), "documents"), "each stage of the pipeline is a known read"
	if a.doubt != "" {
		unknown := call.NewAction(aars.UnknownVerb)
		unknown.Phrase, unknown.Evidence, unknown.Targets = "runs a query that may do more than read", a.doubt, read.Targets
		a.writes = append(a.writes, unknown)
	}
	if len(a.writes) > 0 {
		read.Evidence = ""
	}
	return append([]call.Action{read}, a.writes...)
}

type analysis struct {
	read   []string
	writes []call.Action
	doubt  string // the first reason why it is not understood
}

func (a *analysis) stages(pipeline any) {
	switch pipeline := pipeline.(type) {
	case nil:
	case []any:
		for _, stage := range pipeline {
			a.stages(stage)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(pipeline)) {
			a.stage(name, pipeline[name])
		}
	default:
		a.doubt = cmp.Or(a.doubt, "the pipeline is not a JSON list of stages")
	}
}

func (a *analysis) stage(name string, body any) {
	fields, _ := body.(map[string]any)
	switch {
	case Acts(name):
		a.act(name, body)
	case !operators()["read"][name]:
		a.doubt = cmp.Or(a.doubt, "the stage "+text.Clip(name, 40)+" is not known to be a read")
	case name == "$facet":
		a.pipelines(fields)
	case name == "$lookup", name == "$graphLookup", name == "$unionWith":
		if from := cmp.Or(collection(fields["from"]), collection(body)); from != "" {
			a.read = append(a.read, from)
		}
		a.stages(fields["pipeline"])
		a.expressions(fields, "pipeline")
	case name == "$rankFusion", name == "$scoreFusion":
		input, _ := fields["input"].(map[string]any)
		pipelines, _ := input["pipelines"].(map[string]any)
		a.pipelines(pipelines)
		a.expressions(fields, "input")
	default:
		a.expressions(body)
	}
}

func (a *analysis) pipelines(byName map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		a.stages(byName[name])
	}
}

// expressions looks for operators that act, in all of a value but some of its own fields.
func (a *analysis) expressions(value any, except ...string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			a.expressions(element)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if Acts(name) {
				a.act(name, value[name])
			} else if !slices.Contains(except, name) {
				a.expressions(value[name])
			}
		}
	}
}

func (a *analysis) act(operator string, body any) {
	if operators()["script"][operator] {
		a.doubt = cmp.Or(a.doubt, operator+" runs JavaScript")
		return
	}
	write := call.NewAction(aars.Update)
	fields, _ := body.(map[string]any)
	if into := cmp.Or(collection(fields["into"]), collection(body)); into != "" {
		write.Targets.Tables = []string{into}
	}
	into := cmp.Or(show(write.Targets.Tables), "a place outside the database")
	write.Phrase, write.Evidence = "merges the results into "+into, "the pipeline has "+operator
	if operator == "$out" {
		write.Phrase = "replaces everything in " + into + " with the results"
		write.Effect.Write, write.Modifiers.Reversibility = aars.High, aars.ReversibilityNone
	}
	a.writes = append(a.writes, write)
}

// collection reads a name, or the record {db, coll}.
func collection(value any) string {
	if fields, ok := value.(map[string]any); ok {
		db, _ := fields["db"].(string)
		name, _ := fields["coll"].(string)
		if db != "" && name != "" {
			return db + "." + name
		}
		return name
	}
	name, _ := value.(string)
	return name
}

func show(collections []string) string { return text.Clip(text.List(collections, 3), 150) }
