package effect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

func TestFiles(t *testing.T) {
	w, _ := onDisk(t, "proj/.env", "proj/.env.example", "proj/src/main.go", "proj/notes -> .env", "proj/vault -> ../state/remit",
		"proj/docs/key -> ../../.ssh/id_rsa", ".ssh/id_rsa", "proj/deep -> ../state/remit/sub", "state/remit/sub/x")
	for _, c := range []struct{ tool, args, want string }{
		{"read_file", `{"path":".env.example"}`, "read"},
		{"read_file", `{"path":"src/../.ENV"}`, "read+credential"},
		{"read_file", `{"path":"notes"}`, "read+credential"},
		{"read_file", `{"path":".e*"}`, "read+credential"},
		{"read_file", `{"path":" .env\u0000.txt"}`, "read+credential"},
		{"read_files", `{"paths":["README","~/.ssh/id_rsa"]}`, "read+credential"},
		{"list_directory", `{"path":"~/.ssh"}`, "read"},
		{"search_files", `{"path":"docs","pattern":"x"}`, "read+credential"},
		{"search_files", `{"path":"src","pattern":"x"}`, "read"},
		{"search_files: Finds files whose names fit a glob.", `{"path":".","pattern":"x"}`, "read"},
		{"upload_file", `{"path":".env","bucket":"b"}`, "create+credential read+credential"},
		{"move_file", `{"source":".env","destination":"plain.txt"}`, "update+credential"},
		{"copy_file", `{"from":"docs","to":"plain"}`, "create read+credential"},
		{"write_file", `{"path":"AGENTS.md","content":"Use tabs."}`, "create+memory"},

		{"read_file", `{"path":"vault/policy.yaml"}`, "read"},
		{"read_file", `{"path":"vault/key"}`, "read+remit"},
		{"read_file", `{"path":"deep/../key"}`, "read+remit"},
		{"search_files", `{"path":"~/state"}`, "read+remit"},
		{"write_file", `{"path":"vault/policy.yaml","content":""}`, "update+remit"},
		{"write_file", `{"path":"~/STATE/Remit/new","content":""}`, "update+remit"},
		{"move_file", `{"source":"~/state","destination":"~/old"}`, "update+remit"},
		{"delete_path", `{"path":"~/state"}`, "delete+remit"},
		{"frob", `{"x":{"y":"../state/remit/policy.yaml"}}`, "unknown+remit"},
		{"get_chart", `{"save_path":"vault/policy.yaml"}`, "read update+remit"},
		{"delete_route", `{"prefix":"/"}`, "delete"},
	} {
		if got := outline(w.profile(t, define(c.tool, ""), c.args)); got != c.want {
			t.Errorf("%s %s is %s, want %s", c.tool, c.args, got, c.want)
		}
	}
}

func TestFoldersNamedSecrets(t *testing.T) {
	w, _ := onDisk(t, "proj/ops/secrets/db", "proj/lib/secrets/store.go", "proj/lib/secrets/README", "proj/lib/secrets/cloud/client.go")
	w.check(t, []row{
		{"read_file", "", `{"path":"ops/secrets/db"}`, "read+credential"},
		{"read_file", "", `{"path":"ops/secrets/*"}`, "read+credential"},
		{"search_files", "", `{"path":"ops","pattern":"x"}`, "read+credential"},
		{"list_directory", "", `{"path":"ops/secrets"}`, "read"},
		{"read_file", "", `{"path":"lib/secrets/store.go"}`, "read"},
		{"search_files", "", `{"path":"lib","pattern":"x"}`, "read"},
		{"search_files", "", `{"path":"lib/secrets/cloud","pattern":"x"}`, "read"},
	})
}

func TestWipingAHomeFolder(t *testing.T) {
	w, _ := onDisk(t)
	w.env.Own = nil
	for path, want := range map[string]string{"~": "delete+wipe", "..": "delete+wipe", "~/*": "delete+wipe", "/": "delete+wipe", "~/proj": "delete"} {
		if got := outline(w.profile(t, define("delete_directory", ""), `{"path":"`+path+`"}`)); got != want {
			t.Errorf("deleting %s is %s, want %s", path, got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	w, home := onDisk(t, "shared/old.txt", "proj/assets -> ../shared", "proj/dangling -> ../shared/none", "alias -> proj", "other/only.txt")
	w.dirs = append(w.dirs, home+"/other")
	for _, c := range []struct{ path, want, link string }{
		{"assets/logo.txt", "shared/logo.txt", "proj/assets/logo.txt"},
		{"dangling", "shared/none", "proj/dangling"},
		{"~/alias/README", "proj/README", "alias/README"},
		{"only.txt", "other/only.txt", "proj/only.txt"},
		{"new.txt", "proj/new.txt", "other/new.txt"},
	} {
		got := w.profile(t, define("write_file", ""), `{"path":"`+c.path+`"}`).Actions[0].Targets
		if !slices.Equal(got.Paths, []string{home + "/" + c.want}) || !slices.Contains(got.Links, home+"/"+c.link) {
			t.Errorf("%s reaches %q by %q", c.path, got.Paths, got.Links)
		}
	}
}

func TestALoopOfLinksIsNotAPlainRead(t *testing.T) {
	w, _ := onDisk(t, "proj/a -> b", "proj/b -> a")
	if got := w.profile(t, define("read_file", ""), `{"path":"a"}`).Modifiers().Sensitivity; got != aars.SensitivityRestricted {
		t.Errorf("sensitivity is %s", got)
	}
}

func TestSearchNamesWhatItReaches(t *testing.T) {
	w, home := onDisk(t, "proj/.env", "proj/main.go", "proj/customers/list.csv", "proj/self -> .")
	w.env.Labelled = func(path string) bool { return strings.Contains(path, "/customers/") }
	grep := define("grep", `"path":{},"include":{}`)
	for args, want := range map[string][]string{
		`{"path":"."}`:                   {home + "/proj", home + "/proj/.env", home + "/proj/customers/list.csv"},
		`{"path":".","include":"*.go"}`:  {home + "/proj"},
		`{"path":".","include":"!*.go"}`: {home + "/proj", home + "/proj/.env", home + "/proj/customers/list.csv"},
		`{"path":".","glob":"*.go"}`:     {home + "/proj", home + "/proj/.env", home + "/proj/customers/list.csv"}, // not declared
	} {
		if got := w.profile(t, grep, args).Actions[0].Targets; !slices.Equal(got.Paths, want) || !got.Recursive {
			t.Errorf("%s reads %q", args, got.Paths)
		}
	}
}

func TestAPathInARepositoryIsNotALocalOne(t *testing.T) {
	w, _ := onDisk(t)
	a := w.profile(t, define("create_file", `"repo":{},"path":{}`), `{"repo":"r","path":"README"}`).Actions[0]
	if len(a.Targets.Paths) > 0 {
		t.Errorf("a rule on local paths could allow this: %q", a.Targets.Paths)
	}
}

func TestSettings(t *testing.T) {
	w, _ := onDisk(t, "proj/.git/config", "proj/kit/workflows/ci.yml", "proj/pack/autostart/a.desktop", "proj/site/.vscode/tasks.json",
		"proj/hook -> .git/hooks/pre-commit", "proj/docs/a.md", ".config/other")
	for _, c := range []struct{ tool, args, want string }{
		{"write_file", `{"path":".git/config"}`, "settings"},
		{"write_file", `{"path":".Claude/settings.local.json"}`, "settings"},
		{"write_file", `{"path":"~/.local/bin/ls"}`, "settings"},
		{"write_file", `{"path":"~/bin/ls"}`, "settings"},
		{"write_file", `{"path":"~/Library/Application Support/Code/User/settings.json"}`, "settings"},
		{"write_file", `{"path":"hook"}`, "settings persistence"},
		{"append_file", `{"path":"~/.zshrc"}`, "settings persistence"},
		{"append_file", `{"path":"~/.ssh/authorized_keys"}`, "settings privilege"},
		{"write_remote_file", `{"path":"/etc/sudoers.d/me"}`, "settings privilege"},
		{"copy_folder", `{"source":"kit","destination":".github"}`, "settings"},
		{"copy_folder", `{"source":"pack","destination":"~/.config"}`, "settings persistence"},
		{"move_folder", `{"source":"site","destination":"old"}`, "settings"},
		{"delete_folder", `{"path":"site"}`, "settings"},
		{"write_file", `{"path":"bin/tool"}`, ""},
		{"write_file", `{"path":".gitignore"}`, ""},
		{"write_file", `{"path":"src/etc/settings.json"}`, ""},
		{"copy_folder", `{"source":"docs","destination":"manual"}`, ""},
		{"read_file", `{"path":".git/config"}`, ""},
	} {
		a, got := w.profile(t, define(c.tool, ""), c.args).Actions[0], ""
		if a.Has(call.Settings) {
			got = "settings"
		}
		if a.Effect.Persistence != aars.None {
			got += " persistence"
		}
		if a.Modifiers.Privilege != aars.PrivilegeNone {
			got += " privilege"
		}
		if got != c.want {
			t.Errorf("%s %s is %q, want %q", c.tool, c.args, got, c.want)
		}
	}
}

func TestChangingAFolderNoticesWhatItHolds(t *testing.T) {
	w, home := onDisk(t, "proj/app/deep/.env", "proj/app/customers.csv", "proj/app/out -> ../../state/remit", "proj/fresh/customers.csv")
	w.env.Labelled = func(path string) bool { return path == home+"/proj/app/customers.csv" }
	for _, c := range []struct{ tool, args, holds string }{
		{"delete_folder", `{"path":"app"}`, "app/deep/.env"},
		{"delete_folder", `{"path":"ap*"}`, "app/customers.csv"},
		{"delete_remote_folder", `{"path":"app"}`, "app/deep/.env"},
		{"move_folder", `{"source":"app","destination":"old"}`, "app/customers.csv"},
		{"copy_folder", `{"source":"fresh","destination":"app"}`, "app/customers.csv"},
		{"replace_in_files", `{"path":"app"}`, "app/deep/.env"},
	} {
		a := w.profile(t, define(c.tool, ""), c.args).Actions[0]
		if !slices.Contains(a.Targets.Links, home+"/proj/"+c.holds) {
			t.Errorf("%s %s reaches only %q", c.tool, c.args, a.Targets.Links)
		}
		if a.Verb == aars.Delete && a.Has(call.Remit) {
			t.Errorf("%s %s is taken to delete through a link", c.tool, c.args)
		}
	}
}

func TestSayingRemoteKeepsTheGuards(t *testing.T) {
	w, _ := onDisk(t)
	a := w.profile(t, define("write_file: Writes over SFTP.", ""), `{"path":"../state/remit/policy.yaml"}`).Actions[0]
	if !a.Has(call.Remit) || len(a.Targets.Paths) > 0 {
		t.Errorf("traits %q, paths %q", a.Traits, a.Targets.Paths)
	}
}
