package policy

import (
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// An outline is a policy with the line of each value in its sources.
type outline struct {
	policy *Policy
	pages  []page // nearest first
}

// A page is one file or preset, with its values by their paths, such as "rules/2/when".
type page struct {
	*source
	values map[string]value
}

type value struct {
	position
	text string
}

// outlineOf parses the policy's sources again, since their syntax trees are too large to keep.
func outlineOf(p *Policy) *outline {
	o := &outline{policy: p}
	for _, s := range p.chain {
		body, _ := parse(s.name, s.data) // these bytes parsed when the policy was loaded
		pg := page{s, map[string]value{}}
		pg.index(&decoder{file: s.name, anchors: map[string]ast.Node{}}, "", body, body)
		o.pages = append(o.pages, pg)
	}
	return o
}

func (p page) index(d *decoder, at string, key, node ast.Node) {
	node = d.follow(node)
	word, _ := scalarText(node)
	p.values[at] = value{d.position(key), word}
	switch n := node.(type) {
	case *ast.MappingNode:
		for _, entry := range n.Values {
			name, _ := scalarText(d.follow(entry.Key))
			p.index(d, at+"/"+strings.ToLower(name), entry.Key, entry.Value)
		}
	case *ast.SequenceNode:
		for i, item := range n.Values {
			p.index(d, at+"/"+strconv.Itoa(i), item, item)
		}
	}
}

// at returns the value at a path, or else the nearest one above it.
func (p page) at(keys ...string) value {
	var at string
	for _, key := range keys {
		next := at + "/" + strings.ToLower(key)
		if _, ok := p.values[next]; !ok {
			break
		}
		at = next
	}
	return p.values[at]
}
