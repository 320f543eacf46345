package serve

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/remit/remit/internal/front"
	"github.com/remit/remit/internal/secret"
)

// An expander fills in ${NAME} from the environment, and remembers the first failure.
type expander struct{ err error }

// expand also returns the values that it put in. A dollar sign in any other form stays as it is.
func (e *expander) expand(s string) (expanded string, values map[string]string) {
	values = map[string]string{}
	return regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`).ReplaceAllStringFunc(s, func(reference string) string {
		name := reference[2 : len(reference)-1]
		if values[name] = strings.TrimSpace(os.Getenv(name)); values[name] == "" {
			e.err = cmp.Or(e.err, fmt.Errorf("the environment variable %s is not set", name))
		}
		return values[name]
	}), values
}

// open fills in an upstream's credentials, and has them scrubbed from whatever it sends back.
func (u *Upstream) open(name string) (*front.Upstream, error) {
	up := &front.Upstream{Name: name, Timeout: cmp.Or(u.Timeout, defaultTimeout), Headers: http.Header{}}
	var e expander
	// A variable in a header is a credential. Elsewhere it may be a folder or a host, so its name or shape must say so.
	fill := func(key, template string, inHeader bool) string {
		value, variables := e.expand(template)
		for variable, part := range variables {
			if inHeader || secret.SecretKey(variable) {
				up.Guard(part)
			}
		}
		if secret.SecretKey(key) {
			up.Guard(value[strings.LastIndexByte(value, ' ')+1:]) // without a scheme such as Bearer
		}
		for _, found := range secret.Harvest(value, false) {
			up.Guard(found.Value)
		}
		return value
	}

	for key, template := range u.Headers {
		value := fill(key, template, true)
		if !httpguts.ValidHeaderFieldName(key) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %q has a character that HTTP does not allow", key)
		}
		up.Headers.Set(key, value)
	}
	for _, word := range u.Command {
		up.Command = append(up.Command, fill("", word, false))
	}
	up.Env = inheritedEnvironment()
	for key, template := range u.Env {
		up.Env = append(up.Env, key+"="+fill(key, template, false))
	}
	if u.URL == "" {
		return up, e.err
	}
	var err error
	up.URL, err = parseWebURL(fill("", u.URL, false))
	up.Client = front.NewClient(up.Timeout)
	return up, cmp.Or(e.err, err)
}

// inheritedEnvironment is what a server needs to start. The rest of Remit's own holds other upstreams' credentials
// and the address of the store.
func inheritedEnvironment() (environment []string) {
	for name := range strings.FieldsSeq("PATH HOME USER LOGNAME SHELL LANG LC_ALL TZ TMPDIR " +
		"APPDATA LOCALAPPDATA USERPROFILE SYSTEMROOT SYSTEMDRIVE PROGRAMFILES PATHEXT COMSPEC TEMP TMP") {
		if value, ok := os.LookupEnv(name); ok {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}
