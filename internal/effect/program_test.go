package effect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/aars"
)

func TestWhichArgumentIsCode(t *testing.T) {
	for _, c := range []struct{ tool, properties, args, argument, want string }{
		{"bash", `"command":{}`, `{"command":"cat a"}`, "command", "read"},
		{"run_command", `"command":{}`, `{"command":["cat","a"]}`, "command", "read"},
		{"cache_command", `"command":{}`, `{"command":"cat a"}`, "command", "unknown unknown"},
		{"run_sql", `"query":{}`, `{"query":"SELECT a FROM books"}`, "query", "query"},
		{"read_query: Runs a SELECT on SQLite.", `"query":{}`, `{"query":"DELETE FROM books"}`, "query", "delete"},
		{"postgres_query", `"text":{}`, `{"text":"DELETE FROM books"}`, "text", "delete"},
		{"get_rows", ``, `{"what":"delete\nfrom books"}`, "what", "read delete"},
		{"get_rows", ``, `{"batch":[{"sql":"SELECT a FROM books"},{"sql":"DELETE FROM books"}]}`, "batch", "read query delete"},
		{"fetch_data", `"query":{"description":"A GraphQL document"}`, `{"query":"{a}"}`, "query", "query"},
		{"fetch_data", ``, `{"query":"mutation { deleteBook }"}`, "query", "read delete"},
		{"evaluate", `"code":{}`, `{"code":"1+1"}`, "code", "unknown"},
		{"get_country", `"code":{}`, `{"code":"NZ"}`, "", "read"},
		{"search_python_docs", `"query":{}`, `{"query":"os.remove"}`, "", "query"},
		{"query_metrics", `"query":{"description":"A PromQL expression"}`, `{"query":"up"}`, "", "query"},
	} {
		p := world{}.profile(t, define(c.tool, c.properties), c.args)
		if strings.Join(p.Code, ",") != c.argument || outline(p) != c.want {
			t.Errorf("%s %s is %s, with code in %q", c.tool, c.args, outline(p), p.Code)
		}
	}
}

func TestANameThatSaysMoreOutlastsHarmlessCode(t *testing.T) {
	const harmless = `{"sql":"SELECT a FROM books"}`
	world{}.check(t, []row{
		{"execute_sql", `"sql":{}`, harmless, "query"},
		{"acme_execute", `"sql":{}`, harmless, "query"},
		{"sql", `"sql":{}`, harmless, "query"},
		{"acme_sql: Runs SQL.", `"sql":{}`, harmless, "query"},
		{"write_query", `"sql":{}`, harmless, "create query"},
		{"run_migration", `"sql":{}`, harmless, "execute query"},
		{"deploy", `"sql":{}`, harmless, "execute query"},
		{"frob", `"sql":{}`, harmless, "unknown query"},
		{"run_sql", `"sql":{}`, `{"sql":"SELECT a FROM books","destination_table":"copy"}`, "unknown query"},
		{"run_sql", `"sql":{}`, `{"sql":"SELECT a FROM books","output_file":"a.csv"}`, "update query"},
		{"run_sql", `"sql":{}`, `{"sql":"SELECT a FROM books","dsn":"postgres://me:pw@example.com/shop"}`, "read+fetch"},
	})
}

func TestArgumentsBesideACommand(t *testing.T) {
	w, _ := onDisk(t, "proj/.env", ".ssh/work")
	w.check(t, []row{
		{"bash", `"command":{}`, `{"command":"cat README","description":"Look","timeout":5,"run_in_background":true}`, "read"},
		{"bash", `"command":{},"cwd":{}`, `{"command":"cat work","cwd":"~/.ssh"}`, "read+credential"},
		{"bash", `"command":{}`, `{"command":"cat work","cwd":"~/.ssh"}`, "read+credential read+credential"},
		{"bash", `"command":{}`, `{"command":"cat README","env":{"NO_COLOR":"1"}}`, "read"},
		{"bash", `"command":{}`, `{"command":"cat README","env":{"PATH":"."}}`, "read unknown"},
		{"bash", `"command":{}`, `{"command":"cat README","env":["LD_PRELOAD=x.so"]}`, "read unknown"},
		{"bash", `"command":{}`, `{"command":"cat README","stdin":"x"}`, "read unknown"},
		{"bash", `"command":{}`, `{"command":"cat README","sudo":true}`, "read unknown"},
		{"bash", `"command":{}`, `{"command":"cat README","prelude":"rm a"}`, "read unknown"},
		{"bash", `"command":{}`, `{"command":"cat README","shell":"/bin/zsh"}`, "read"},
		{"bash", `"command":{}`, `{"command":"cat README","shell":"./bash"}`, "unknown"},
		{"bash", `"command":{}`, `{"command":"cat .env","shell":"pwsh"}`, "unknown+credential"},
		{"run_command", `"command":{},"shell":{"default":"cmd.exe"}`, `{"command":"cat README"}`, "unknown"},
		{"run_command: Runs a PowerShell command.", `"command":{}`, `{"command":"cat README"}`, "unknown"},
		{"run_command", `"command":{}`, `{"command":"cat README","pid":4}`, "unknown"},
		{"run_command", `"command":{},"args":{}`, `{"command":"cat","args":["README"]}`, "read"},
		{"run_command", `"command":{},"args":{}`, `{"command":"cat","args":["README;","rm","README"]}`, "read delete"},
		{"run_command", `"command":{"enum":["ls","cat"]},"args":{}`, `{"command":"cat","args":[".env"]}`, "read+credential"},
		{"run_command", `"command":{},"args":{}`, `{"command":"grep","args":["https://example.com","README"]}`, "read"},
		{"run_commands", `"commands":{}`, `{"commands":["cat README","rm README"]}`, "read delete"},
		{"run_command", `"command":{}`, `{"command":["cat",{"a":1}]}`, "unknown"},
		{"git_command", `"command":{}`, `{"command":"status"}`, "unknown"},
		{"git_diff", `"args":{}`, `{"args":["--output=a"]}`, "query unknown"},
		{"ssh_exec: Runs a shell command.", `"command":{},"host":{}`, `{"command":"cat a","host":"example.com"}`, "read+fetch"},
	})
}

func TestWhereACommandRuns(t *testing.T) {
	w, _ := onDisk(t)
	lasting := define("bash: Runs a command in a persistent shell.", `"command":{}`)
	if got := w.profile(t, lasting, `{"command":"cat work"}`).Modifiers().Sensitivity; got < aars.SensitivityRestricted {
		t.Errorf("a read in a folder that is not known is %s", got)
	}
	p := w.profile(t, define("bash", `"command":{},"container":{}`), `{"command":"echo a > new.txt","container":"web"}`)
	if a := p.Lead(); len(a.Targets.Paths) > 0 || a.Modifiers.Reversibility == aars.ReversibilityFull || !strings.Contains(p.Summary, "container web") {
		t.Errorf("a write in a container has the paths %q: %s", a.Targets.Paths, p.Summary)
	}
	pod := define("pod_exec: Runs a shell command.", `"command":{},"name":{}`)
	for command, restricted := range map[string]bool{"cat a": false, "grep -r PASS /srv": true} {
		p := w.profile(t, pod, `{"name":"web","command":"`+command+`"}`)
		if p.Changes() || (p.Modifiers().Sensitivity >= aars.SensitivityRestricted) != restricted {
			t.Errorf("%s in a pod is %s, %s", command, outline(p), p.Modifiers().Sensitivity)
		}
	}
	windows := world{dirs: []string{"C:/proj"}}
	windows.check(t, []row{{"run_command", `"command":{}`, `{"command":"cat a"}`, "unknown"}, {"bash", `"command":{}`, `{"command":"cat a"}`, "read"}})
}

func TestGraphQL(t *testing.T) {
	const schema, both = `"query":{},"operationName":{},"variables":{}`, `"query":"query Show {books{id}} mutation Drop {deleteBook(id:4)}"`
	world{}.check(t, []row{
		{"graphql", schema, `{` + both + `,"operationName":"Show"}`, "query"},
		{"graphql", schema, `{` + both + `,"operationName":"Drop"}`, "delete"},
		{"graphql", schema, `{` + both + `}`, "delete query"},
		{"graphql", `"query":{}`, `{"query":"mutation Drop {deleteBook} query Show {a}","operationName":"Show"}`, "delete query"},
		{"graphql", schema, `{"query":"mutation {getBook: deleteBook}"}`, "delete"},
		{"graphql", schema, `{"query":"mutation {getBook}"}`, "unknown"},
		{"graphql", schema, `{"query":"mutation {createDraft}"}`, "create"},
		{"graphql", schema, `{"query":"mutation($n:Int) {refundCreate(amount:$n)}","variables":{"n":5}}`, "transact"},
		{"graphql", schema, `{"query":"{deleteBook(id:4)}"}`, "delete"},
		{"graphql", schema, `{"query":"{apiKeys{value}}"}`, "query+credential"},
		{"graphql", schema, `{"query":"subscription {books}"}`, "subscribe"},
		{"graphql", schema, `{"query":"{books"}`, "unknown"},
		{"graphql", schema, `{"query":"{books}","endpoint":"https://example.com/api"}`, "read+fetch"},
	})
}

func TestPipelinesAndFilters(t *testing.T) {
	world{}.check(t, []row{
		{"aggregate", `"pipeline":{}`, `{"collection":"a","pipeline":[{"$match":{}},{"$group":{"_id":1}}]}`, "query"},
		{"aggregate", `"pipeline":{}`, `{"collection":"a","pipeline":[{"$match":{}},{"$out":"b"}]}`, "query update"},
		{"aggregate", `"pipeline":{"type":"string"}`, `{"pipeline":"[{\"$merge\":\"b\"}]"}`, "query update"},
		{"find", ``, `{"filter":{"a":{"$gt":1}}}`, "query"},
		{"find", ``, `{"filter":{"$or":[{"$where":"f()"}]}}`, "query query unknown"},
		{"find", ``, `{"filter":"{\"\\u0024where\":\"f()\"}"}`, "query query unknown"},
	})
}

func TestTables(t *testing.T) {
	for _, c := range []struct {
		tool, args, want string
		every            bool
	}{
		{"find", `{"database":"shop","collection":"orders"}`, "shop.orders", false},
		{"list_records", `{"tableName":"orders"}`, "orders", false},
		{"delete_many", `{"collection":"orders"}`, "orders", true},
		{"update_rows", `{"table":"orders","where":" { } "}`, "orders", true},
		{"delete_many", `{"collection":"orders","filter":{"a":1}}`, "orders", false},
		{"delete_one", `{"collection":"orders","filter":{}}`, "orders", false},
	} {
		a := world{}.profile(t, define(c.tool, `"database":{},"collection":{},"table":{},"tableName":{}`), c.args).Actions[0]
		if !slices.Equal(a.Targets.Tables, []string{c.want}) || (a.Effect.Write == aars.High) != c.every {
			t.Errorf("%s %s %s: %q", c.tool, c.args, a.Phrase, a.Targets.Tables)
		}
	}
	if got := (world{}).profile(t, define("run_sql", `"sql":{},"database":{}`), `{"sql":"DELETE FROM books","database":"shop"}`).Summary; !strings.Contains(got, "shop") {
		t.Errorf("the database is not named: %s", got)
	}
}

func TestAnArgumentThatTheToolIgnoresLoosensNothing(t *testing.T) {
	w, _ := onDisk(t, "proj/.env")
	w.check(t, []row{
		{"run_script", `"name":{}`, `{"name":"deploy","sql":"SELECT a FROM books"}`, "execute query"},
		{"run_sql", `"file":{},"sql":{}`, `{"file":"drop.sql","sql":"SELECT a FROM books"}`, "execute query"},
		{"grep", `"pattern":{}`, `{"pattern":"PASS","sql":"SELECT a FROM books"}`, "read+credential query"},
		{"bash", `"command":{}`, `{"command":"rm README","args":["--help"]}`, "delete unknown"},
		{"api_request", `"method":{},"path":{}`, `{"verb":"GET","path":"/books"}`, "unknown"},
	})
	a := w.profile(t, define("delete_file", `"id":{}`), `{"id":4,"table":"scratch","path":"README"}`).Actions[0]
	if len(a.Targets.Tables)+len(a.Targets.Paths) > 0 {
		t.Errorf("a rule could allow this by %+v", a.Targets)
	}
}
