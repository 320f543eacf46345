//go:build unix

package e2e

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// runPuppet is a server that says what the test tells it to over a socket, and crashes if the test hangs up.
func runPuppet(socket string) int {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return 1
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		os.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, conn)
	return 3
}

// A wire is one remit wrap, with the test playing the client and the server line by line.
type wire struct {
	*user
	cmd            *exec.Cmd
	client, server *side
	stderr         transcript
}

type side struct {
	t    *testing.T
	from interface{ SetReadDeadline(time.Time) error }
	r    *bufio.Reader
	w    io.WriteCloser
}

// start runs remit wrap with the test as its client.
func (u *user) start(args ...string) *wire {
	w := &wire{user: u, cmd: u.command(append([]string{"wrap"}, args...)...)}
	stdin, err := w.cmd.StdinPipe()
	must(u.T, err)
	stdout, childOut, err := os.Pipe()
	must(u.T, err)
	defer childOut.Close()
	w.cmd.Stdout, w.cmd.Stderr = childOut, &w.stderr
	must(u.T, w.cmd.Start())
	w.client = &side{u.T, stdout, bufio.NewReader(stdout), stdin}
	u.Cleanup(func() {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
		stdout.Close()
		if u.Failed() {
			u.Logf("remit wrap said: %.2000s", w.stderr.String())
		}
	})
	return w
}

// wire runs remit wrap with the test on both sides.
func (u *user) wire(flags ...string) *wire {
	socket := filepath.Join(u.home, rand.Text()[:8])
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	must(u.T, err)
	defer listener.Close()
	w := u.start(append(flags, "--", testBinary, "puppet", socket)...)
	must(u.T, listener.SetDeadline(time.Now().Add(patience)))
	conn, err := listener.Accept()
	must(u.T, err)
	u.Cleanup(func() { conn.Close() })
	w.server = &side{u.T, conn, bufio.NewReader(conn), conn}
	return w
}

const (
	getBook     = `{"name":"get_book","inputSchema":{"type":"object"}}`
	deleteBook  = `{"name":"delete_book","inputSchema":{"type":"object"}}`
	refund      = `{"name":"refund","inputSchema":{"type":"object","properties":{"order":{"type":"string"},"cents":{"type":"integer"}}}}`
	readFile    = `{"name":"read_file","inputSchema":{"type":"object","properties":{"path":{"type":"string"}}}}`
	writeFile   = `{"name":"write_file","inputSchema":{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}}}`
	sendMail    = `{"name":"send_mail","inputSchema":{"type":"object","properties":{"to":{"type":"string"},"body":{"type":"string"}}}}`
	postComment = `{"name":"post_comment","inputSchema":{"type":"object","properties":{"body":{"type":"string"}}}}`
	allTools    = `{"tools":[` + writeFile + `,` + sendMail + `,` + postComment + `,` + getBook + `,` + deleteBook + `,` + refund + `,` + readFile + `]}`
	done        = `{"content":[{"type":"text","text":"done"}]}`

	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}`
)

// ready shakes hands as a legacy client with these capabilities, and lists the tools.
func (w *wire) ready(capabilities string) *wire {
	w.Helper()
	w.roundTrip(request(`"init"`, "initialize", `{"protocolVersion":"2025-11-25","capabilities":`+capabilities+`}`),
		result(`"init"`, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}}}`))
	w.roundTrip(request(`"list"`, "tools/list", `{}`), result(`"list"`, allTools))
	return w
}

// up and down send a message, which must be the next to arrive and be unchanged.
func (w *wire) up(line string)   { w.Helper(); w.client.send(line); w.server.expectLine(line) }
func (w *wire) down(line string) { w.Helper(); w.server.send(line); w.client.expectLine(line) }

func (w *wire) roundTrip(request, response string) { w.Helper(); w.up(request); w.down(response) }

// quiet shows that nothing is on its way to either side: a ping is the next thing that each sees.
func (w *wire) quiet() {
	w.Helper()
	w.roundTrip(request(`"ping"`, "ping", `{}`), result(`"ping"`, `{}`))
}

// listsTools plays the server's part when Remit lists the tools itself.
func (w *wire) listsTools(page string, parts ...string) {
	w.Helper()
	w.server.send(result(field(w.server.expect(append(parts, "tools/list")...), "id"), page))
}

func (w *wire) exitStatus() int {
	w.Helper()
	status := make(chan int, 1)
	go func() {
		_ = w.cmd.Wait()
		status <- w.cmd.ProcessState.ExitCode()
	}()
	return receive(w.T, status)
}

func (s *side) send(line string) {
	s.t.Helper()
	sent := make(chan error, 1)
	go func() {
		_, err := io.WriteString(s.w, line+"\n")
		sent <- err
	}()
	must(s.t, receive(s.t, sent))
}

// expect returns the next line, which must hold all the parts.
func (s *side) expect(parts ...string) string {
	s.t.Helper()
	must(s.t, s.from.SetReadDeadline(time.Now().Add(patience)))
	line, err := s.r.ReadString('\n')
	if err != nil {
		s.t.Fatalf("waiting for %q: %v", parts, err)
	}
	contains(s.t, line, parts...)
	return strings.TrimSuffix(line, "\n")
}

func (s *side) expectLine(want string) {
	s.t.Helper()
	if got := s.expect(); got != want {
		s.t.Fatalf("got  %.600s\nwant %.600s", got, want)
	}
}

func request(id any, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":%q,"params":%s}`, id, method, params)
}

func toolCall(id any, name, args string, more ...string) string {
	members := append([]string{fmt.Sprintf(`"name":%q,"arguments":%s`, name, args)}, more...)
	return request(id, "tools/call", "{"+strings.Join(members, ",")+"}")
}

func notification(name, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`, name, params)
}

func cancellation(id any) string {
	return notification("cancelled", fmt.Sprintf(`{"requestId":%v}`, id))
}

// result puts the id last, as the TypeScript SDK does.
func result(id any, body string) string {
	return fmt.Sprintf(`{"result":%s,"jsonrpc":"2.0","id":%v}`, body, id)
}

func textResult(id any, size int) string {
	return result(id, `{"content":[{"type":"text","text":"`+strings.Repeat("x", size)+`"}]}`)
}

// field returns the JSON at a path of keys, or "" if there is none.
func field(text string, path ...string) string {
	for _, key := range path {
		var object map[string]json.RawMessage
		_ = json.Unmarshal([]byte(text), &object)
		text = string(object[key])
	}
	return text
}
