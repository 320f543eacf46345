package shell

import (
	"strings"
	"testing"
)

func TestExamples(t *testing.T) {
	h := newHome(t)
	for name, text := range dataFiles() {
		t.Run(name, func(t *testing.T) {
			for section := range sections(text) {
				s := &spec{flags: map[string]*flag{}}
				if err := s.parse(section.body); err != nil {
					t.Errorf("[%s]: %v", section.heading, err)
					continue
				}
				examples := 0
				for line := range strings.Lines(section.body) {
					if example, ok := strings.CutPrefix(strings.TrimSpace(line), "e.g. "); ok {
						examples++
						h.check(t, example)
					}
				}
				if examples == 0 && section.heading[0] != '@' && strings.Contains("\n"+section.body, "\ndoes ") {
					t.Errorf("[%s] has no example", section.heading)
				}
			}
		})
	}
}

// BenchmarkIndex measures what the first command of a process pays, besides parsing its own entry.
func BenchmarkIndex(b *testing.B) {
	for b.Loop() {
		indexListings()
	}
}

func TestEachProgramIsDescribedInOnePlace(t *testing.T) {
	described := map[string]string{}
	for name, text := range dataFiles() {
		previous := ""
		for section := range sections(text) {
			program, _, _ := strings.Cut(section.heading, " ")
			aliases := strings.Split(program, "|")
			if aliases[0] == previous {
				continue
			}
			previous = aliases[0]
			for _, alias := range aliases {
				if other, ok := described[alias]; ok {
					t.Errorf("%s is described in %s and again in %s", alias, other, name)
				}
				described[alias] = name
			}
		}
	}
}
