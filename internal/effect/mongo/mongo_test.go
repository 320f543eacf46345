package mongo

import (
	"strings"
	"testing"

	"github.com/remit/remit/internal/call"
)

func TestAnalyse(t *testing.T) {
	for pipeline, want := range map[string]string{
		`[]`: "query a",
		`[{"$match":{"note":"$out"}},{"$group":{"_id":"$b"}}]`:             "query a",
		`[{"$lookup":{"from":"b","pipeline":[{"$unionWith":"c"}]}}]`:       "query a b c",
		`[{"$out":{"db":"d","coll":"b"}}]`:                                 "query a, update d.b",
		`[{"$match":{},"$merge":{"into":"b"}}]`:                            "query a, update b",
		`[{"$facet":{"x":[{"$out":"b"}]}}]`:                                "query a, update b",
		`[{"$unionWith":{"coll":"b","pipeline":[{"$currentOp":{}}]}}]`:     "query a b, unknown a b",
		`[{"$rankFusion":{"input":{"pipelines":{"x":[{"$frob":1}]}}}}]`:    "query a, unknown a",
		`[{"$addFields":{"x":{"$add":[{"$function":{"body":"f()"}}]}}}]`:   "query a, unknown a",
		`[{"$lookup":{"from":"b","let":{"x":{"$function":{"body":""}}}}}]`: "query a b, unknown a b",
		`[{$match: {}}]`:          "query a, unknown a",
		`[{"$out":1,"$out":"b"}]`: "query a, unknown a",
		`["$out"]`:                "query a, unknown a",
	} {
		var got []string
		for _, a := range Analyse(pipeline, []string{"a"}) {
			got = append(got, a.Verb.String()+" "+strings.Join(a.Targets.Tables, " "))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s is %q, want %s", pipeline, got, want)
		}
	}
}

func FuzzAnalyse(f *testing.F) {
	f.Add(`[{"$facet":{"x":[{"$lookup":{"from":"b","pipeline":[]}}]}}]`)
	f.Fuzz(func(t *testing.T, pipeline string) {
		stages, err := call.ParseJSON([]byte(pipeline))
		if actions := Analyse(pipeline, nil); err != nil && len(actions) == 1 {
			t.Error("text that is not JSON is a read")
		}
		if !(call.Profile{Actions: Analyse([]any{stages, map[string]any{"$out": "b"}}, nil)}).Changes() {
			t.Error("an earlier stage hides $out")
		}
	})
}
