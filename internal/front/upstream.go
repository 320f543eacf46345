package front

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/call"
)

// An Upstream is a server behind the gate: one at a URL, or one that Remit starts.
type Upstream struct {
	Name string

	URL     *url.URL
	Headers http.Header // added to every request; their values are credentials
	Client  *http.Client

	Command []string
	Env     []string // the command's whole environment

	// Timeout is how long a call may wait for the upstream to start its answer.
	Timeout time.Duration

	secrets [][]byte // longest first
}

// NewClient returns a client for one upstream. It follows no redirect, which would take a call that was judged,
// and the upstream's credentials, to some other place. It uses no proxy.
func NewClient(timeout time.Duration) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                 refuseResend,
			DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			ForceAttemptHTTP2:     true,
			TLSHandshakeTimeout:   10 * time.Second,
			ResponseHeaderTimeout: timeout,
			MaxIdleConnsPerHost:   256,
			IdleConnTimeout:       4 * time.Second, // under Node's 5 s, so that no call is lost to a closing connection
		},
	}
}

// NewRequest starts a request to the upstream. Of the caller's headers it carries only those that trace a request,
// so the caller's token never goes upstream.
func (u *Upstream) NewRequest(ctx context.Context, method, target string, body []byte, callers http.Header) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, WithoutURL(err)
	}
	for _, name := range [...]string{"Traceparent", "Tracestate", "X-Request-Id", "B3", "X-B3-Traceid", "X-B3-Spanid", "X-B3-Sampled"} {
		if values := callers[name]; values != nil {
			request.Header[name] = values
		}
	}
	for name, values := range u.Headers {
		request.Header[name] = values
	}
	return request, nil
}

// WithoutURL returns an error of the client without the URL, which may hold a credential.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// NeverSent reports whether an error of the client means that the upstream cannot have seen the request.
func NeverSent(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// Guard adds to the credentials that Scrub removes. It is for setting up, before any request.
func (u *Upstream) Guard(credential string) {
	const shortest = 6 // a shorter value would match innocent text
	if len(credential) < shortest {
		return
	}
	quoted := call.CanonicalJSON(credential)
	escaped := string(quoted[1 : len(quoted)-1])
	for _, form := range []string{
		credential, escaped, strings.ReplaceAll(escaped, "/", `\/`), url.QueryEscape(credential),
		base64.RawStdEncoding.EncodeToString([]byte(credential)),
	} {
		u.secrets = append(u.secrets, []byte(form))
	}
	slices.SortFunc(u.secrets, func(a, b []byte) int { return cmp.Or(len(b)-len(a), bytes.Compare(a, b)) })
	u.secrets = slices.CompactFunc(u.secrets, bytes.Equal)
}

// Scrub overwrites the upstream's own credentials in what it has sent, before anyone sees or records that.
// The length is kept, so that binary framing survives.
func (u *Upstream) Scrub(data []byte) []byte {
	for _, secret := range u.secrets {
		if bytes.Contains(data, secret) {
			data = bytes.ReplaceAll(data, secret, bytes.Repeat([]byte("*"), len(secret)))
		}
	}
	return data
}
