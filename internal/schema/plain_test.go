package schema

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/remit/remit/internal/call"
)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomSchema(r *rand.Rand, depth int) string {
	keywords := []string{
		`"type":` + pick(r, `"string"`, `"integer"`, `"number"`, `"boolean"`, `"array"`, `"object"`, `["string","null"]`),
		`"required":` + pick(r, `[]`, `["a"]`, `["a","b"]`),
		`"enum":` + pick(r, `[]`, `["x"]`, `["y",1,{}]`),
		`"minimum":` + pick(r, "0", "1.5", "null"),
		`"maximum":` + pick(r, "-1", "1", "null"),
		`"additionalProperties":` + pick(r, "false", "true"),
		`"maxLength":0`,
	}
	var chosen []string
	for _, keyword := range keywords {
		if r.IntN(6) == 0 {
			chosen = append(chosen, keyword)
		}
	}
	if depth > 0 {
		part := func() string { return pick(r, randomSchema(r, depth-1), randomSchema(r, 0), "{}", "false") }
		chosen = append(chosen, `"items":`+part(), `"properties":{"a":`+part()+`,"b":`+part()+`}`)
	}
	return "{" + strings.Join(chosen, ",") + "}"
}

func randomValue(r *rand.Rand, depth int) string {
	scalar := pick(r, `"x"`, `"y"`, "0", "1", "2", "-3", "1.5", "99999999999", "true", "null", "[]", "{}")
	if depth == 0 {
		return scalar
	}
	return pick(r, scalar, scalar, "["+randomValue(r, depth-1)+"]", randomObject(r, depth-1))
}

func randomObject(r *rand.Rand, depth int) string {
	return `{"a":` + randomValue(r, depth) + pick(r, "", "", `,"b":`+randomValue(r, depth), `,"A":1`, `,"c":1`) + "}"
}

func TestWhatSurelyFitsIsValid(t *testing.T) {
	r, sure := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		source := randomSchema(r, 2)
		s, err := Compile([]byte(source))
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		for range 30 {
			text := randomObject(r, 2)
			args, err := call.ParseArgs([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if !s.plain.surelyFits(node(args)) {
				continue
			}
			sure++
			if err := s.validate(args); err != nil {
				t.Fatalf("%s was taken to fit %s: %v", text, source, err)
			}
		}
	}
	if sure < 500 {
		t.Errorf("only %d values surely fitted", sure)
	}
}
