package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
	"github.com/remit/remit/internal/text"
)

// addChange adds the actions of a call that changes something other than files, or that is not understood.
func (b *builder) addChange(m *meaning) {
	// A draft that can be scheduled may be so already, and then to change it is to change what goes out.
	pending := m.verb == aars.Update && b.roles[roleSendTime]
	if m.drafts() && !pending && b.sendTime == "" && !b.sends && !b.recurs && len(b.urls)+len(b.outputs) == 0 && !isTrue(b.hints.Destructive) {
		b.addDraft(m)
		return
	}
	verb := b.refine(m)
	a := b.change(m, verb)
	b.reach(&a)
	if isTrue(b.hints.Destructive) && a.Effect.Write != aars.None && !b.selects() {
		a.Modifiers.Reversibility = aars.ReversibilityNone
	}
	hands := verb == aars.Communicate || verb == aars.Publish || is("uploading", m.word) || m.dropsOnPage()
	if !hands {
		b.guardPaths(&a, true)
	}
	b.add(a)
	if hands {
		b.addAttachments()
	} else if verb != aars.UnknownVerb && (!b.elsewhere || is("saving", m.word)) {
		b.addOutputs()
	}
	b.addConsequences(m, &a)
}

// addAttachments adds the reading of the files that a call hands over, and the writing of those that it names as output.
func (b *builder) addAttachments() {
	lead := len(b.actions) - 1
	for _, name := range b.mentions {
		b.guardMention(&b.actions[lead], name, false)
	}
	for _, place := range b.expand(b.subjects()) {
		read := b.scope.Search(place, nil)
		if read.Phrase = "includes" + strings.TrimPrefix(read.Phrase, "searches"); read.Has(call.Credential) {
			target.MarkCredential(&b.actions[lead], read.Evidence)
		}
		b.add(read)
	}
	for _, name := range b.outputs {
		b.guardMention(&b.actions[lead], name, true)
	}
}

// refine returns the verb that a name's object gives to a general one: creating a refund is a transaction.
func (b *builder) refine(m *meaning) aars.Verb {
	if m.confidence == aars.ConfidenceTrustedDeclared {
		return m.verb
	}
	head, direct := m.head(), m.direct()
	makes := m.verb == aars.Create || m.verb == aars.Append
	alters := makes || m.verb == aars.Update
	switch {
	case m.verb == aars.UnknownVerb:
	case m.drafts() && (b.sends || b.sendTime != ""):
		return aars.Communicate
	case is("credential", direct...) && makes:
		return aars.IssueCredential
	case is("credential", head) && m.verb == aars.Delete:
		return aars.RevokeCredential
	case (alters || m.verb == aars.Delete) && (is("credential", head) || is("privilege", direct...)),
		is("person", head) && m.verb != aars.Execute && (m.verb != aars.Communicate || m.word == "invite") && m.word != "update":
		return aars.ChangePrivilege
	case m.word == "transfer" && head != "" && len(b.amounts) == 0 && !is("money", head):
		return aars.ChangePrivilege // it gives the thing a new owner
	case m.verb != aars.Delete && m.verb != aars.Cancel && m.verb != aars.Terminate && b.movesMoney(m):
		return aars.Transact
	case alters && is("schedule", direct...):
		return aars.Schedule
	case (makes || m.verb == aars.Execute) && is("agent", head), m.word == "spawn" && head == "":
		return aars.Delegate
	case alters && is("subscription", head):
		return aars.Subscribe
	case alters && is("monitor", head):
		return aars.Monitor
	case (makes || m.word == "submit") && is("message", head), m.verb == aars.Execute && is("subscription", head):
		return aars.Communicate
	case makes && is("post", head), m.verb == aars.Communicate && is("post", head):
		return aars.Publish
	}
	return m.verb
}

func (b *builder) movesMoney(m *meaning) bool {
	return is("money", m.head()) && (m.verb != aars.Update || len(b.amounts)+len(b.recipients) > 0) ||
		len(b.amounts) > 0 && (len(b.currencies)+len(b.recipients) > 0 || b.amounts[0].unit != wholeUnits)
}

// change builds the action for what a call chiefly does.
func (b *builder) change(m *meaning, verb aars.Verb) call.Action {
	a := call.NewAction(verb)
	switch {
	case verb == aars.Communicate, verb == aars.Publish:
		b.describeSend(&a, m)
	case verb == aars.Transact:
		b.describePayment(&a, m)
	case m.dropsOnPage(), verb == aars.Execute && is("gesture", m.word) && !slices.Contains(m.words, "process"):
		a = b.gesture(m)
	case verb == aars.UnknownVerb:
		a.Phrase = "calls " + b.name + b.showDetails(rolePath, roleFolder, roleOutput, roleRecipient, roleAmount) + b.showURLs()
		if len(b.programs)+len(b.inner) == 0 { // else the sentence goes on to say what is known
			a.Phrase += ", whose effect is not known"
		}
		a.Evidence = cmp.Or(m.evidence, "nothing in the tool's definition shows what it does")
		a.Targets.Recipients = target.Distinct(slices.Clone(b.recipients))
	default:
		a.Phrase = b.phrase(m) + b.showDetails(rolePath, roleFolder, roleOutput, roleAmount) + b.showURLs()
	}
	if verb == aars.Create && (is("replacing", m.word) || m.word == "" || (b.elsewhere || b.remote) && len(b.paths) > 0) {
		a.Modifiers.Reversibility = aars.ReversibilityPartial
	}
	if verb == aars.ChangePrivilege && len(b.recipients)+len(b.addressees) > 0 {
		address(&a, m, b.facts)
	}
	b.markObject(&a, m)
	b.markEveryRecord(&a, m)
	return a
}

// markObject marks an action with what follows from the kind of thing that it changes.
func (b *builder) markObject(a *call.Action, m *meaning) {
	if a.Verb != aars.Delete && is("shared", m.head()) || is("uploading", m.word) {
		a.Effect.External = max(a.Effect.External, aars.Bounded)
		a.Modifiers.OpenWorld = max(a.Modifiers.OpenWorld, aars.ReachBoundedExternal)
	}
	if is("memory", m.words...) || is("memory", b.description.opening...) && (m.verb == aars.Create || m.verb == aars.Append || m.verb == aars.Update) {
		a.Add(call.Memory)
		if len(b.contents) > 0 && a.Verb != aars.Delete {
			a.Phrase += ", so that the agent remembers " + quote(b.contents[0], 100)
		}
	}
	if (m.verb == aars.Delete || is("wiping", m.word)) && is("whole", m.word, m.head()) {
		target.MarkWipe(a, "the tool destroys a whole database or disk")
	} else if m.verb == aars.Delete && slices.Contains(m.object, "all") {
		a.Effect.Write = aars.High
	}
}

// gesture is the action that works a page or a screen, where one click can do anything that a person could.
func (b *builder) gesture(m *meaning) call.Action {
	a, place := newGesture(), " on a page or screen"
	if b.browser && !ListsPages(b.name) {
		place = onPage
	}
	a.Phrase = strings.TrimSuffix(conjugate(m.word)+" "+spaced(strings.Join(m.words[slices.Index(m.words, m.word)+1:], " ")), " ") +
		place + b.showDetails()
	return a
}

func (m *meaning) dropsOnPage() bool { return m.verb == aars.Execute && m.word == "drop" }

func newGesture() call.Action {
	a := call.NewAction(aars.Execute)
	a.Effect.Execute, a.Effect.External, a.Modifiers.OpenWorld = aars.Bounded, aars.Bounded, aars.ReachOpen
	return a
}

func (b *builder) describeSend(a *call.Action, m *meaning) {
	whom := address(a, m, b.facts)
	if whom == "" && len(b.urls) > 0 && b.urls[0] != anyURL {
		a.Phrase = "sends " + b.showSize() + " to " + target.ShowURLs(b.urls)
		return
	}
	switch {
	case whom == "":
		a.Phrase = b.phrase(m) + b.showDetails() + b.showURLs()
		return
	case m.word == "", m.drafts(), is("sending", m.word) && (len(m.object) == 0 || is("draftable", m.head())):
		a.Phrase = "sends a message to " + whom
	default:
		direct := meaning{verb: m.verb, word: m.word, prefix: m.prefix, object: m.direct()}
		a.Phrase = b.phrase(&direct) + " to " + whom
	}
	a.Phrase += b.showReason() + b.showURLs()
}

func (b *builder) describePayment(a *call.Action, m *meaning) {
	var whom string
	if len(b.recipients)+len(b.addressees) > 0 {
		whom = " to " + address(a, m, b.facts)
	}
	total := b.total()
	var sum string
	switch a.Targets.Amount = total; {
	case total != nil:
		sum = strings.TrimSpace(string(total.Value) + " " + text.Clip(total.Currency, 10))
	case len(b.amounts) > 0:
		sum, a.Effect.Transaction = b.showAmounts(), aars.Unknown
	default:
		a.Phrase = b.phrase(m) + whom + b.showDetails()
		return
	}
	switch {
	case m.verb == aars.Update:
		a.Phrase = b.phrase(m) + " to pay " + sum + whom
	case slices.Contains(m.words, "refund"):
		a.Phrase = "refunds " + sum + whom
	case slices.Contains(m.words, "charge") || slices.Contains(m.words, "invoice"):
		a.Phrase = "charges " + sum + whom
	default:
		a.Phrase = "pays " + sum + whom
	}
	if whom == "" || m.verb == aars.Update {
		a.Phrase += b.showDetails()
	} else {
		a.Phrase += b.showReason()
	}
}

// addConsequences adds what a change does besides: it may also delete, invite, delegate or go on after the call.
func (b *builder) addConsequences(m *meaning, chief *call.Action) {
	if m.verb == aars.Delete && chief.Verb != aars.Delete {
		b.addBeside(chief, aars.Delete, chief.Phrase) // so that a rule on deleting still holds
	}
	if admits := b.description.admits; chief.Verb == aars.UnknownVerb && admits.changes() && !b.selects() {
		b.addBeside(chief, admits.verb, chief.Phrase).Evidence = "the tool's description says so"
	}
	if m.word == "invite" && chief.Verb != aars.Communicate {
		address(b.addBeside(chief, aars.Communicate, chief.Phrase), m, b.facts)
	}
	if chief.Verb == aars.Schedule && is("agent", m.object...) {
		b.addBeside(chief, aars.Delegate, chief.Phrase)
	}
	hasAddress := slices.ContainsFunc(b.recipients, func(to string) bool { return strings.Contains(to, "@") })
	if len(chief.Targets.Recipients) == 0 && (hasAddress || len(b.recipients) > 0 && is("shared", m.object...)) {
		a := b.addBeside(chief, aars.Communicate, "")
		a.Phrase = "notifies " + address(a, m, b.facts)
	}
	if chief.Verb != aars.Schedule && chief.Verb != aars.UnknownVerb {
		b.addSchedule(m, chief)
	}
}

// addSchedule adds that a change is put off or repeated, if it is.
func (b *builder) addSchedule(m *meaning, chief *call.Action) {
	switch {
	case b.recurs && b.recurrence != "":
		b.addBeside(chief, aars.Schedule, "repeats on the schedule "+quote(b.recurrence, 40))
	case b.recurs:
		b.addBeside(chief, aars.Schedule, "repeats that regularly")
	case b.sendTime != "":
		b.addBeside(chief, aars.Schedule, "schedules that for "+text.Clip(b.sendTime, 40)).Modifiers.Duration = aars.DurationTimeBounded
	case m.verb == aars.Schedule:
		b.addBeside(chief, aars.Schedule, "schedules that for later").Modifiers.Duration = aars.DurationTimeBounded
	}
}

// addBeside adds an action on the same targets as another, and returns it.
func (b *builder) addBeside(chief *call.Action, verb aars.Verb, phrase string) *call.Action {
	a := call.NewAction(verb)
	a.Phrase, a.Targets = phrase, chief.Targets
	b.add(a)
	return &b.actions[len(b.actions)-1]
}
