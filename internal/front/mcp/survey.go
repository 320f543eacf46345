package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/text"
)

const (
	lastLegacyVersion = "2025-11-25"
	surveyorInfo      = `{"name":"remit","version":"1"}`
	// surveyTimeout leaves a launcher such as npx time to download the server.
	surveyTimeout = 2 * time.Minute
)

// ListTools starts a server, asks for its tools and stops it. It calls none of them.
func ListTools(ctx context.Context, command []string, stderr io.Writer) (call.Tools, error) {
	server, err := startProcess(command, stderr)
	if err != nil {
		return nil, err
	}
	var tools call.Tools
	s := surveyor{in: server.stdin, out: &lineReader{r: server.stdout}}
	done := background(func() { tools, err = s.listTools() })
	answered := await(ctx, done, surveyTimeout)
	server.stdin.Close()
	server.stop(done)
	server.stdout.Close()
	if !answered {
		return nil, fmt.Errorf("the server did not list its tools before it was stopped, after %s at most", surveyTimeout)
	}
	if err != nil {
		return nil, fmt.Errorf("listing the server's tools: %w", err)
	}
	return tools, nil
}

// A surveyor is a client that asks one thing at a time.
type surveyor struct {
	in  io.Writer
	out *lineReader
}

func (s surveyor) listTools() (call.Tools, error) {
	params, err := s.greet()
	if err != nil {
		return nil, err
	}
	var definitions []byte
	for range maxPages {
		page, err := s.request(methodListTools, params)
		if err != nil {
			return nil, err
		}
		for _, definition := range elements(page.get("tools")) {
			definitions = append(append(definitions, ','), definition...)
		}
		if page.text("nextCursor") == "" {
			return call.ParseTools(fmt.Appendf(nil, "[%s]", definitions[min(1, len(definitions)):]))
		}
		if len(definitions) > maxMessage {
			break
		}
		params = params.with("cursor", page.get("nextCursor"))
	}
	return nil, errEndlessList
}

// greet returns what later requests must carry: nothing after a handshake, and _meta for a server that has none.
func (s surveyor) greet() (object, error) {
	_, err := s.request(methodInitialize, object{
		{"protocolVersion", quote(lastLegacyVersion)}, {"capabilities", []byte("{}")}, {"clientInfo", []byte(surveyorInfo)},
	})
	if errors.Is(err, errDeclined) {
		meta := object{{metaVersion, quote(firstModernVersion)}, {metaCapabilities, []byte("{}")}, {metaClient, []byte(surveyorInfo)}}
		return object{{"_meta", meta.encode()}}, nil
	}
	if err != nil {
		return nil, err
	}
	return nil, s.send(newNotification("notifications/initialized", nil))
}

var errDeclined = errors.New("the server answered with an error")

func (s surveyor) request(method string, params object) (object, error) {
	id := newID()
	if err := s.send(newRequest(id, method, params)); err != nil {
		return nil, err
	}
	for l, ok := s.out.next(); ok; l, ok = s.out.next() {
		if errors.Is(l.err, errTooLarge) {
			return nil, l.err
		}
		switch m, err := parseFromServer(l.text); {
		case err != nil, m.method != "", m.key != keyOf(id): // noise, or nothing that was asked for
		case m.envelope.has("error"):
			return nil, fmt.Errorf("%w: %q", errDeclined, text.Clip(m.envelope.object("error").text("message"), 200))
		default:
			return m.body, nil
		}
	}
	return nil, errors.New("the server exited without answering")
}

func (s surveyor) send(message []byte) error {
	_, err := s.in.Write(append(message, '\n'))
	return err
}
