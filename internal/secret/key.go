package secret

import "strings"

// maxKey is the length of the longest name that is read as a key.
const maxKey = 96

// A meaning is what a key's name says of its value.
type meaning struct {
	kind string // empty if the value is no secret
	// vague is set for names such as "token" and "auth", which also have
	// harmless uses, so that a plain word under them is no secret.
	vague bool
}

const (
	kindPassword      = "password"
	kindSecret        = "secret"
	kindToken         = "token"
	kindBearer        = "bearer token"
	kindAPIKey        = "API key"
	kindPrivateKey    = "private key"
	kindCredential    = "credential"
	kindAuthorization = "authorization header"
	kindCookie        = "cookie"
)

// SecretKey reports whether a field, variable or header with this name holds
// a secret. The last word decides: client_secret does, secret_name does not.
func SecretKey(name string) bool { //nolint:revive // Key alone would read as key material
	return meaningOf(name).kind != ""
}

func meaningOf(name string) meaning {
	if name == "" || strings.HasPrefix(name, Marker) {
		return meaning{}
	}
	var buffer [maxKey]byte
	rest, last := cutLastWord(name[max(0, len(name)-maxKey):])
	for isVariant(fold(&buffer, last)) {
		rest, last = cutLastWord(rest)
	}
	noun, qualifier := splitNoun(fold(&buffer, last))
	if noun == "" || len(qualifier) > 0 && endsOtherWords(noun) && !isAccount(qualifier) {
		return meaning{}
	}
	if len(qualifier) == 0 {
		_, last = cutLastWord(rest)
		qualifier = fold(&buffer, last)
	}
	if asksAbout(qualifier) {
		return meaning{}
	}
	switch noun {
	case "password", "passwd", "passphrase", "passcode":
		return meaning{kind: kindPassword}
	case "pass", "pwd", "pw":
		return shortPasswordMeaning(noun, qualifier)
	case "secret":
		return meaning{kind: kindSecret}
	case "token":
		return tokenMeaning(qualifier)
	case "key":
		return keyMeaning(qualifier)
	case "authorization":
		return meaning{kindAuthorization, true}
	case "cookie", "cookies":
		return meaning{kindCookie, true}
	}
	return meaning{kindCredential, true}
}

// cutLastWord splits a name in snake, kebab or camel case before its last
// word. Digits and punctuation are dropped.
func cutLastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !letter.has(name[end-1]) {
		end--
	}
	start := lower.skipBack(name, end, end)
	if start == end {
		start = upper.skipBack(name, end, end)
	} else if upper.has(at(name, start-1)) {
		start--
	}
	return name[:start], name[start:end]
}

// fold returns the start of s in lower case, without allocating.
func fold(buffer *[maxKey]byte, s string) []byte {
	folded := buffer[:copy(buffer[:], s)]
	for i, c := range folded {
		folded[i] = toLower(c)
	}
	return folded
}

var nouns = [...]string{
	"password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "secret", "token", "key",
	"authorization", "cookie", "cookies", "credential", "credentials", "auth",
}

// splitNoun finds the noun at the end of a word such as "pgpassword".
func splitNoun(word []byte) (noun string, qualifier []byte) {
	for _, noun := range &nouns {
		if n := len(word) - len(noun); n >= 0 && word[n] == noun[0] && string(word[n:]) == noun {
			return noun, word[:n]
		}
	}
	return "", nil
}

// endsOtherWords reports whether a noun is often the end of an unrelated word, as in bypass.
func endsOtherWords(noun string) bool {
	return noun == "pass" || noun == "pw" || noun == "pwd" || noun == "auth" || noun == "cookies"
}

// isAccount reports whether a qualifier says whose password it is, as in dbpass.
func isAccount(qualifier []byte) bool {
	switch string(qualifier) {
	case "db", "sql", "mysql", "pg", "redis", "root", "admin", "user", "login", "smtp", "mail", "ftp", "ssh", "ldap",
		"proxy", "store", "key", "auth", "basic", "wifi", "vpn", "require":
		return true
	}
	return false
}

// isVariant reports whether a last word only tells one copy of a value from
// another, as in API_KEY_PROD or SECRET_KEY_BASE.
func isVariant(word []byte) bool {
	switch string(word) {
	case "value", "plain", "plaintext", "raw", "hex", "b", "base", "v", "data", "string", "str", "old", "new",
		"confirm", "confirmation", "prod", "production", "live", "staging", "dev", "test":
		return true
	}
	return false
}

// asksAbout reports whether a qualifier makes a setting of a name, as in has_password.
func asksAbout(qualifier []byte) bool {
	switch string(qualifier) {
	case "has", "is", "no", "use", "show", "hide", "ask", "need", "needs", "requires", "allow", "enable", "disable",
		"include", "skip", "forgot", "invalid", "missing", "max", "min", "num", "per", "err":
		return true
	}
	return false
}

func shortPasswordMeaning(noun string, qualifier []byte) meaning {
	switch string(qualifier) {
	case "":
		return meaning{kindPassword, noun != "pwd"}
	case "by", "first", "second", "last", "next", "single", "multi", "one", "two", "render", "boarding", "low", "high",
		"band", "must", "should", "tests", "day":
		return meaning{}
	}
	return meaning{kind: kindPassword}
}

func tokenMeaning(qualifier []byte) meaning {
	switch string(qualifier) {
	case "page", "nextpage", "next", "prev", "previous", "paging", "pagination", "continuation", "continue", "cursor",
		"scroll", "resume", "sync", "delta", "change", "progress", "cancel", "cancellation", "idempotency", "request",
		"start", "starting", "end", "stop", "first", "last", "from", "to", "input", "output", "eos", "bos", "pad",
		"unk", "sep", "cls", "mask", "design", "color", "sell", "buy", "base", "quote", "public", "key":
		return meaning{}
	case "access", "refresh", "auth", "oauth", "api", "bearer", "secret", "private", "bot", "admin":
		return meaning{kind: kindToken}
	}
	return meaning{kindToken, !isVendor(qualifier)}
}

func keyMeaning(qualifier []byte) meaning {
	switch string(qualifier) {
	case "api", "xapi":
		return meaning{kind: kindAPIKey}
	case "secret", "encryption", "signing", "master", "remit":
		return meaning{kind: kindSecret}
	case "private", "priv", "ssh", "deploy":
		return meaning{kindPrivateKey, true}
	case "access", "auth", "account", "app", "application", "admin", "client", "license", "subscription", "service",
		"role", "hmac", "jwt", "aes", "shared", "preshared", "functions":
		return meaning{kindAPIKey, true}
	}
	if isVendor(qualifier) {
		return meaning{kindAPIKey, true}
	}
	return meaning{}
}

func isVendor(qualifier []byte) bool {
	switch string(qualifier) {
	case "github", "gh", "gitlab", "slack", "npm", "hf", "vault", "discord", "telegram", "openai", "anthropic",
		"gemini", "stripe", "sendgrid", "mailgun", "twilio", "supabase", "aws", "azure":
		return true
	}
	return false
}
