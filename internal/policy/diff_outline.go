package policy

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// An outline is a policy with what loading leaves behind: its documents and their lines.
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

var errMoved = errors.New("its files have changed since it was loaded")

// outlineOf reads a policy's files again, and makes sure that they are the ones that it was loaded from.
func outlineOf(p *Policy) (*outline, error) {
	names, env, read := Presets(), p.env, map[string][]byte{}
	if len(p.files) > 0 {
		names = p.files[:1]
	}
	for _, file := range p.files {
		data, err := p.env.ReadFile(file)
		if err != nil {
			return nil, err
		}
		read[file] = data
	}
	env.ReadFile = func(file string) ([]byte, error) { return read[file], nil }
	i := slices.IndexFunc(names, func(name string) bool {
		again, err := Load(name, env)
		return err == nil && again.version == p.version
	})
	if i < 0 {
		return nil, errMoved
	}
	chain, err := readChain(names[i], env)
	if err != nil {
		return nil, err
	}
	o := &outline{policy: p}
	for _, s := range chain {
		body, err := parse(s.name, s.data)
		if err != nil {
			return nil, err
		}
		pg := page{s, map[string]value{}}
		pg.index(&decoder{file: s.name, anchors: map[string]ast.Node{}}, "", body, body)
		o.pages = append(o.pages, pg)
	}
	return o, nil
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
