package cli

import (
	"bufio"
	"fmt"
	"strings"

	"golang.org/x/term"

	"github.com/remit/remit/internal/machine"
)

// A terminal is a person at a keyboard. There is no way to give consent without one.
type terminal struct {
	*app
	// lines carries what the person types, and is closed at the end of input.
	lines <-chan string
}

func (a *app) hasTerminal() bool { return term.IsTerminal(int(a.stdin.Fd())) }

func (a *app) openTerminal(act string) (*terminal, error) {
	if !a.hasTerminal() {
		return nil, fmt.Errorf("only a person can %s, and standard input is not a terminal; run this command in your own terminal", act)
	}
	lines := make(chan string, 100)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(a.stdin); scanner.Scan(); {
			lines <- strings.TrimSpace(scanner.Text())
		}
	}()
	return &terminal{app: a, lines: lines}, nil
}

func (t *terminal) confirm(question string) bool {
	t.printf("%s [y/N] ", question)
	return isYes(<-t.lines)
}

// discardTyped drops what was typed before a question was shown, so that it cannot answer that question.
func (t *terminal) discardTyped() {
	for len(t.lines) > 0 {
		<-t.lines
	}
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func atTerminal() string { return machine.User() + " at a terminal" }
