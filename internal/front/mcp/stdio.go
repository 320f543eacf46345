package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/remit/remit/internal/text"
)

// How long each step of ending a session may take.
const (
	answerGrace  = 5 * time.Second         // for the next answer, after the client has closed its end
	startupGrace = 15 * time.Second        // the same, from a server that has yet to say anything
	exitGrace    = 1500 * time.Millisecond // for the server to exit when its input is closed
	signalGrace  = time.Second             // and when it is told to
	flushGrace   = 3 * time.Second         // for the client to read what is left
)

const (
	// maxBacklog is how much may queue for a side that is not reading before the other is made to wait.
	// It is above maxInFlight, so that requests are refused first.
	maxBacklog  = maxInFlight + maxMessage
	maxWarnings = 1 << 20
)

// ErrCutShort is wrapped by the error of a session that started, and then crashed or left calls unanswered.
var ErrCutShort = errors.New("the MCP session was cut short")

// Stdio is the client's end of a relay.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// Wrap starts a server and relays between it and a client, until either ends or ctx does. When it returns,
// the server and the processes that it started are gone, and every call has its outcome on record.
func Wrap(ctx context.Context, config Config, command []string, stdio Stdio) error {
	server, err := startProcess(command, stdio.Err)
	if err != nil {
		return err
	}
	r := &relay{server: server, client: newOutbox(stdio.Out), input: newOutbox(server.stdin), warnings: newOutbox(stdio.Err)}
	r.input.tryWrite = nonBlockingWriter(server.stdin)
	config.Caller.Dirs = commandDirs(command[1:], config.Caller.Dirs)
	r.session = newSession(ctx, config, outlets{toClient: r.client.post, toServer: r.input.post, warn: r.warn})

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go r.session.watchPolicy(ctx)
	r.outputEnded = background(r.readServer)
	r.run(ctx, background(func() { r.readClient(stdio.In) }))
	return r.end(ctx)
}

// A relay carries a session over the standard streams of this process and of a server's.
type relay struct {
	session                 *session
	server                  *process
	client, input, warnings *outbox // input is the server's
	outputEnded             <-chan struct{}
}

func (r *relay) readClient(in io.Reader) {
	lines := &lineReader{r: in}
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		if l.err != nil {
			r.session.unreadableFromClient(l.outline, codeInvalid, l.err)
		} else {
			r.session.fromClient(l.text)
		}
		r.input.awaitRoom(maxBacklog)
		r.client.awaitRoom(maxBacklog)
	}
	r.session.clientLeft()
}

func (r *relay) readServer() {
	lines := &lineReader{r: r.server.stdout}
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		var message []byte
		if l.err != nil {
			message = r.session.unreadableFromServer(l.outline, l.text, l.err)
		} else {
			message = r.session.fromServer(l.text)
		}
		if message != nil {
			r.client.send(message)
		}
		r.input.awaitRoom(maxBacklog)
	}
}

// warn drops what nobody is reading: many clients never look at a server's standard error.
func (r *relay) warn(warning string) {
	if r.warnings.backlog() < maxWarnings {
		r.warnings.post([]byte("remit: " + warning))
	}
}

// run returns when there is nothing more to relay. After the client has closed its end, that is when its
// requests have been answered or the answers have stopped coming.
func (r *relay) run(ctx context.Context, inputEnded <-chan struct{}) {
	var settled <-chan struct{}
	var timeout <-chan time.Time
	for {
		select {
		case <-inputEnded:
			inputEnded, settled = nil, r.session.settled
		case <-settled:
		case <-timeout:
			return
		case <-ctx.Done():
			return
		case <-r.client.broken:
			return
		case <-r.server.exited:
			return
		case <-r.outputEnded:
			return
		}
		switch owed, serverHasSpoken := r.session.owed(); {
		case !owed:
			return
		case serverHasSpoken:
			timeout = time.After(answerGrace)
		default:
			timeout = time.After(startupGrace)
		}
	}
}

// end stops the server, politely at first, and answers whatever it did not.
func (r *relay) end(ctx context.Context) error {
	r.session.stopCalls()
	go func() {
		r.input.flush()
		r.server.stdin.Close()
	}()
	exited := await(ctx, r.server.exited, exitGrace)
	r.server.stop(r.outputEnded)
	await(ctx, r.outputEnded, flushGrace)

	why := "the server was stopped"
	if exited {
		why = fmt.Sprintf("the server ended (%s)", r.server.cmd.ProcessState)
	}
	unanswered := r.session.close(why)
	delivered := await(context.WithoutCancel(ctx), background(r.client.flush), flushGrace)
	await(ctx, background(r.warnings.flush), signalGrace)
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // being told to stop is no failure
	case !delivered || unanswered > 0 && r.client.hasFailed():
		return fmt.Errorf("%w: the client stopped reading", ErrCutShort)
	case unanswered > 0:
		return fmt.Errorf("%w: %s with %s unanswered", ErrCutShort, why, text.Count(unanswered, "request"))
	case exited && !r.server.cmd.ProcessState.Success():
		return fmt.Errorf("%w: %s", ErrCutShort, why)
	}
	return nil
}

// background runs f, and closes the channel when it returns.
func background(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

// await reports whether done was closed before the limit passed or ctx ended.
func await(ctx context.Context, done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
	case <-time.After(limit):
	}
	return false
}
