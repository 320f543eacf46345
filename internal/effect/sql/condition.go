package sql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A truth says for which rows a condition holds. AND takes the least of two, and OR the greatest.
type truth int8

const (
	never truth = iota - 1
	sometimes
	always
)

func truthIf(holds bool) truth {
	if holds {
		return always
	}
	return never
}

// truthOf recognises the usual ways to write a condition that picks no rows in particular. It only words a
// warning: the statement is a change whatever it finds.
func truthOf(ts tokens, depth int) truth {
	if depth > 20 || ts.has("case") {
		return sometimes
	}
	result, nullTests := never, map[string]bool{}
	for alternative := range ts.split("or") {
		all := always
		for term := range alternative.split("and") {
			all = min(all, truthOfTerm(term, depth))
		}
		if column := alternative.before("is"); len(column) <= 3 && alternative.at(len(alternative)-1).key == "null" && !alternative.has("and") {
			isNull := !alternative.has("not")
			if earlier, tested := nullTests[column.String()]; tested && earlier != isNull {
				return always
			}
			nullTests[column.String()] = isNull
		}
		result = max(result, all)
	}
	return result
}

func truthOfTerm(ts tokens, depth int) truth {
	first := ts.at(0)
	switch {
	case first.key == "not" && depth <= 20:
		return -truthOfTerm(ts[1:], depth+1)
	case first.key == "(" && ts.next(0) == len(ts):
		return truthOf(ts.inside(0), depth+1)
	case first.is("select", "exists") && !ts.has("from", "where"):
		if first.key == "exists" {
			return max(sometimes, truthIf(ts.inside(1).starts("select") && !ts.inside(1).has("where", "from")))
		}
		return truthOf(ts[1:], depth+1)
	case len(ts) == 1:
		if value, ok := numeric(first); ok {
			return truthIf(value != 0)
		}
	case ts.has("like", "ilike"):
		pattern := ts.after("like", "ilike")
		if len(pattern) == 1 && pattern[0].kind == literal && pattern[0].text != "" && strings.Trim(pattern[0].text, "%") == "" {
			return truthIf(!ts.has("not"))
		}
	case len(ts) == 4 && ts[1:].starts("is", "not", "null") && (first.kind == number || first.kind == literal):
		return always
	default:
		return truthOfComparison(ts)
	}
	return sometimes
}

func truthOfComparison(ts tokens) truth {
	signs := []string{"=", "<", ">", "!", "is", "in"}
	left := ts.before(signs...)
	right := ts[len(left):].skip(signs...)
	operator := ts[len(left) : len(ts)-len(right)]
	if operator.starts("in") {
		right = right.inside(0)
	}
	order, ok := compare(left, right)
	switch {
	case !ok || len(operator) == 0:
		return sometimes
	case operator.has("!"):
		return truthIf(order != 0)
	case operator.has("=") && operator.has("<") && operator.has(">"): // MySQL's <=>
		return truthIf(order == 0)
	}
	return truthIf(order == 0 && operator.has("=", "is", "in") || order < 0 && operator.has("<") || order > 0 && operator.has(">"))
}

// compare orders two expressions that are the same, or are both constants.
func compare(left, right tokens) (order int, ok bool) {
	same := func(a, b token) bool {
		return a.kind == b.kind && a.key != "?" && (a.text == b.text || a.kind == word && strings.EqualFold(a.text, b.text))
	}
	if len(left) > 0 && slices.EqualFunc(left, right, same) {
		return 0, true
	}
	if len(left) != 1 || len(right) != 1 {
		return 0, false
	}
	x, leftIsNumber := numeric(left[0])
	y, rightIsNumber := numeric(right[0])
	if leftIsNumber && rightIsNumber {
		return cmp.Compare(x, y), true
	}
	return cmp.Compare(left[0].text, right[0].text), left[0].kind == literal && right[0].kind == literal
}

func numeric(t token) (float64, bool) {
	switch {
	case t.key == "true", t.kind == literal && (t.text == "t" || t.text == "true"):
		return 1, true
	case t.key == "false":
		return 0, true
	}
	value, err := strconv.ParseFloat(t.text, 64)
	return value, err == nil && !t.isName()
}

// mentionsSecret reports whether a condition may compare with a password or a key, and so must not be shown.
func mentionsSecret(ts tokens) bool {
	return slices.ContainsFunc(ts, func(t token) bool {
		text := strings.ToLower(t.text)
		for part := range known()["secret names"] {
			if strings.Contains(text, part) {
				return true
			}
		}
		return false
	})
}
