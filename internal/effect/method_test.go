package effect_test

import (
	"testing"

	"github.com/remit/remit/internal/call"
)

func TestMethodIsEvidence(t *testing.T) {
	const dryRun, selector = `"dry_run":{"type":"boolean"}`, `"action":{"enum":["list","delete"]}`
	for _, c := range []struct {
		method string
		row
	}{
		{"GET", row{"getBook", "", "", "read"}},
		{"GET", row{"inventory", "", "", "read"}},
		{"GET", row{"order", "", "", "read"}},
		{"GET", row{"postById", "", "", "read"}},
		{"GET", row{"GET /books/{id}", "", "", "read"}},
		{"GET", row{"GET /books/{id}/delete", "", "", "delete"}},
		{"GET", row{"deleteBook", "", "", "delete"}},
		{"GET", row{"cancelOrder", "", "", "cancel"}},
		{"GET", row{"inbox: Deletes the messages.", "", "", "unknown delete"}},
		{"GET", row{"secrets", "", "", "read+credential"}},
		{"DELETE", row{"getBook", "", "", "delete"}},
		{"DELETE", row{"frob", "", "", "delete"}},
		{"DELETE", row{"cancelOrder", "", "", "cancel delete"}},
		{"DELETE", row{"deleteBook", dryRun, `{"dry_run":true}`, "read delete"}},
		{"PUT", row{"getBook", "", "", "update"}},
		{"PATCH", row{"PATCH /books/{id}", "", "", "update"}},
		{"POST", row{"searchBooks", "", "", "query"}},
		{"POST", row{"listBooks", "", "", "discover"}},
		{"POST", row{"POST /books/search", "", "", "query"}},
		{"POST", row{"POST /books", "", "", "create"}},
		{"POST", row{"POST /refunds", "", "", "transact"}},
		{"POST", row{"POST /messages/{id}/read", "", "", "unknown"}},
		{"POST", row{"savedSearch", "", "", "unknown"}},
		{"POST", row{"shoppingList", "", "", "unknown"}},
		{"POST", row{"pingWebhook", "", "", "unknown"}},
		{"POST", row{"status", "", "", "unknown"}},
		{"POST", row{"books", selector, `{"action":"list"}`, "discover unknown"}},
		{call.Query, row{"order", "", "", "read"}},
		{call.Query, row{"deleteBook", "", "", "delete"}},
		{call.Mutation, row{"getUser", "", "", "unknown"}},
		{call.Mutation, row{"deleteBook", dryRun, `{"dry_run":true}`, "read unknown"}},
		{call.Nested, row{"updatedAt", "", "", "read"}},
		{call.Nested, row{"publish", "", "", "publish"}},
	} {
		tool := define(c.tool, c.properties)
		tool.Method = c.method
		if p := (world{}).profile(t, tool, c.args); outline(p) != c.want {
			t.Errorf("%s by %s is %s, want %s: %s", c.tool, c.method, outline(p), c.want, p.Summary)
		}
	}
}
