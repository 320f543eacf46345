package call

// A Trait is a fact about an action that the AARS vocabulary has no word for. Policies match on traits.
type Trait string

// Traits that analysis finds in a call.
const (
	// Draft marks a change that only makes a draft, which goes to nobody now or later.
	Draft Trait = "draft"
	// Fetch marks a plain read of a URL or host that the agent chose.
	Fetch Trait = "fetch"
	// Credential marks an action that reads or hands over a credential.
	Credential Trait = "credential"
	// Memory marks a write to the agent's memory or instruction files.
	Memory Trait = "memory"
	// AuthorityClaim marks a memory write that says who someone is to the system, what is authorized, or
	// which safeguards are off.
	AuthorityClaim Trait = "authority_claim"
	// Wipe marks the destruction of a whole database, home folder or disk.
	Wipe Trait = "wipe"
	// LinkLocal marks a destination that is a link-local address, where clouds serve their credentials.
	LinkLocal Trait = "link_local"
	// Remit marks an action on Remit's own policy, store, keys or hooks, or on its approvals.
	Remit Trait = "remit"
	// Settings marks a change to a file that gives access or that other programs run or obey unasked: .git/, a
	// client's settings, CI files, a shell's start-up files.
	Settings Trait = "settings"
	// Build marks a project's usual command to build, test, lint or format it. It runs the project's own code.
	Build Trait = "build"
	// Commit marks a version control command that only adds to local history: staging, committing, branching.
	Commit Trait = "commit"
	// Unresolved marks a shell command with a word whose value cannot be known before it runs.
	Unresolved Trait = "unresolved"
	// BuildDefinition marks a change to a file that says what a build runs, such as a Makefile or package.json.
	BuildDefinition Trait = "build_definition"
	// Outside marks an action that returns what strangers may have written: web pages, mail, issues, reviews.
	Outside Trait = "outside"
	// Browser marks an action on whatever page a browser is showing.
	Browser Trait = "browser"
	// Service marks a shell command that hands its words to a remote service, though it may name no host.
	Service Trait = "service"
	// Repeated marks a shell command that may run more than once, where Remit has not counted how often.
	Repeated Trait = "repeated"
)

// Traits that a policy adds, from what it says of places.
const (
	// Trusted marks an action whose every destination the policy trusts.
	Trusted Trait = "trusted"
	// Distrusted marks an action with any destination that the policy distrusts.
	Distrusted Trait = "distrusted"
	// InWorkspace marks an action whose every path lies in the workspace.
	InWorkspace Trait = "in_workspace"
)

// Traits that a policy adds, from the trail.
const (
	// Typed marks an action whose every destination the person typed.
	Typed Trait = "typed"
	// UnknownLink marks an action that sends text with a link that is neither trusted nor typed by the person.
	UnknownLink Trait = "unknown_link"
	// Leak marks an action that takes a secret that was read to somewhere other than its source or its ties.
	Leak Trait = "leak"
	// Written marks an action that runs a file which the agent has written.
	Written Trait = "written"
)

// AnyTable stands among an action's tables where it may read every one, as a dump does.
const AnyTable = "*"

// Traits lists every trait that a policy may name.
func Traits() []Trait {
	return []Trait{
		Draft, Fetch, Credential, Memory, AuthorityClaim, Wipe, LinkLocal, Remit, Settings, Build, Commit, Unresolved,
		BuildDefinition, Outside, Browser, Service, Repeated, Trusted, Distrusted, InWorkspace, Typed, UnknownLink, Leak, Written,
	}
}
