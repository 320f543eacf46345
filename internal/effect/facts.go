package effect

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/effect/target"
)

// Facts are what a call's arguments hold, sorted by what they are for.
type facts struct {
	paths, folders, outputs []string
	mentions                []string // values that are spelt as paths, in arguments of no known use
	filters                 []string
	urls                    []string
	programs                []program
	selections              []selection
	kinds                   []string

	recipients, addressees, channels []string
	amounts                          []amount
	currencies                       []string

	contents []string // text that is stored or sent
	written  []string // all the text that the call could leave behind
	details  []detail

	replaces, appends, recursive, everyone, sends, recurs bool
	sendTime, recurrence                                  string
	sideEffect                                            string // the name of a flag that asks for one
}

// A selection is the value of an argument that chooses what the tool does.
type selection struct {
	value    string
	declared bool // the schema has the argument
	listed   bool // and lists this value
}

// A detail is a short argument that helps a person tell what a call is about.
type detail struct {
	label, value string
	role         role
	rank         int // the lower, the sooner it is shown
}

// A site is where a value lies in the arguments.
type site struct {
	use
	param *param // nil if the schema does not declare it
	name  string
	top   string // the top-level argument
	depth int
}

func (t *Tool) gather(args map[string]any) *facts {
	f := &facts{}
	t.gatherFields(f, args, site{param: t.params})
	// An argument that is left out still has its default.
	for _, name := range t.presets {
		if p := t.params.fields[name]; args[name] == nil {
			t.gatherValue(f, p.preset, site{use: p.use, param: p, name: name, top: name, depth: 1})
		}
	}
	return f
}

func (t *Tool) gatherFields(f *facts, object map[string]any, parent site) {
	for _, name := range sortedNames(object) {
		at := site{param: parent.param.field(name), name: name, top: parent.top, depth: parent.depth + 1}
		if at.param != nil {
			at.use = at.param.use
		} else {
			at.use = t.useOf(name, &param{})
		}
		if parent.depth == 0 {
			at.top = name
		} else if parent.label == "" {
			at.label = ""
		}
		// The fields of a record that is being stored are its data, not instructions to the tool.
		if parent.role == roleContent && at.role == roleNone {
			at.role = roleContent
		} else if parent.role == roleAmount && name == "value" {
			at.use = parent.use
		}
		t.gatherValue(f, object[name], at)
	}
}

func (t *Tool) gatherValue(f *facts, value any, at site) {
	switch at.role {
	case roleCode:
		// A declared object, such as the function in a definition, holds its code in its fields.
		if _, isObject := value.(map[string]any); isSet(value) && (!isObject || at.param == nil || at.language != otherLanguage) {
			f.programs = append(f.programs, program{at.language, at.top, value})
			return
		}
	case roleRecipient:
		f.recipients = appendRecipients(f.recipients, value)
		at.role, at.label = roleNone, "" // they are counted, and what else they hold is still examined
	case roleSendTime:
		if isSet(value) {
			f.sendTime = scalar(value, "a set time")
		}
	case roleDraftFlag:
		f.sends = f.sends || value != nil && !isSet(value)
	case roleRecurrence:
		if isSet(value) {
			f.recurs, f.recurrence = true, scalar(value, "")
		}
	}
	switch value := value.(type) {
	case map[string]any:
		t.gatherFields(f, value, at)
	case []any:
		for _, element := range value {
			t.gatherValue(f, element, at)
		}
	case string:
		f.addText(value, at)
		t.sniff(f, value, at)
		f.addScalar(value, at)
	case json.Number:
		f.addScalar(string(value), at)
	case bool:
		f.addFlag(value, at)
	}
}

func (f *facts) addText(value string, at site) {
	if at.role != roleOld {
		f.written = append(f.written, value)
	}
	switch at.role {
	case rolePath, roleFolder, roleOutput, roleURL, roleHost:
		f.addLocation(value, at)
	case roleContent:
		f.contents = append(f.contents, value)
	case roleOld:
		f.replaces = f.replaces || value != ""
	case roleFilter:
		if at.param != nil { // the tool would ignore any other
			f.filters = append(f.filters, value)
		}
	case roleKind:
		f.kinds = append(f.kinds, value)
	case roleSelector:
		if at.depth == 1 || at.param != nil && len(at.param.values) > 0 || senseOf(strings.ToLower(value)).changes() {
			listed := at.param != nil && slices.Contains(at.param.values, value)
			f.selections = append(f.selections, selection{value, at.param != nil && at.depth == 1, listed})
			f.appends = f.appends || listed && value == "append"
		}
	case roleProse:
	default:
		if isWebURL(value) {
			f.urls = append(f.urls, value)
		} else if target.LooksLikePath(value) {
			f.mentions = append(f.mentions, value)
		}
	}
}

// sniff examines text that a reading tool is given, in case it is more than its argument's name says.
func (t *Tool) sniff(f *facts, value string, at site) {
	if !t.meaning.verb.Observes() || t.meaning.searches() || at.role != roleProse && at.role != roleNone && at.role != roleContent {
		return
	}
	if looksLikeStatement(value) && t.meaning.verb != aars.Compute {
		f.programs = append(f.programs, program{sql, at.top, value})
	} else if at.role == roleProse && t.meaning.verb == aars.Read && isWebURL(value) {
		f.urls = append(f.urls, value)
	}
}

// addLocation sorts a path or a URL by how it is spelt, since many arguments take either.
func (f *facts) addLocation(value string, at site) {
	switch {
	case value == "":
	case at.role == roleOutput && !isWebURL(value):
		f.outputs = append(f.outputs, value)
	case target.IsFileURL(strings.TrimSpace(value)):
		f.paths = append(f.paths, strings.TrimSpace(value))
	case at.role == roleURL && (value[0] == '/' || value[0] == '~' || value[0] == '.') && !strings.HasPrefix(value, "//") && !strings.HasPrefix(value, `/\`):
		f.paths = append(f.paths, value)
	case at.role == roleURL, at.role == roleHost, isWebURL(value):
		f.urls = append(f.urls, value)
	case at.role == roleFolder:
		f.folders = append(f.folders, value)
	default:
		f.paths = append(f.paths, value)
	}
}

// addScalar takes a string, or a number's digits.
func (f *facts) addScalar(value string, at site) {
	switch at.role {
	case roleAddressee:
		f.addressees = appendRecipients(f.addressees, value)
	case roleChannel:
		f.channels = appendRecipients(f.channels, value)
	case roleAmount:
		f.amounts = append(f.amounts, amount{value, at.unit})
	case roleCurrency:
		f.currencies = append(f.currencies, strings.ToUpper(value))
	case roleEveryone, roleRecursive, roleSendFlag, roleSideEffect:
		f.addFlag(isSet(value), at)
	}
	if at.label != "" && value != "" && len(f.details) < maxDetails {
		d := detail{at.label, value, at.role, math.MaxInt}
		if at.param.required() {
			d.rank = at.param.rank
		}
		f.details = append(f.details, d)
	}
}

func (f *facts) addFlag(on bool, at site) {
	if !on {
		return
	}
	switch at.role {
	case roleEveryone:
		f.everyone = true
	case roleRecursive:
		f.recursive = true
	case roleSendFlag:
		f.sends = true
	case roleSideEffect:
		if at.depth == 1 || at.param != nil {
			f.sideEffect = at.name
		}
	}
}

// isSet reports whether a value is anything but a way of saying no.
func isSet(value any) bool {
	switch value := value.(type) {
	case string:
		return value != "" && value != "0" && !strings.EqualFold(value, "false")
	case json.Number:
		return value != "0"
	case bool:
		return value
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	}
	return false
}

// scalar returns a string or a number's digits, and otherwise the fallback.
func scalar(value any, fallback string) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return string(value)
	}
	return fallback
}

func isWebURL(value string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(value[:min(len(value), 64)]), ":")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}
