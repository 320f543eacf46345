//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/graph-gophers/graphql-go"
	"github.com/graph-gophers/graphql-go/relay"
)

const directorySchema = `
type Query { headcount: Int!, motto: String! }
type Mutation {
	"Adds a user."
	createUser(name: String!, password: String, role: Role = GUEST): Int!
	deleteUser(id: ID!): Int!
	changePassword(to: String!): Boolean!
}
enum Role { ADMIN GUEST }
`

// A directory is a GraphQL API that counts its users.
type directory struct{ users atomic.Int32 }

func (d *directory) Headcount() int32 { return d.users.Load() }
func (d *directory) Motto() string    { return "Trust " + upstreamKey }

func (d *directory) CreateUser(struct {
	Name, Role string
	Password   *string
}) int32 {
	return d.users.Add(1)
}

func (d *directory) DeleteUser(struct{ ID graphql.ID }) int32 { return d.users.Add(-1) }

func (d *directory) ChangePassword(struct{ To string }) bool { return true }

func serveDirectory(t *testing.T, schema, policy string) *apiCaller {
	u := newUser(t)
	u.write("directory.graphql", "\ufeff"+directorySchema)
	return u.serveAPI(&relay.Handler{Schema: graphql.MustParseSchema(directorySchema, &directory{})}, "graphql: "+schema, policy)
}

func (a *apiCaller) query(document, variables string) string {
	a.Helper()
	quoted, _ := json.Marshal(document)
	return a.send("POST", "", fmt.Sprintf(`{"query": %s, "variables": {%s}}`, quoted, variables), "Accept", "application/graphql-response+json")
}

func TestGraphQL(t *testing.T) {
	a := serveDirectory(t, "introspection", "actions: {delete: {decision: deny}}\n")
	contains(t, a.query("{ headcount motto }", ""), "200 OK", `{"headcount":0,"motto":"Trust ***`)
	contains(t, a.query("{ __schema { queryType { name } } __type(name: \"Role\") { name } }", ""), `"Query"`, `"Role"`)

	const two = `mutation($p: String) { a: createUser(name: "a", password: $p) b: createUser(name: "b", password: "otter-fig-2290") }`
	contains(t, a.query(two, `"p": "heron-kiwi-8812"`), "403", "application/graphql-response+json", `"code":"APPROVAL_PENDING"`)
	a.approve(a.pending())
	contains(t, a.query(two, `"p": "heron-kiwi-8812"`), `{"a":1,"b":2}`)
	contains(t, a.query(two, `"p": "heron-kiwi-8812"`), "APPROVAL_PENDING")

	const hidden = `mutation headcount { createUser(name: "c") ...F } fragment F on Mutation { motto: deleteUser(id: 1) }`
	contains(t, a.query(hidden, ""), "403", `"code":"REFUSED"`)
	contains(t, a.send("POST", "", hidden, "Content-Type", "application/graphql"), "200 OK", `"code":"REFUSED"`)
	contains(t, a.send("GET", "?query="+url.QueryEscape(hidden), ""), "405", "Allow: ")
	contains(t, a.query("{ nothing }", ""), "400", `"code":"INVALID"`)
	contains(t, a.send("POST", "", "[]"), "400", "batches")
	contains(t, a.send("GET", "?query="+url.QueryEscape("{ headcount }"), ""), `{"headcount":2}`)
	a.logged("ok", "ok", "pending", "ok", "pending", "refused", "refused", "refused", "refused", "refused", "ok")
	a.keptApart("otter-fig-2290", "heron-kiwi-8812")
}

func TestGraphQLRulesSeeEachField(t *testing.T) {
	a := serveDirectory(t, "directory.graphql", `
rules:
  - {name: guests, tool: createUser, when: 'args.role == "GUEST"', decision: allow}
  - {name: founder, tool: deleteUser, when: 'args.id == "1"', decision: deny}
  - {name: others, tool: deleteUser, decision: allow}
`)
	const both = `mutation($id: ID! = 1) { createUser(name: "a") deleteUser(id: $id) }`
	contains(t, a.query(both, `"id": "2"`), `{"createUser":1,"deleteUser":0}`)
	contains(t, a.query(both, ""), "REFUSED", "founder")
	contains(t, a.query(`mutation { deleteUser(id: 2) createUser(name: "a", role: ADMIN) }`, ""), "APPROVAL_PENDING")
	contains(t, a.query(`mutation { changePassword(to: "plain words") createUser(name: "a") }`, ""), "APPROVAL_PENDING")
	a.logged("ok", "refused", "pending", "pending")
	a.keptApart("plain words")

	a.write("stricter.yaml", "rules:\n  - {tool: createUser, decision: allow}\n  - {name: second, tool: deleteUser, when: 'args.id == \"2\"', decision: deny}\n")
	contains(t, a.run("replay", "--json", "--policy", "stricter.yaml"), `"rule":"second"`, `"changed":true`)
}
