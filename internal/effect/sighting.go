package effect

import (
	"slices"
	"strings"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

// A Sighting is what a result says of the page that its browser is showing.
type Sighting struct {
	// Claims are the distinct origins that it gives for the page, whoever wrote them. One that is not a web
	// origin is "".
	Claims []string
	Tab    string
	// Vouched is set if the server itself made a claim, in a place where no page could have.
	Vouched bool
	// Watchful is set if the server would have made one had the address changed.
	Watchful bool
}

// How Playwright MCP and Chrome DevTools MCP state a page's address.
const (
	urlLabel     = "Page URL:"
	codeHeading  = "Ran Playwright code"
	selectedMark = " [selected]"
)

// ListsPages reports whether a tool is one whose result always lists the open pages.
func ListsPages(toolName string) bool {
	return strings.Contains(toolName, "_page") && is("page lister", strings.ReplaceAll(toolName, "_", "-"))
}

// Sight reads the result of a browser's call.
func Sight(toolName string, profile call.Profile, result any) Sighting {
	var s Sighting
	// What script returns, and what most reads do, is the page's to choose from the first character on.
	framed := len(profile.Code) == 0 && slices.ContainsFunc(profile.Actions, func(a call.Action) bool {
		return isGesture(&a) || a.Has(call.Browser) && (a.Has(call.Fetch) || strings.HasSuffix(toolName, "_snapshot"))
	})
	if lead := leadingText(result); framed {
		s.Vouched, s.Watchful = opensWithURL(lead), heading(lead[:min(len(lead), 40)]) == codeHeading
	}
	lists := ListsPages(toolName) && len(profile.Code) == 0
	call.EachText(result, func(text string) {
		for line := range strings.Lines(text) {
			if _, url, found := strings.Cut(line, urlLabel); found {
				s.claim(target.Origin(url))
			} else if tab, url, found := selectedPage(line); found && lists {
				s.claim(target.Origin(url))
				if s.Tab != "" && s.Tab != tab {
					s.claim("")
				}
				s.Tab, s.Vouched = tab, true
			}
		}
	})
	return s
}

func (s *Sighting) claim(origin string) {
	if len(s.Claims) < 2 && !slices.Contains(s.Claims, origin) { // two are enough to disagree
		s.Claims = append(s.Claims, origin)
	}
}

// leadingText returns the first block of a tool's result, which may be in its JSON-RPC envelope.
func leadingText(result any) string {
	object, _ := result.(map[string]any)
	if object["jsonrpc"] != nil {
		object, _ = object["result"].(map[string]any)
	}
	blocks, _ := object["content"].([]any)
	if len(blocks) == 0 {
		return ""
	}
	block, _ := blocks[0].(map[string]any)
	text, _ := block["text"].(string)
	return text
}

// opensWithURL reports whether a text comes to the page's address before anything in which a page could start a line.
func opensWithURL(text string) bool {
	section, fenced := "", false
	for line := range strings.Lines(text) {
		switch name := heading(line); {
		case section == codeHeading && strings.HasPrefix(line, "```"):
			fenced = !fenced
		case fenced, name == "":
		case strings.HasPrefix(name, urlLabel):
			return true
		case name == codeHeading, name == "Open tabs", name == "Page", name == "Page state":
			section = name
		case section != "Open tabs" || !strings.HasPrefix(line, "- "):
			return false
		}
	}
	return false
}

// heading returns a text's first line without its Markdown.
func heading(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.Trim(line, "#-: \r")
}

// selectedPage reads a line such as "1: Title (https://example.com/) [selected]". The title is the page's own, so
// the address is taken from the end. Only a data URL can have a space in it.
func selectedPage(line string) (tab, url string, found bool) {
	end := strings.LastIndex(line, selectedMark)
	tab, label, numbered := strings.Cut(line[:max(end, 0)], ": ")
	if !numbered || tab == "" || strings.Trim(tab, "0123456789") != "" {
		return "", "", false
	}
	if strings.Contains(line, "data:") {
		return tab, "", true
	}
	if url = label[strings.LastIndexByte(label, ' ')+1:]; url != label {
		url = strings.TrimSuffix(strings.TrimPrefix(url, "("), ")")
	}
	return tab, url, true
}
