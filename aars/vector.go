package aars

// A Vector grades the seven kinds of effect that an action can have.
type Vector struct {
	Read        Magnitude `json:"read"`
	Write       Magnitude `json:"write"`
	Execute     Magnitude `json:"execute"`
	External    Magnitude `json:"external"`
	Transaction Magnitude `json:"transaction"` // any value or obligation, such as a booking or a quota
	Delegation  Magnitude `json:"delegation"`  // new actors and credentials
	Persistence Magnitude `json:"persistence"` // behaviour that goes on after the call, not merely stored data
}

// ReadOnly reports whether the vector has no effect other than reading.
func (v Vector) ReadOnly() bool { return v == Vector{Read: v.Read} }

// A Magnitude is the size of one effect.
type Magnitude uint8

// The magnitudes.
const (
	None Magnitude = iota
	Bounded
	Significant
	High
	Unknown
)

// Known reports whether there is known to be an effect: m is neither None nor Unknown.
func (m Magnitude) Known() bool { return m != None && m != Unknown }

var magnitudes = newScale[Magnitude]("effect magnitude",
	"none", "bounded", "significant", "high", "unknown")

func (m Magnitude) String() string { return magnitudes.name(m) }

// MarshalText implements [encoding.TextMarshaler].
func (m Magnitude) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Magnitude) UnmarshalText(text []byte) error { return magnitudes.parse(text, m) }
