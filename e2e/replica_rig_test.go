//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/pgtest"
	"github.com/remit/remit/internal/store"
)

// A cluster is three replicas of remit serve with nothing in common but their store, and the upstream behind them.
// Its user is the operator.
type cluster struct {
	*user
	replicas        []*replica
	network         *pgtest.Relay // between the replicas and their store
	upstream        *countingServer
	database, token string
}

type replica struct {
	*cluster
	url     string
	process *exec.Cmd
	log     transcript
	lastID  atomic.Int64
}

// newCluster starts the replicas all at once, on an empty database.
func newCluster(t *testing.T, policy string) *cluster {
	database := pgtest.URL(t)
	c := &cluster{user: newUser(t), database: database, network: pgtest.NewRelay(t, database), upstream: &countingServer{runs: map[string]int{}}}
	upstream := httptest.NewServer(c.upstream)
	t.Cleanup(upstream.Close)
	c.write("policy.yaml", policy)
	config := c.write("remit.yaml", fmt.Sprintf("listen: 127.0.0.1:0\nhold: 0s\npolicy: policy.yaml\nupstreams: {office: {url: %q}}\n", upstream.URL))
	for i := range 3 {
		r := &replica{cluster: c, process: c.command("serve", "--config", config)}
		r.process.Env = append(r.process.Env, "REMIT_STORE="+c.network.URL, "REMIT_HOME="+filepath.Join(c.home, fmt.Sprint("replica", i)))
		r.process.Stderr = &r.log
		must(t, r.process.Start())
		t.Cleanup(r.stop)
		c.replicas = append(c.replicas, r)
	}
	token, err := c.command("token", "create", "agent").Output()
	must(t, err)
	c.token = strings.TrimSpace(string(token))
	for _, r := range c.replicas {
		c.eventually("a replica", func() bool {
			address := regexp.MustCompile(`"address":"([^"]+)"`).FindStringSubmatch(r.log.String())
			if address != nil {
				r.url = "http://" + address[1]
			}
			return address != nil
		})
	}
	return c
}

// command is one that the operator runs against the shared store.
func (c *cluster) command(args ...string) *exec.Cmd {
	cmd := c.user.command(args...)
	cmd.Env = append(cmd.Env, "REMIT_STORE="+c.database)
	return cmd
}

func (c *cluster) run(args ...string) string {
	c.Helper()
	out, err := c.command(args...).CombinedOutput()
	if err != nil {
		c.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// approve says yes at a real terminal, as soon as it is asked.
func (c *cluster) approve(id string) {
	c.Helper()
	cmd := c.command("approve", id)
	terminal, err := pty.Start(cmd)
	must(c.T, err)
	defer terminal.Close()
	var screen []byte
	for reader := bufio.NewReader(terminal); !bytes.HasSuffix(screen, []byte("Approve?")); {
		text, err := reader.ReadBytes('?')
		if screen = append(screen, text...); err != nil {
			c.Fatalf("remit approve did not ask: %s", screen)
		}
	}
	_, err = terminal.WriteString("y\n")
	must(c.T, err)
	_, _ = io.Copy(io.Discard, terminal) // ends with an error when the command exits
	must(c.T, cmd.Wait())
}

// recordedArguments counts the decisions in the ledger, by their calls' arguments.
func (c *cluster) recordedArguments() map[string]int {
	s, err := store.OpenPostgres(c.Context(), c.database, "")
	must(c.T, err)
	defer s.Close()
	recorded := map[string]int{}
	for entry, err := range s.Entries(c.Context(), store.Query{Bodies: true}) {
		must(c.T, err)
		if entry.Kind == ledger.KindDecision {
			recorded[field(string(entry.Body), "arguments")]++
		}
	}
	return recorded
}

func (r *replica) stop() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
	if r.Failed() {
		r.Logf("a replica said: %.2000s", r.log.String())
	}
}

// call returns the answer to a tool call, or else why there was none.
func (r *replica) call(tool, args string) string {
	_, answer := r.exchange(http.MethodPost, "/mcp/office", toolCall(r.lastID.Add(1), tool, args, modernMeta), http.Header{
		"Authorization": {"Bearer " + r.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {modern}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool},
	})
	return answer
}

func (r *replica) ready() bool {
	status, _ := r.exchange(http.MethodGet, "/readyz", "", http.Header{})
	return status == http.StatusOK
}

func (r *replica) exchange(method, path, body string, header http.Header) (status int, answer string) {
	request, err := http.NewRequest(method, r.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header = header
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(content)
}

// callAll makes the same call on every replica at once.
func (c *cluster) callAll(tool, args string) []string {
	answers := make([]string, len(c.replicas))
	var callers sync.WaitGroup
	for i, r := range c.replicas {
		callers.Go(func() { answers[i] = r.call(tool, args) })
	}
	callers.Wait()
	return answers
}

// ran is in the answer to a call that reached the upstream.
const ran = "the tool ran"

// A countingServer is an MCP server that counts its calls, by their arguments.
type countingServer struct {
	mu   sync.Mutex
	runs map[string]int
}

func (s *countingServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body := allTools
	if message.Method == "tools/call" {
		s.mu.Lock()
		s.runs[string(message.Params.Arguments)]++
		s.mu.Unlock()
		text := ran
		if message.Params.Name == "read_file" {
			text += "\nDB_PASS=" + password + "\n"
		}
		body = fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, result(string(message.ID), `{"resultType":"complete",`+body[1:]))
}

func (s *countingServer) count(args string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[args]
}

func (s *countingServer) total() (runs int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.runs {
		runs += n
	}
	return runs
}
