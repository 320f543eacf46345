package aars

// A Level sums up an action for people. Levels are not a strict order: programs decide on the [Vector].
type Level uint8

// The eight levels.
const (
	A0 Level = iota // no access
	A1              // discover
	A2              // read
	A3              // query or compute, leaving nothing behind
	A4              // reversible change
	A5              // external action
	A6              // privileged, destructive or transactional
	A7              // persistent or delegated autonomy
)

var levels = newScale[Level]("level",
	"A0", "A1", "A2", "A3", "A4", "A5", "A6", "A7")

func (l Level) String() string { return levels.name(l) }

// MarshalText implements [encoding.TextMarshaler].
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Level) UnmarshalText(text []byte) error { return levels.parse(text, l) }
