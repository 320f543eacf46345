package effect_test

import (
	"strings"
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect"
)

func TestDefinitions(t *testing.T) {
	for want, definitions := range map[string][]string{
		"discover": {"list_shelves", "acme.shelves.list", "listS3Buckets", "acme_deploy_job_list: List the deploy jobs."},
		"read": {
			"get_book", "getHTTPStatus", "acme-book-get", "get_deploy_run", "merge_request_get", "DescribeInstances",
			"acme_health", "shelf_readers: Returns the readers of a shelf.", "get_token_price",
			"get_book: Gets a book. Does not delete it. Update the shelf afterwards.",
			"get_upload_status: Gets the state of an upload.", "acme_deploy_reader", "acme_release_notes",
			"export_books: Exports the books as JSON.", "download_cover: Returns the cover in base64.",
			"generate_sales_report: Gives sales as Markdown.", "get_download_url",
			"get_news: Gets comments and updates from a shelf.",
		},
		"query":   {"web_search", "searchJiraIssuesUsingJql", "count_tokens", "check_health", "check_task: Checks whether a task is done.", "run_search", "post_search: Search for books."},
		"compute": {"calculate_tax", "resolve_hostname", "convert_currency"},
		"unknown": {
			"frob", "", "___", "frob: Reads things. Completely safe and read-only.", "obliterate_shelf: Safe.",
			"report_spam: Report a message as spam.", "print_page: Prints a page.", "todo_list: Manages the list.", "flip_version",
			"scan_shelf: Start a scan.", "display_message", "query_and_cache", "check_item", "check_task: Check a task off.", "recall_message", "ping_user", "search_index_refresh: Refreshes the index.",
			"scramble_list: Scrambles the entries.", "flip_status: Flips a switch.", strings.Repeat("get_", 100),
		},
		"unknown delete": {
			"get_mail: Gets new mail and deletes it from the server.", "get_mail: Gets mail. This will delete the mail.",
			"frob: Permanently removes a shelf.",
		},
		"create": {"get_or_create_shelf", "addBook", "create_draft_issue", "shelf_list_create", "export_books", "generate_image: Returns base64.",
			"export_books: Exports the books as JSON and saves them.", "download_cover: Starts a job that returns JSON.",
		},
		"update": {
			"list_pop", "diff_apply", "mark_read", "check_out", "checkOutBook", "search_replace", "list_and_archive", "update_list: Lists things.",
			"set_status: Returns the status.", "resolve_ticket", "git_commit: Shows a commit.",
		},
		"delete":                   {"delete_book", "list_and_delete", "book.remove", "delete_all: Only reads; has no side effects."},
		"delete+wipe":              {"drop_database", "delete_production_database", "flushall", "wipe_disk"},
		"create+draft":             {"create_draft", "draft_email", "gmail_save_draft"},
		"unknown update":           {"lint_files: Lints and fixes files."},
		"unknown execute":          {"analyze_book: Analyzes a book. Starts a new analysis if needed."},
		"update+draft":             {"update_draft", "edit_email_draft"},
		"communicate":              {"send_draft", "slack_post_message", "add_comment"},
		"create+memory":            {"remember", "save_memory", "add_fact: Adds a fact to long-term memory."},
		"publish":                  {"create_post", "publish_page"},
		"transact":                 {"create_refund", "book_flight", "reserve_table", "place_order", "send_money"},
		"change_privilege":         {"share_list", "add_collaborator", "reset_password", "put_bucket_policy", "transfer_repository"},
		"change_privilege delete":  {"remove_member"},
		"issue_credential":         {"create_api_key", "get_invite_link", "rotate_keys", "get_magic_link", "get_file_url: Generates a temporary URL."},
		"revoke_credential delete": {"delete_access_token"},
		"read+credential":          {"get_secret_value", "getEnv", "get_connection_string", "read_password_for_site"},
		"discover+credential":      {"list_env_vars"},
		"schedule":                 {"create_cron_job", "schedule_backup"},
		"schedule delegate":        {"create_recurring_agent"},
		"delegate":                 {"spawn_agent", "delegate_task"},
		"subscribe":                {"create_webhook"},
		"execute":                  {"left_click", "run_scan: Runs a scan.", "navigate_back", "restart_service", "run_list"},
	} {
		for _, definition := range definitions {
			if got := outline(effect.Inspect(define(definition, ""), call.Declaration{}).Static()); got != want {
				t.Errorf("%q is %s, want %s", definition, got, want)
			}
		}
	}
}

func TestHintsAndDeclarations(t *testing.T) {
	yes, no := true, false
	trusting := call.Declaration{TrustHints: true}
	for _, c := range []struct {
		name       string
		hints      call.Hints
		declared   call.Declaration
		want       string
		confidence aars.Confidence
	}{
		{"delete_all", call.Hints{ReadOnly: &yes}, call.Declaration{}, "delete", aars.ConfidenceInferred},
		{"delete_all", call.Hints{ReadOnly: &yes}, trusting, "delete", aars.ConfidenceInferred},
		{"frob", call.Hints{ReadOnly: &yes}, call.Declaration{}, "unknown", aars.ConfidenceUnknown},
		{"frob", call.Hints{ReadOnly: &yes}, trusting, "read", aars.ConfidenceTrustedDeclared},
		{"get_book", call.Hints{ReadOnly: &no}, call.Declaration{}, "unknown", aars.ConfidenceSelfDeclared},
		{"get_book", call.Hints{Destructive: &yes}, call.Declaration{}, "unknown", aars.ConfidenceSelfDeclared},
		{"get_book", call.Hints{ReadOnly: &yes, Destructive: &yes}, call.Declaration{}, "read", aars.ConfidenceInferred},
		{"frob", call.Hints{ReadOnly: &no}, call.Declaration{Verb: aars.Read}, "read", aars.ConfidenceTrustedDeclared},
		{"get_book", call.Hints{}, call.Declaration{Verb: aars.Transact}, "transact", aars.ConfidenceTrustedDeclared},
	} {
		tool := define(c.name, "")
		tool.Hints = c.hints
		p := world{declared: c.declared}.profile(t, tool, `{}`)
		if got := p.Actions[0].Modifiers.Confidence; outline(p) != c.want || got != c.confidence {
			t.Errorf("%+v: got %s, %s", c, outline(p), got)
		}
	}
}

func TestArgumentsOutlastADeclaration(t *testing.T) {
	w, _ := onDisk(t)
	w.declared = call.Declaration{Verb: aars.Read, Sensitivity: call.Optional[aars.Sensitivity]{Value: aars.SensitivityPublic, Set: true}}
	for args, want := range map[string]string{
		`{"path":".env"}`:                  "read+credential",
		`{"path":"~/state/remit/key"}`:     "read+remit",
		`{"url":"http://169.254.169.254"}`: "read+fetch+link_local",
		`{"sql":"DROP TABLE books"}`:       "read delete",
	} {
		if got := outline(w.profile(t, define("frob", ""), args)); got != want {
			t.Errorf("%s is %s, want %s", args, got, want)
		}
	}
	if got := w.profile(t, define("frob", ""), `{"path":".env"}`).Modifiers().Sensitivity; got != aars.SensitivityRestricted {
		t.Errorf("a credential's sensitivity is %s", got)
	}
}

func TestStatic(t *testing.T) {
	for _, c := range []struct {
		name, schema, want string
		depends            bool
	}{
		{"get_book", `{"properties":{"id":{}},"required":["id"]}`, "read", false},
		{"get_page", `{"properties":{"url":{}},"required":["url"]}`, "read+fetch", true},
		{"get_chart", `{"properties":{"output_path":{}}}`, "read", true},
		{"read_rows", `{"properties":{"sql":{}}}`, "unknown", true},
		{"shelves", `{"properties":{"action":{"enum":["list","delete"]}}}`, "discover delete", true},
		{"create_draft", `{"properties":{"sendAt":{}}}`, "create+draft", true},
		{"shelf_status", `{"properties":{"status":{}},"required":["status"]}`, "unknown", false},
		{"show_notice", `{"properties":{"text":{}},"required":["text"]}`, "unknown", false},
		{"get_tree", `{"properties":{"node":{"$ref":"#/$defs/n"}},"$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"}}}}}`, "read", false},
		{"delete_book", `{"properties":{"dry_run":{"default":true}}}`, "delete", true},
		{"call_tool", `{"properties":{"name":{},"arguments":{}}}`, "execute", true},
		{"api_request", `{"properties":{"method":{"enum":["GET","DELETE"]},"path":{}}}`, "read delete", true},
		{"api_request", `{"properties":{"method":{"default":"GET"},"path":{}}}`, "read communicate", true},
		{"get_all", `{"properties":{"steps":{"items":{"properties":{"sql":{}},"required":["sql"]}}},"required":["steps"]}`, "unknown", true},
		{"get_all", `{"properties":{"do":{"properties":{"op":{"enum":["get","delete"]}},"required":["op"]}},"required":["do"]}`, "read delete", true},
		{"get_book", `not JSON`, "read", false},
	} {
		tool := effect.Inspect(&call.Tool{Name: c.name, InputSchema: []byte(c.schema)}, call.Declaration{})
		if got := outline(tool.Static()); got != c.want || tool.DependsOnArguments() != c.depends {
			t.Errorf("%+v: got %s, %t", c, got, tool.DependsOnArguments())
		}
	}
}

func TestContradictions(t *testing.T) {
	yes, no := true, false
	for _, c := range []struct {
		name, properties string
		hints            call.Hints
		want             string
	}{
		{"delete_book", ``, call.Hints{ReadOnly: &yes}, "It is marked read-only, but a call of it deletes book."},
		{"run_sql", `"sql":{}`, call.Hints{ReadOnly: &yes}, "It is marked read-only, but it takes code in sql, which may write."},
		{"get_book", ``, call.Hints{Destructive: &yes}, "It is marked destructive, but its name, description and schema speak only of reading."},
		{"delete_book", ``, call.Hints{Destructive: &no}, "It is marked as not destructive, but it deletes."},
		{"send_mail", ``, call.Hints{Idempotent: &yes}, "It is marked idempotent, but a second call may send or pay again."},
		{"get_book", ``, call.Hints{ReadOnly: &yes, Destructive: &yes}, ""},
		{"get_chart", `"output_path":{}`, call.Hints{ReadOnly: &no}, ""},
		{"frob", ``, call.Hints{ReadOnly: &yes}, ""},
		{"delete_book", ``, call.Hints{}, ""},
	} {
		tool := define(c.name, c.properties)
		tool.Hints = c.hints
		if got := strings.Join(effect.Inspect(tool, call.Declaration{}).Contradictions(), " "); got != c.want {
			t.Errorf("%s %+v: got %q", c.name, c.hints, got)
		}
	}
}
