package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/remit/remit/internal/effect/graphql"
)

var filterReadsEnvironment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^.\w])env\b|\$ENV\b`) })

// readForge finds the two ways in which a read by gh or glab does more: its filter can print the environment, and a
// repository can be named on any host.
func readForge(c *command) {
	c.checkFilter()
	repositories := c.values("--repo")
	for _, w := range c.operands {
		if c.path[1] == "repo" || strings.Contains(w.text, "://") && c.path[1] != "search" {
			repositories = append(repositories, w)
		}
	}
	for _, w := range repositories {
		if w.open || strings.Contains(w.text, ":") || strings.Count(w.text, "/") > 1 {
			c.reachForge(w)
		}
	}
}

func (c *command) checkFilter() {
	for _, filter := range c.values("--jq") {
		if filter.open || filterReadsEnvironment().MatchString(filter.text) {
			c.direct(`also read credential "can print the environment through its filter"`)
		}
	}
}

// reachForge records an address unless it is on one of the public forges.
func (c *command) reachForge(w word) {
	host, _, _ := strings.Cut(strings.TrimPrefix(w.known(), "https://"), "/")
	if !slices.Contains([]string{"github.com", "api.github.com", "gitlab.com"}, host) || host == w.known() {
		c.assign("url", w)
	}
}

// readForgeAPI tells a GraphQL query from a mutation, though both are posted.
func readForgeAPI(c *command) {
	c.checkFilter()
	if len(c.operands) == 0 {
		return
	}
	endpoint := c.operands[0]
	if strings.Contains(endpoint.text, "://") || endpoint.open && !strings.Contains(endpoint.known(), "/") {
		c.reachForge(endpoint)
	}
	if endpoint.text == "graphql" && !c.has("--input", "-X") && onlyQueries(c.values("-f", "-F")) {
		c.direct(`does query "queries the forge's API"`)
	}
}

// onlyQueries reports whether the fields hold a GraphQL document, and none that changes anything.
func onlyQueries(fields []word) bool {
	found := false
	for _, field := range fields {
		name, document, named := strings.Cut(field.known(), "=")
		if named && !strings.HasPrefix(name, "query") {
			continue
		}
		roots, err := graphql.Fields(graphql.Request{Document: document})
		if field.open || err != nil || slices.ContainsFunc(roots, func(f graphql.Field) bool { return f.Kind != graphql.Query }) {
			return false
		}
		found = true
	}
	return found
}
