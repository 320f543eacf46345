//go:build unix

package e2e

import (
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/remit/remit/internal/pgtest"
)

const unlimited = "limits: {calls_per_minute: 1000000}\n"

// requestIn returns the id of the approval request that an answer names.
func (c *cluster) requestIn(answer string) string {
	c.Helper()
	found := regexp.MustCompile("remit approve ([a-z0-9]+)").FindStringSubmatch(answer)
	if found == nil {
		c.Fatalf("no request in: %s", answer)
	}
	return found[1]
}

func TestReplicasRunAnApprovedCallOnce(t *testing.T) {
	c := newCluster(t, unlimited)
	for round := range 200 {
		args := fmt.Sprintf(`{"id":%d}`, round)
		c.approve(c.requestIn(c.replicas[round%3].call("delete_book", args)))
		answers := c.callAll("delete_book", args)
		others := slices.DeleteFunc(slices.Clone(answers), func(answer string) bool { return strings.Contains(answer, ran) })
		if runs := c.upstream.count(args); runs != 1 || len(others) != 2 {
			t.Fatalf("in round %d the call ran %d times: %q", round, runs, answers)
		}
		c.run("deny", c.requestIn(others[0])) // the repeats that lost share a new request
	}
	contains(t, c.run("log", "verify"), "verifies")
}

func TestReplicasShareTrailsAndFingerprints(t *testing.T) {
	c := newCluster(t, editsAndPosts)
	const post, env = `{"body":"Done."}`, `{"path":".env"}`
	for _, answer := range c.callAll("post_comment", post) {
		contains(t, answer, ran)
	}
	c.approve(c.requestIn(c.replicas[0].call("read_file", env)))
	contains(t, c.replicas[0].call("read_file", env), password)

	contains(t, c.replicas[1].call("post_comment", post), "pending")
	contains(t, c.replicas[2].call("send_mail", `{"to":"sales@example.org","body":"`+inBase64(password)+`"}`), "refused", "read_file")
	if runs := c.upstream.total(); runs != 4 {
		t.Errorf("%d calls ran, want 4", runs)
	}
}

func TestReplicasShareLimits(t *testing.T) {
	for name, policy := range map[string]string{
		"rate":  "limits: {calls_per_minute: 10}\n",
		"total": "actions: {read: {decision: conditional, constraints: {max_calls: 10, per: 1h}}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, policy)
			for range 8 {
				c.callAll("get_book", `{}`)
			}
			if runs := c.upstream.total(); runs != 10 {
				t.Errorf("%d of 24 calls ran, want 10", runs)
			}
		})
	}
}

func TestReplicaKilledUnderLoadLosesNoEntry(t *testing.T) {
	c := newCluster(t, unlimited)
	var callers sync.WaitGroup
	var next atomic.Int64
	var over atomic.Bool
	finish := func() { over.Store(true); callers.Wait() }
	defer finish()
	for i := range 24 {
		callers.Go(func() {
			for !over.Load() {
				if answer := c.replicas[i%3].call("get_book", fmt.Sprintf(`{"id":%d}`, next.Add(1))); !strings.Contains(answer, ran) {
					if i%3 != 0 {
						t.Errorf("a surviving replica answered: %s", answer)
					}
					return
				}
			}
		})
	}
	c.eventually("load", func() bool { return c.upstream.total() > 300 })
	c.replicas[0].stop()
	before := c.upstream.total()
	c.eventually("the others to go on", func() bool { return c.upstream.total() > before+300 })
	finish()

	contains(t, c.run("log", "verify"), "verifies")
	recorded := c.recordedArguments()
	for id := range next.Load() {
		args := fmt.Sprintf(`{"id":%d}`, id+1)
		if runs := c.upstream.count(args); runs > recorded[args] || recorded[args] > 1 {
			t.Errorf("%s ran %d times, and is on record %d times", args, runs, recorded[args])
		}
	}
}

func TestReplicasRefuseWhileTheDatabaseIsAway(t *testing.T) {
	for name, fault := range map[string]pgtest.Fault{"down": pgtest.Down, "silent": pgtest.Silent} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, unlimited)
			for _, answer := range c.callAll("get_book", `{"id":1}`) {
				contains(t, answer, ran)
			}
			c.network.Set(fault, "")
			said := strings.Join(c.callAll("get_book", `{"id":2}`), "\n")
			if c.upstream.count(`{"id":2}`) > 0 || c.replicas[0].ready() {
				t.Fatalf("a replica went on without its store: %s", said)
			}
			contains(t, said, "store")

			c.network.Set(pgtest.None, "")
			for _, r := range c.replicas {
				c.eventually("readiness", r.ready)
				c.eventually("service", func() bool { return strings.Contains(r.call("get_book", `{"id":3}`), ran) })
				said += r.log.String()
			}
			c.eventually("six results on record", func() bool { return strings.Count(c.run("log", "--json"), `"outcome":"ok"`) == 6 })
			address, err := url.Parse(c.network.URL)
			must(t, err)
			if secret, _ := address.User.Password(); strings.Contains(said, secret) {
				t.Error("the store's password is in an answer or a log")
			}
		})
	}
}

func TestReplicaKeyKeptOutside(t *testing.T) {
	database := "REMIT_STORE=" + pgtest.URL(t)
	u := newUser(t)
	key := strings.Repeat("5a", 32)
	with := func(cmd *exec.Cmd, variable string) string {
		cmd.Env = append(cmd.Env, database, variable)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	contains(t, with(u.command("log", "verify"), "REMIT_KEY="), "is empty")
	contains(t, with(u.command("log", "verify"), "REMIT_KEY="+key), "verifies")
	for variable, want := range map[string]string{
		"REMIT_KEY_FILE=" + u.write("key", "\ufeff"+key+"\r\n"): "verifies",
		"REMIT_KEY_FILE=absent":                                 "cannot read the file",
		"REMIT_KEY=" + strings.Repeat("a5", 32):                 "not the key of this database",
		"TERM=dumb":                                             "set REMIT_KEY",
	} {
		contains(t, with(u.command("log", "verify"), variable), want)
	}

	with(u.command("wrap", "--name", "env", "--", "sh", "-c", "env > inherited"), "REMIT_KEY="+key)
	if inherited := u.read("inherited"); strings.Contains(inherited, "REMIT_STORE") || strings.Contains(inherited, key) {
		t.Errorf("a wrapped server was given the store's secrets: %s", inherited)
	}
}
