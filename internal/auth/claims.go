package auth

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/remit/remit/aars"
)

const (
	// clockSkew is how far ahead the issuer's clock may be. An expiry gets no such grace.
	clockSkew  = time.Minute
	maxNameLen = 512
)

// claims are the payload of a JWT whose signature is good.
type claims struct {
	jwt.Claims
	byName object
}

type object = map[string]jsontext.Value

func parseClaims(payload []byte) (*claims, error) {
	var c claims
	if json.Unmarshal(payload, &c.Claims) != nil || json.Unmarshal(payload, &c.byName) != nil {
		return nil, InvalidError("the token's claims are malformed")
	}
	return &c, nil
}

// text returns a claim if it is a string.
func (c *claims) text(name string) (value string) {
	if json.Unmarshal(c.byName[name], &value) != nil {
		return ""
	}
	return value
}

func (c *claims) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.byName[name] != nil })
}

func (c *claims) client() string {
	return cmp.Or(c.text("client_id"), c.text("azp"), c.text("cid"), c.text("appid"))
}

// credential names the bearer's trail. It leaves out all that a refresh changes.
func (c *claims) credential() string {
	return fmt.Sprintf("%s%s?client=%s&issuer=%s", OAuthKind, url.PathEscape(c.Subject), url.QueryEscape(c.client()), c.Issuer)
}

func (c *claims) check(issuer string, resource Resource, now time.Time) error {
	switch {
	case c.Issuer != issuer:
		return invalidf("the token's issuer is not %s", issuer)
	case !slices.ContainsFunc(c.Audience, resource.isNamed):
		return invalidf("the token's audience is not %s", resource[0])
	case c.Expiry == nil:
		return InvalidError("the token has no expiry")
	case !now.Before(c.Expiry.Time()):
		return InvalidError("the token has expired")
	case c.NotBefore != nil && now.Add(clockSkew).Before(c.NotBefore.Time()):
		return InvalidError("the token is not valid yet")
	case c.Subject == "" || len(c.Subject) > maxNameLen || len(c.client()) > maxNameLen:
		return invalidf("the token needs a subject, and it and the client may have up to %d bytes each", maxNameLen)
	case c.hasAny("cnf"):
		return InvalidError("the token is bound to a key, and Remit takes only bearer tokens")
	}
	return nil
}

// checkKind refuses an ID token, or any other JWT that grants no access. Many servers do not mark their access tokens
// as RFC 9068 asks, so the claims must often tell. With forClient, it takes a sign of an access token to pass.
func (c *claims) checkKind(header string, forClient bool) error {
	header = strings.TrimPrefix(strings.ToLower(header), "application/")
	stated := strings.ToLower(cmp.Or(c.text("token_use"), c.text("typ")))
	switch {
	case header == "at+jwt":
		return nil
	case header != "" && header != "jwt":
	case stated == "access", stated == "bearer":
		return nil
	case stated != "", c.hasAny("nonce", "at_hash", "c_hash", "s_hash", "events"):
	case !forClient, c.hasAny("scope", "scp", "authorization_details"), c.client() != "" && !c.Audience.Contains(c.client()):
		return nil
	}
	return InvalidError("the token is not an access token; an ID token is not accepted")
}

func (c *claims) rights(groupsClaim string) (r Rights, err error) {
	if r.Groups, err = c.groups(groupsClaim); err != nil {
		return r, err
	}
	if details := c.byName["authorization_details"]; details != nil {
		if r.Details, err = aars.ParseAuthorizationDetails(details); err != nil {
			return r, invalidf("%.300s", err)
		}
	}
	return r, r.checkSize()
}

// groups fails where the groups cannot be read, since leaving one out could escape a rule against it.
func (c *claims) groups(claim string) ([]string, error) {
	if lookUp(c.byName, "_claim_names."+claim) != nil {
		return nil, invalidf("the token leaves out the claim %s, and says to fetch it", claim)
	}
	var list []string
	var one string
	switch value := lookUp(c.byName, claim); {
	case value == nil, json.Unmarshal(value, &list) == nil:
		return list, nil
	case json.Unmarshal(value, &one) == nil:
		return []string{one}, nil
	}
	return nil, invalidf("the claim %s is neither a string nor a list of them", claim)
}

// lookUp finds a member by its whole name, which may hold dots, or else by a dotted path.
func lookUp(members object, name string) jsontext.Value {
	first, rest, dotted := strings.Cut(name, ".")
	var inner object
	if members[name] != nil || !dotted || json.Unmarshal(members[first], &inner) != nil {
		return members[name]
	}
	return lookUp(inner, rest)
}
