package aars

// A Verb names the kind of an action. The right to do a thing does not include the right to delegate it.
type Verb uint8

// The verbs.
const (
	UnknownVerb Verb = iota // not in the draft's list: an action that is not understood
	Discover
	Read
	Query
	Compute
	Create
	Update
	Append
	Delete
	Execute
	Communicate
	Publish
	Transact
	ChangePrivilege
	IssueCredential
	RevokeCredential
	Delegate
	Schedule
	Subscribe
	Monitor
	Cancel
	Terminate
)

var verbs = newScale[Verb]("action",
	"unknown", "discover", "read", "query", "compute", "create", "update", "append", "delete", "execute", "communicate", "publish", "transact", "change_privilege", "issue_credential", "revoke_credential", "delegate", "schedule", "subscribe", "monitor", "cancel", "terminate")

func (v Verb) String() string { return verbs.name(v) }

// MarshalText implements [encoding.TextMarshaler].
func (v Verb) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Verb) UnmarshalText(text []byte) error { return verbs.parse(text, v) }

// Verbs lists the draft's verbs, in its order.
func Verbs() []Verb {
	all := make([]Verb, 0, Terminate)
	for v := Discover; v <= Terminate; v++ {
		all = append(all, v)
	}
	return all
}

// Observes reports whether v only looks or calculates: discover, read, query or compute.
func (v Verb) Observes() bool { return Discover <= v && v <= Compute }
