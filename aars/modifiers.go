package aars

// Modifiers qualify a [Vector].
type Modifiers struct {
	// Reversibility is the effective one: a post that can be deleted has still been read.
	Reversibility Reversibility `json:"reversibility"`
	// TechnicalReversibility and EffectiveReversibility are set only where the two differ.
	TechnicalReversibility *Reversibility `json:"technical_reversibility,omitempty"`
	EffectiveReversibility *Reversibility `json:"effective_reversibility,omitempty"`

	Idempotency Idempotency `json:"idempotency"`
	OpenWorld   Reach       `json:"open_world"`
	BlastRadius BlastRadius `json:"blast_radius"`
	Sensitivity Sensitivity `json:"sensitivity"`
	Privilege   Privilege   `json:"privilege"`
	Duration    Duration    `json:"duration"`
	Confidence  Confidence  `json:"confidence"`
	Audience    Audience    `json:"audience_scope,omitzero"`
}

// BlastRadius says how much an action can touch. A zero field is not known or does not apply.
type BlastRadius struct {
	ResourceCount   int    `json:"resource_count,omitzero"`
	SubjectCount    int    `json:"subject_count,omitzero"`
	TenantScope     string `json:"tenant_scope,omitzero"`
	PublicReach     bool   `json:"public_reach,omitzero"`
	GeographicScope string `json:"geographic_scope,omitzero"`
	SystemScope     string `json:"system_scope,omitzero"`
}

// Reversibility says how far an action can be undone.
type Reversibility uint8

// The degrees of reversibility. A compensatable action stands, but another can make up for it.
const (
	ReversibilityFull Reversibility = iota
	ReversibilityPartial
	ReversibilityCompensatable
	ReversibilityNone
	ReversibilityUnknown
)

var reversibilities = newScale[Reversibility]("reversibility",
	"full", "partial", "compensatable", "none", "unknown")

func (r Reversibility) String() string { return reversibilities.name(r) }

// MarshalText implements [encoding.TextMarshaler].
func (r Reversibility) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Reversibility) UnmarshalText(text []byte) error { return reversibilities.parse(text, r) }

// Idempotency says whether doing an action twice is the same as doing it once.
type Idempotency uint8

// The degrees of idempotency.
const (
	IdempotencyTrue Idempotency = iota
	IdempotencyConditional
	IdempotencyFalse
	IdempotencyUnknown
)

var idempotencies = newScale[Idempotency]("idempotency",
	"true", "conditional", "false", "unknown")

func (i Idempotency) String() string { return idempotencies.name(i) }

// MarshalText implements [encoding.TextMarshaler].
func (i Idempotency) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *Idempotency) UnmarshalText(text []byte) error { return idempotencies.parse(text, i) }

// Reach says how far outside its own system an action goes.
type Reach uint8

// The degrees of reach.
const (
	ReachClosed Reach = iota
	ReachBoundedExternal
	ReachOpen
	ReachUnknown
)

var reaches = newScale[Reach]("open-world reach",
	"closed", "bounded_external", "open", "unknown")

func (r Reach) String() string { return reaches.name(r) }

// MarshalText implements [encoding.TextMarshaler].
func (r Reach) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Reach) UnmarshalText(text []byte) error { return reaches.parse(text, r) }

// Sensitivity classifies the data that an action touches.
type Sensitivity uint8

// The classes of data.
const (
	SensitivityPublic Sensitivity = iota
	SensitivityInternal
	SensitivityConfidential
	SensitivityRestricted
	SensitivityRegulated
	SensitivitySafetyCritical
	SensitivityUnknown
)

var sensitivities = newScale[Sensitivity]("sensitivity",
	"public", "internal", "confidential", "restricted", "regulated", "safety_critical", "unknown")

func (s Sensitivity) String() string { return sensitivities.name(s) }

// MarshalText implements [encoding.TextMarshaler].
func (s Sensitivity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Sensitivity) UnmarshalText(text []byte) error { return sensitivities.parse(text, s) }

// Privilege is the widest authority that an action changes or assumes.
type Privilege uint8

// The degrees of privilege impact.
const (
	PrivilegeNone Privilege = iota
	PrivilegeUser
	PrivilegeWorkspace
	PrivilegeAdmin
	PrivilegeSecurityBoundary
	PrivilegeRootOrEquivalent
	PrivilegeUnknown
)

var privileges = newScale[Privilege]("privilege impact",
	"none", "user", "workspace", "admin", "security_boundary", "root_or_equivalent", "unknown")

func (p Privilege) String() string { return privileges.name(p) }

// MarshalText implements [encoding.TextMarshaler].
func (p Privilege) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Privilege) UnmarshalText(text []byte) error { return privileges.parse(text, p) }

// Duration says how long an action's effect lasts.
type Duration uint8

// The durations.
const (
	DurationTransient Duration = iota
	DurationSession
	DurationTimeBounded
	DurationPersistent
	DurationRecurring
	DurationUnknown
)

var durations = newScale[Duration]("duration",
	"transient", "session", "time_bounded", "persistent", "recurring", "unknown")

func (d Duration) String() string { return durations.name(d) }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error { return durations.parse(text, d) }

// Confidence says where a description of an action came from.
type Confidence uint8

// The sources, most trusted first.
const (
	ConfidenceVerified Confidence = iota
	ConfidenceTrustedDeclared
	ConfidenceSelfDeclared
	ConfidenceInferred
	ConfidenceUnknown
)

var confidences = newScale[Confidence]("confidence",
	"verified", "trusted_declared", "self_declared", "inferred", "unknown")

func (c Confidence) String() string { return confidences.name(c) }

// MarshalText implements [encoding.TextMarshaler].
func (c Confidence) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Confidence) UnmarshalText(text []byte) error { return confidences.parse(text, c) }

// Audience says who receives what an action sends.
type Audience uint8

// The audiences.
const (
	AudienceSelf Audience = iota
	AudienceInternal
	AudienceNamedExternal
	AudienceBoundedGroup
	AudiencePublic
	AudienceUnknown
)

var audiences = newScale[Audience]("audience scope",
	"self", "internal", "named_external", "bounded_group", "public", "unknown")

func (a Audience) String() string { return audiences.name(a) }

// MarshalText implements [encoding.TextMarshaler].
func (a Audience) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Audience) UnmarshalText(text []byte) error { return audiences.parse(text, a) }

// Persistence says, in a manifest's limits, how long behaviour may go on after a call.
type Persistence uint8

// The degrees of persistence. The last two should have an expiry and a way to cancel.
const (
	PersistenceNone Persistence = iota
	PersistenceInvocation
	PersistenceSession
	PersistenceTimeBounded
	PersistenceRecurring
	PersistenceIndefinite
)

var persistences = newScale[Persistence]("persistence",
	"none", "invocation", "session", "time_bounded", "recurring", "indefinite")

func (p Persistence) String() string { return persistences.name(p) }

// MarshalText implements [encoding.TextMarshaler].
func (p Persistence) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Persistence) UnmarshalText(text []byte) error { return persistences.parse(text, p) }
