package effect_test

import "testing"

func TestAGRPCMethodIsReadByItsOwnName(t *testing.T) {
	methods := map[string]string{
		"GetOrder": "read", "ListOrders": "discover", "BatchGetOrders": "read", "SearchOrders": "query", "Get": "read", "List": "discover",
		"DeleteOrder": "delete", "CreateNote": "create", "UpdateOrder": "update",
		"Frobnicate": "unknown", "FrobnicateNote": "unknown",
	}
	for _, service := range []string{
		"shop.v1.Orders", "Orders", ".orders", "admin.v1.Admin", "deploy.v2.DeployService", "search.Search", "get.list.Reader", "delete.v1.Publisher",
	} {
		for method, want := range methods {
			plain := outline(world{}.profile(t, define(method, ""), `{}`))
			if got := outline(world{}.profile(t, define(service+"/"+method, ""), `{}`)); got != plain || got != want {
				t.Errorf("%s/%s is %s, want %s; alone it is %s", service, method, got, want, plain)
			}
		}
	}
}

func TestAServiceSaysWhatABareVerbActsOn(t *testing.T) {
	world{}.check(t, []row{
		{"vault.v1.SecretService/Get", ``, `{}`, "read+credential"},
		{"shop.v1.Orders/Delete", ``, `{}`, "delete"},
		{"mail.v1.Drafts/Create", ``, `{}`, "create"},
		{"delete/get", ``, `{}`, "delete"}, // no service is named so
	})
}
