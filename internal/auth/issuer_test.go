package auth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

type fields = map[string]any

// An oauthServer publishes one key at a time, to an Issuer whose clock the test moves.
type oauthServer struct {
	testing.TB
	*Issuer
	url   string
	clock time.Time

	mu       sync.Mutex
	key      jose.JSONWebKey
	metadata fields
	down     bool
	fetches  int
}

func newOAuthServer(t testing.TB, metadataPath string, config IssuerConfig) *oauthServer {
	o := &oauthServer{TB: t, clock: time.Now()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		defer o.mu.Unlock()
		switch {
		case o.down:
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == metadataPath:
			_ = json.NewEncoder(w).Encode(o.metadata)
		case r.URL.Path == "/keys":
			o.fetches++
			_ = json.NewEncoder(w).Encode(fields{"keys": []any{fields{"kty": "novel"}, o.key.Public()}})
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	o.url = server.URL + "/team"
	o.metadata, config.URL = fields{"issuer": o.url, "jwks_uri": server.URL + "/keys"}, o.url
	var err error
	o.Issuer, err = NewIssuer(config)
	must(t, err)
	o.now, o.key = func() time.Time { return o.clock }, newKey(t)
	return o
}

const (
	oauthPath = "/.well-known/oauth-authorization-server/team"
	oidcPath  = "/team/.well-known/openid-configuration"
)

func newKey(t testing.TB) jose.JSONWebKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return jose.JSONWebKey{Key: key, KeyID: rand.Text()}
}

func (o *oauthServer) locked(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

// sign makes a good token, but for the changes. A nil value removes a claim.
func (o *oauthServer) sign(key jose.JSONWebKey, kind jose.ContentType, changes fields) string {
	claims := fields{"iss": o.url, "sub": "agent", "client_id": "app", "aud": shop[0], "exp": o.clock.Add(24 * time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	payload, err := json.Marshal(claims)
	must(o, err)
	algorithm := jose.ES256
	if _, symmetric := key.Key.([]byte); symmetric {
		algorithm = jose.HS256
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, new(jose.SignerOptions).WithType(kind))
	must(o, err)
	signed, err := signer.Sign(payload)
	must(o, err)
	token, err := signed.CompactSerialize()
	must(o, err)
	return token
}

func (o *oauthServer) token(changes fields) string { return o.sign(o.key, "JWT", changes) }

func (o *oauthServer) check(token string) error {
	_, err := o.Authenticate(o.Context(), token, shop)
	return err
}

func TestAcceptedAndRefusedJWTs(t *testing.T) {
	o := newOAuthServer(t, oauthPath, IssuerConfig{Audience: "remit"})
	for _, changes := range []fields{
		nil, {"aud": []string{"other", shop[1] + "/"}}, {"aud": "remit"}, {"aud": "remit", "client_id": "remit", "scp": "all"},
		{"nbf": o.clock.Add(10 * time.Second).Unix()}, {"typ": "Bearer", "nonce": "n"},
	} {
		if err := o.check(o.token(changes)); err != nil {
			t.Errorf("%v: %v", changes, err)
		}
	}
	payload := strings.Split(o.token(nil), ".")[1]
	for token, want := range map[string]string{
		o.token(fields{"iss": o.url + "2"}):                                                  "issuer",
		o.token(fields{"aud": shop[1] + "/mcp/files"}):                                       "audience",
		o.token(fields{"aud": nil}):                                                          "audience",
		o.token(fields{"exp": o.clock.Unix()}):                                               "expired",
		o.token(fields{"exp": nil}):                                                          "no expiry",
		o.token(fields{"exp": "soon"}):                                                       "malformed",
		o.token(fields{"nbf": o.clock.Add(time.Hour).Unix()}):                                "not valid yet",
		o.token(fields{"sub": nil}):                                                          "subject",
		o.token(fields{"cnf": fields{"jkt": "a"}}):                                           "bound to a key",
		o.token(fields{"nonce": "n"}):                                                        "ID token",
		o.token(fields{"token_use": "id"}):                                                   "ID token",
		o.token(fields{"aud": "remit", "client_id": nil}):                                    "ID token",
		o.token(fields{"aud": "remit", "client_id": nil, "azp": "remit"}):                    "ID token",
		o.token(fields{"groups": 7}):                                                         "neither a string",
		o.token(fields{"groups": strings.Repeat("g", maxRightsSize)}):                        "over the limit",
		o.token(fields{"_claim_names": fields{"groups": "a"}}):                               "leaves out",
		o.token(fields{"authorization_details": "read"}):                                     "array",
		o.token(fields{"authorization_details": json.RawMessage("null")}):                    "array",
		o.sign(o.key, "logout+jwt", nil):                                                     "not an access token",
		o.sign(jose.JSONWebKey{Key: newKey(t).Key, KeyID: o.key.KeyID}, "at+jwt", nil):       "not signed",
		o.sign(jose.JSONWebKey{Key: make([]byte, 32)}, "at+jwt", nil):                        "asymmetric",
		base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + payload + ".": "asymmetric",
	} {
		if err := o.check(token); !isInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCallerOfAJWT(t *testing.T) {
	o := newOAuthServer(t, oidcPath, IssuerConfig{GroupsClaim: "realm.roles"})
	caller := func(changes fields) string {
		c, err := o.Authenticate(t.Context(), o.token(changes), shop)
		must(t, err)
		return strings.ReplaceAll(fmt.Sprintf("%s %s %v %v", c.Principal, c.Workspace, c.Groups, c.Authorization), o.url, "URL")
	}
	for want, changes := range map[string]fields{
		"oauth:agent oauth:agent?client=app&issuer=URL [] <nil>":        {"jti": "2", "aud": shop[1]},
		"oauth:agent oauth:agent?client=other&issuer=URL [a b] <nil>":   {"client_id": "other", "realm": fields{"roles": []string{"a", "b"}}},
		"oauth:token:ci oauth:token:ci?client=app&issuer=URL [a] <nil>": {"sub": "token:ci", "realm.roles": "a"},
		"oauth:a?b oauth:a%3Fb?client=app&issuer=URL [] &{[]}":          {"sub": "a?b", "authorization_details": []fields{{"type": "other"}}},
	} {
		if got := caller(changes); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestKeysRotateAndStrangersCauseFewFetches(t *testing.T) {
	o := newOAuthServer(t, oauthPath, IssuerConfig{})
	old := o.token(nil)
	must(t, o.check(old))
	o.locked(func() { o.key = newKey(t) })
	must(t, o.check(o.token(nil)))
	var strangers sync.WaitGroup
	for range 50 {
		strangers.Go(func() {
			if err := o.check(old); !isInvalid(err) {
				t.Errorf("under a withdrawn key: %v", err)
			}
		})
	}
	strangers.Wait()
	if o.fetches > fetchBurst {
		t.Errorf("the keys were fetched %d times", o.fetches)
	}
}

func TestKeysOutlastAnOutageForATime(t *testing.T) {
	o := newOAuthServer(t, oauthPath, IssuerConfig{})
	token := o.token(nil)
	must(t, o.check(token))
	o.locked(func() { o.down = true })
	o.clock = o.clock.Add(keysFresh)
	must(t, o.check(token))
	o.clock = o.clock.Add(keysUsable)
	if err := o.check(token); err == nil || isInvalid(err) {
		t.Errorf("with stale keys: %v", err)
	}
	o.locked(func() { o.down = false })
	must(t, o.check(token))
}

func TestMetadataMustBeTheIssuers(t *testing.T) {
	for key, want := range map[string]string{"issuer": "is for the issuer", "jwks_uri": "not an https URL"} {
		o := newOAuthServer(t, oidcPath, IssuerConfig{})
		o.locked(func() { o.metadata[key] = "elsewhere" })
		if err := o.check(o.token(nil)); isInvalid(err) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with another %s: %v", key, err)
		}
	}
}

func BenchmarkJWT(b *testing.B) {
	o := newOAuthServer(b, oauthPath, IssuerConfig{})
	token := o.token(nil)
	for b.Loop() {
		must(b, o.check(token))
	}
}
