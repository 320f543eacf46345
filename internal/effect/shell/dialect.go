package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// dispute finds syntax that bash, zsh or a plain sh would read otherwise than the parser has, in such a way that
// it could run a command that the tree does not show. A tool rarely says which shell it uses.
func dispute(text string, statements []*syntax.Stmt) (err error) {
	if !strings.ContainsAny(text, "`<([\\") && !strings.Contains(text, "&>") {
		return nil
	}
	for _, statement := range statements {
		syntax.Walk(statement, func(node syntax.Node) bool {
			if err == nil && node != nil && disputed(text, node) {
				err = errors.New("shells differ on the meaning of " + brief(sourceIn(text, node), 60))
			}
			return err == nil
		})
	}
	return err
}

func disputed(text string, node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		return wordsFollowAllRedirect(node)
	case *syntax.Redirect:
		return (node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc) && endsElsewhere(text, node)
	case *syntax.CmdSubst: // a shell finds the closing backquote before it looks at quotes
		if !node.Backquotes {
			return node.TempFile || node.ReplyVar
		}
		source := sourceIn(text, node)
		return strings.Count(source, "`") != 2 || containsAny(source, `\\`, `\"`, `\$`)
	case *syntax.SglQuoted:
		return node.Dollar && strings.Contains(node.Value, "'")
	case *syntax.ArrayExpr:
		return strings.HasPrefix(text[min(int(node.End().Offset()), len(text)):], "#")
	case *syntax.ArithmCmd: // to sh these are two subshells
		inside := strings.Trim(sourceIn(text, node), "() \t")
		first := inside[:strings.IndexAny(inside+" ", " \t<()")]
		return strings.ContainsAny(inside, ">|&\n") || syntax.ValidName(first) && (len(first) > 1 || lookUp(first) != nil)
	case *syntax.TestClause: // to sh this is a command, and its operators are those of the shell
		return strings.Contains(sourceIn(text, node), "\n")
	case *syntax.BinaryTest:
		pattern, _ := node.Y.(*syntax.Word)
		return node.Op == syntax.TsAfter || node.Op == syntax.OrTest && !strings.HasPrefix(text[min(int(node.Y.Pos().Offset()), len(text)):], "-") ||
			pattern != nil && holdsOperator(pattern)
	}
	return false
}

// wordsFollowAllRedirect finds a &> x b, which to sh is a in the background and then b.
func wordsFollowAllRedirect(statement *syntax.Stmt) bool {
	command, ok := statement.Cmd.(*syntax.CallExpr)
	for _, redirect := range statement.Redirs {
		if ok && (redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll) && command.End().After(redirect.Pos()) {
			return true
		}
	}
	return false
}

// endsElsewhere reports whether a shell might end a here-document sooner than the parser has.
func endsElsewhere(text string, redirect *syntax.Redirect) bool {
	delimiter := strings.Trim(strings.TrimPrefix(sourceIn(text, redirect.Word), `\`), `'"`)
	if strings.ContainsAny(delimiter, "\\$'\"`\n") {
		return true
	}
	if redirect.Hdoc == nil {
		return false
	}
	for _, part := range redirect.Hdoc.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			if strings.Contains(sourceIn(text, part), "\n") {
				return true
			}
			continue
		}
		for line := range strings.Lines(lit.Value) {
			if rest, found := strings.CutPrefix(strings.TrimLeft(line, "\t"), delimiter); found && strings.Contains(rest, ")") {
				return true
			}
		}
	}
	return false
}

func holdsOperator(w *syntax.Word) bool {
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && strings.ContainsAny(lit.Value, "|;&<>`") {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func sourceIn(text string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(text))
	return text[min(int(node.Pos().Offset()), end):end]
}
