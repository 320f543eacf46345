package pgtest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A Fault is what a relay does wrong.
type Fault int

// The faults. Those that name a marker strike once, at the next request that holds it.
const (
	None        Fault = iota
	Down              // connections are closed, and new ones too
	Silent            // connections stay open, and carry nothing ever again
	LoseRequest       // the connection is closed before the request arrives
	LoseAnswer        // the connection is closed after the request has been carried out
	Stall             // the request arrives but for its end, and its connection stays open and silent
)

// readyAndIdle is the message with which PostgreSQL says that a transaction has ended.
const readyAndIdle = "Z\x00\x00\x00\x05I"

// A Relay stands between a process and its database, as the network does.
type Relay struct {
	// URL leads to the database through the relay.
	URL string

	mu     sync.Mutex
	fault  Fault
	marker []byte
	open   []net.Conn
}

// NewRelay listens on a loopback port until the test ends.
func NewRelay(t testing.TB, database string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := parse(t, database)
	target := address.Host
	address.Host = listener.Addr().String()
	r := &Relay{URL: address.String()}
	context.AfterFunc(t.Context(), func() {
		listener.Close()
		r.Set(Down, "")
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client, target)
		}
	}()
	return r
}

// Set changes what the relay does.
func (r *Relay) Set(fault Fault, marker string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault, r.marker = fault, []byte(marker)
	if fault == Down {
		for _, conn := range r.open {
			conn.Close()
		}
		r.open = nil
	}
}

// faultFor returns what is to happen to a request.
func (r *Relay) faultFor(request []byte) Fault {
	r.mu.Lock()
	defer r.mu.Unlock()
	fault := r.fault
	if len(r.marker) == 0 {
		return fault
	} else if !bytes.Contains(request, r.marker) {
		return None
	}
	r.fault, r.marker = None, nil
	return fault
}

func (r *Relay) serve(client net.Conn, target string) {
	server, err := net.Dial("tcp", target)
	if err != nil {
		client.Close()
		return
	}
	r.mu.Lock()
	r.open = append(r.open, client, server)
	r.mu.Unlock()
	var losing atomic.Bool
	go func() {
		pump(server, func(answer []byte) bool {
			if losing.Load() {
				return !bytes.HasSuffix(answer, []byte(readyAndIdle))
			}
			return send(client, answer)
		})
		client.Close()
		server.Close()
	}()

	fault := None
	pump(client, func(request []byte) bool {
		switch fault = r.faultFor(request); fault {
		case None:
			return send(server, request)
		case LoseAnswer:
			losing.Store(true)
			return send(server, request)
		case Stall:
			send(server, request[:len(request)/2])
		}
		return false
	})
	if fault == None || fault == Down || fault == LoseRequest {
		server.Close()
	}
}

// pump hands over what it reads, until that fails or is declined.
func pump(from net.Conn, take func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		if n, err := from.Read(buffer); err != nil || !take(buffer[:n]) {
			return
		}
	}
}

func send(to net.Conn, data []byte) bool {
	_, err := to.Write(data)
	return err == nil
}
