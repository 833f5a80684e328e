// Package action compares two versions of a GitHub Action, or of a reusable workflow, as a repository's workflows use it.
//
// It reads what each version declares. It does not compare their code: the repository's own CI is the test of that.
package action

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
)

// A Step is a step or a job that has a `uses`.
type Step struct {
	File string
	Line int
	// Repo is "owner/name", or "." for the repository itself. Path is a folder or a workflow in it, or empty.
	Repo, Path string
	Ref        string
	// Label is the word in the comment beside it, which says what a pinned commit is.
	Label string
	// Reusable is set when it calls a workflow.
	Reusable bool
	// Given holds the line of each input and secret that it sets, and of each output that is read.
	Given          map[Name]int
	InheritSecrets bool
	// Runner holds the job's `runs-on` and its matrix, as words.
	Runner []string
	// MayBeSkipped is set if its workflow can pass on a pull request without it, or although it fails.
	MayBeSkipped bool
}

// A Name is one of an input, a secret or an output. GitHub ignores its case, so it is in lower case.
type Name struct{ Kind, Text string }

// The kinds of Name.
const (
	input  = "input"
	secret = "secret"
	output = "output"
)

var (
	usesValue = lazy.Compile(`^(?:([\w-]+/[\w.-]+)(?:/([^@\s]*))?@(\S+)|(\.)/(\S*))$`)
	label     = lazy.Compile(`^#\s*(?:tag=|pin\s*@|ratchet:\S+@)?([\w./+-]+)`)
	subscript = lazy.Compile(`\[\s*'([\w-]+)'\s*\]`)
	outputUse = lazy.Compile(`\b(steps|needs|jobs)\.([\w-]+)\.outputs\.([\w-]+)`)
)

// Steps lists the uses in a workflow or in an action's own definition, in order.
func Steps(tree fs.FS, file string) ([]Step, error) {
	text, err := fs.ReadFile(tree, file)
	if err != nil {
		return nil, err
	}
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	steps := stepsIn(field(field(root, "runs"), "steps"), root, nil)
	skipped := skippedJobs(root)
	for id, job := range entries(field(root, "jobs")) {
		first := len(steps)
		if call, ok := stepOf(job); ok {
			call.Reusable = true
			call.noteOutputs(root, id.Value, "needs", "jobs")
			steps = append(steps, call)
		}
		steps = append(steps, stepsIn(field(job, "steps"), job, runnerOf(job))...)
		for i := first; i < len(steps) && (skipped[job] || showsNothing(job)); i++ {
			steps[i].MayBeSkipped = true
		}
	}
	for i := range steps {
		steps[i].File = file
	}
	return steps, nil
}

// stepsIn reads a list of steps, whose outputs may be read anywhere in scope.
func stepsIn(list, scope *yaml.Node, runner []string) (steps []Step) {
	for _, node := range list.Content {
		if step, ok := stepOf(node); ok {
			step.Runner = runner
			step.noteOutputs(scope, field(node, "id").Value, "steps")
			steps = append(steps, step)
		}
	}
	return steps
}

func stepOf(node *yaml.Node) (Step, bool) {
	uses := field(node, "uses")
	m := usesValue.FindStringSubmatch(uses.Value)
	if m == nil {
		return Step{}, false
	}
	step := Step{Line: uses.Line, Repo: m[1] + m[4], Path: strings.Trim(m[2]+m[5], "/"), Ref: m[3], Given: map[Name]int{}}
	step.MayBeSkipped = showsNothing(node)
	if said := label.FindStringSubmatch(uses.LineComment); said != nil {
		step.Label = said[1]
	}
	for key := range entries(field(node, "with")) {
		step.Given[Name{input, strings.ToLower(key.Value)}] = key.Line
	}
	for key := range entries(field(node, "secrets")) {
		step.Given[Name{secret, strings.ToLower(key.Value)}] = key.Line
	}
	step.InheritSecrets = field(node, "secrets").Value == "inherit"
	return step, true
}

// noteOutputs finds where expressions in scope read the outputs of the step or job with an ID.
func (s *Step) noteOutputs(scope *yaml.Node, id string, contexts ...string) {
	if id == "" {
		return
	}
	for _, scalar := range scalars(scope) {
		line := scalar.Line
		if scalar.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			line++
		}
		for i, text := range strings.Split(strings.ToLower(scalar.Value), "\n") {
			for _, m := range outputUse.FindAllStringSubmatch(subscript.ReplaceAllString(text, ".$1"), -1) {
				if name := (Name{output, m[3]}); slices.Contains(contexts, m[1]) && strings.EqualFold(m[2], id) {
					s.Given[name] = cmp.Or(s.Given[name], line+i)
				}
			}
		}
	}
}

func runnerOf(job *yaml.Node) (words []string) {
	runsOn := field(job, "runs-on")
	nodes := scalars(runsOn)
	if slices.ContainsFunc(nodes, func(n *yaml.Node) bool { return strings.Contains(n.Value, "matrix.") }) {
		nodes = append(nodes, scalars(field(job, "strategy"))...)
	}
	for _, n := range nodes {
		words = append(words, strings.ToLower(n.Value))
	}
	return words
}

// Names lists the inputs and outputs that the step uses, as release notes would name them.
func (s Step) Names() (names []string) {
	for name := range s.Given {
		names = append(names, name.Text)
	}
	slices.Sort(names)
	return names
}

// Definitions lists the files in which the step's repository may define it.
func (s Step) Definitions() []string {
	if s.Reusable {
		return []string{s.Path}
	}
	return []string{path.Join(s.Path, "action.yml"), path.Join(s.Path, "action.yaml")}
}

// Workflows lists those that run a file: itself if it is one, and any that call it, however indirectly. all holds the steps of every such file.
func Workflows(file string, all []Step) (workflows []string) {
	reached := []string{file}
	for i := 0; i < len(reached); i++ {
		for _, step := range all {
			calls := step.Repo == "." && !step.MayBeSkipped && slices.Contains(step.Definitions(), reached[i])
			if calls && !slices.Contains(reached, step.File) {
				reached = append(reached, step.File)
			}
		}
	}
	return slices.DeleteFunc(reached, func(file string) bool { return path.Dir(file) != ".github/workflows" })
}
