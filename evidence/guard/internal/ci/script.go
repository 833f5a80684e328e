package ci

// This file reads a step's shell script into its commands, and what may keep each from running or from failing.

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"autonom/evidence/lazy"
)

// A call is one simple command of a script.
type call struct {
	text   string
	limits []string
}

type scriptReader struct {
	source   string
	pipefail bool
	calls    []call
	// earlier holds the statements so far that bear on all that follow.
	earlier []string
}

var (
	expression = lazy.Compile(`(?s)\$\{\{ *(\w*).*?\}\}`)
	// diverting ends a script with success, lets it go on after a failure, or changes where it is or what a name means.
	diverting = lazy.Compile(`^(exit( 0)?$|set \+e|(trap|alias|cd|pushd) )`)
	failing   = lazy.Compile(`\b(exit [^0]|false\b)`)
	deciding  = lazy.Compile(`^(\[|test |false|grep )`)
)

// readScript takes a script that is not for a POSIX shell line by line.
func readScript(source string, pipefail bool) []call {
	source = expression.ReplaceAllString(strings.ReplaceAll(source, "\r\n", "\n"), "$$$1")
	r := &scriptReader{source: source, pipefail: pipefail || strings.Contains(source, "pipefail")}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		for line := range strings.Lines(source) {
			r.calls = append(r.calls, call{text: strings.TrimSpace(line)})
		}
		return r.calls
	}
	r.inside(file, nil)
	return r.calls
}

func (r *scriptReader) text(node syntax.Node) string {
	text := r.source[node.Pos().Offset():node.End().Offset()]
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\\\n", " ")), " ")
}

// inside reads the outermost statements within a node.
func (r *scriptReader) inside(node syntax.Node, limits []string) {
	syntax.Walk(node, func(n syntax.Node) bool {
		statement, ok := n.(*syntax.Stmt)
		if ok {
			r.statement(statement, limits)
		}
		return !ok
	})
}

func with(limits []string, more ...string) []string { return slices.Concat(limits, more) }

func (r *scriptReader) statement(s *syntax.Stmt, limits []string) {
	if s.Negated || s.Background {
		limits = with(limits, "! or &")
	}
	switch c := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.call(c, limits)
	case *syntax.BinaryCmd:
		r.pair(c, limits)
	case *syntax.Block, *syntax.Subshell, *syntax.TimeClause:
		r.inside(c, limits)
	case *syntax.DeclClause:
		r.earlier = append(r.earlier, steering.FindAllString(r.text(c), -1)...)
	case *syntax.FuncDecl:
		r.earlier = append(r.earlier, c.Name.Value+"()")
		r.inside(c, with(limits, "a function"))
	case *syntax.IfClause:
		if !r.testsEitherWay(c) {
			limits = with(limits, "if "+strings.TrimSuffix(r.text(c.Cond[0]), ";"))
		}
		r.inside(c, limits)
	default:
		r.inside(c, with(limits, "a loop or a case"))
	}
}

// testsEitherWay reports whether each branch, and a last one without a condition, runs a whole suite.
func (r *scriptReader) testsEitherWay(c *syntax.IfClause) bool {
	runsSuite := slices.ContainsFunc(c.Then, func(s *syntax.Stmt) bool {
		check, ok := readCommand(strings.TrimSuffix(r.text(s), ";"))
		return ok && check.purpose == tests && check.isWhole()
	})
	return runsSuite && (c.Cond == nil || c.Else != nil && r.testsEitherWay(c.Else))
}

func (r *scriptReader) call(c *syntax.CallExpr, limits []string) {
	r.inside(c, with(limits, "$(…)"))
	for _, assignment := range c.Assigns {
		limits = with(limits, steering.FindAllString(r.text(assignment), -1)...)
	}
	var words []string
	for _, word := range c.Args {
		words = append(words, strings.Trim(r.text(word), `"'`))
	}
	text := strings.Join(words, " ")
	r.calls = append(r.calls, call{text, with(limits, r.earlier...)})
	if diverting.MatchString(text) {
		r.earlier = append(r.earlier, text)
	}
}

// pair reads two statements that && or || or a pipe joins.
func (r *scriptReader) pair(c *syntax.BinaryCmd, limits []string) {
	first, second := limits, limits
	switch c.Op {
	case syntax.AndStmt:
		if deciding.MatchString(r.text(c.X)) {
			second = with(limits, r.text(c.X)+" &&")
		}
	case syntax.OrStmt:
		second = with(limits, r.text(c.X)+" ||")
		if !failing.MatchString(r.text(c.Y)) {
			first = with(limits, "|| "+r.text(c.Y))
		}
	default:
		if !r.pipefail {
			first = with(limits, "a pipe without pipefail")
		}
	}
	r.statement(c.X, first)
	r.statement(c.Y, second)
}
