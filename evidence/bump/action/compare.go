package action

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/lazy"
)

// A Definition is what one version of an action or a reusable workflow declares.
type Definition struct {
	using    string // such as "node20", "composite" or "docker"
	callable bool
	names    map[Name]declaration
}

type declaration struct {
	required                 bool
	description              string
	value, kind, deprecation string // its default, its type, and why it is deprecated
}

// Read reads an action.yml or a reusable workflow.
func Read(text []byte) (Definition, error) {
	root, err := parse(text)
	if err != nil {
		return Definition{}, err
	}
	d := Definition{using: strings.ToLower(field(field(root, "runs"), "using").Value), names: map[Name]declaration{}}
	d.callable = d.using != "" || slices.ContainsFunc(scalars(field(root, "on")), func(n *yaml.Node) bool { return n.Value == "workflow_call" })
	if d.using == "" {
		root = field(field(root, "on"), "workflow_call")
	}
	for _, kind := range []string{input, secret, output} {
		for key, node := range entries(field(root, kind+"s")) {
			one := declaration{required: strings.EqualFold(field(node, "required").Value, "true"), kind: field(node, "type").Value}
			one.description, one.deprecation = field(node, "description").Value, field(node, "deprecationMessage").Value
			if value := field(node, "default"); value.Tag != "!!null" {
				one.value = strings.TrimSpace(value.Value)
			}
			d.names[Name{kind, strings.ToLower(key.Value)}] = one
		}
	}
	return d, nil
}

// mustBeGiven is false for a required input with a default, which GitHub fills in.
func (d declaration) mustBeGiven() bool { return d.required && d.value == "" }

// saidDefault matches the words by which a description gives a default, and has the first word of that.
var saidDefault = lazy.Compile(`(?i)\bdefault(?:s to| is|:) +(?:the +)?\W?([\w./*-]*[\w*])`)

// describes reports whether the description gives value as the default, which the action's code then fills in.
func (d declaration) describes(value string) bool {
	m := saidDefault.FindStringSubmatch(d.description)
	return m != nil && m[1] == value
}

// Compare says what the new version changes for one step. release names that version in each message.
func Compare(step Step, old, now Definition, release string) []evidence.Finding {
	if !now.callable {
		return []evidence.Finding{evidence.Find("dependency_symbol_removed", "%s can no longer be called", release).At(step.File, step.Line).About(step.Repo)}
	}
	names := slices.Concat(slices.Collect(maps.Keys(old.names)), slices.Collect(maps.Keys(now.names)))
	slices.SortFunc(names, func(a, b Name) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Text, b.Text)) })
	var found []evidence.Finding
	for _, name := range slices.Compact(names) {
		if f, changed := compareName(step, name, old, now); changed {
			f.Message = fmt.Sprintf("in %s, the %s %s %s", release, name.Kind, bump.Code(name.Text), f.Message)
			found = append(found, f.At(step.File, cmp.Or(step.Given[name], step.Line)).About(name.Text))
		}
	}
	if old.using != now.using {
		f := compareRuntime(step, old.using, now.using)
		f.Message = fmt.Sprintf("%s moves from %s to %s%s", release, bump.Code(old.using), bump.Code(now.using), f.Message)
		found = append(found, f.At(step.File, step.Line).About(step.Repo))
	}
	return found
}

// compareName passes over a name that neither version declares: an action may read and set what it likes.
func compareName(step Step, name Name, old, now Definition) (f evidence.Finding, changed bool) {
	was, existed := old.names[name]
	is, exists := now.names[name]
	_, given := step.Given[name]
	inherited := name.Kind == secret && step.InheritSecrets
	switch {
	case given && !exists:
		return evidence.Find("dependency_symbol_removed", "is removed"), true
	case given && existed && was.kind != is.kind && step.Reusable:
		return evidence.Find("dependency_signature", "is now of the type %s", bump.Code(is.kind)), true
	case given && is.deprecation != "" && was.deprecation == "":
		return evidence.Find("dependency_deprecated", "is deprecated: %s", bump.Code(is.deprecation)).As(evidence.Info), true
	case given || !exists || name.Kind == output:
		return f, false
	case is.mustBeGiven() && !was.mustBeGiven() && inherited:
		return evidence.Find("dependency_signature", "is newly required, so the repository must have it"), true
	case is.mustBeGiven() && !was.mustBeGiven():
		return evidence.Find("dependency_signature", "is newly required, and is not given"), true
	case !existed && meaning(is.value) == "true":
		return evidence.Find("dependency_default", "is new, and on by default").As(evidence.Info), true
	case !existed || meaning(was.value) == meaning(is.value):
		return f, false
	}
	f = evidence.Find("dependency_default", "is not given, and its default changes from %s to %s", shown(was.value), shown(is.value))
	givesWay := is.deprecation != "" && is.value == "" // A deprecated input with a default would warn in every run.
	spelledOut := was.value == "" && was.describes(is.value) || is.value == "" && is.describes(was.value)
	dormant := old.isSwitchedOff(step, name) && now.isSwitchedOff(step, name)
	if givesWay || spelledOut || dormant || onlyMovesWithinMajor(was.value, is.value) {
		f.Severity = evidence.Info
	}
	return f, true
}

// isSwitchedOff reports whether an input such as "retry-timeout" belongs to a switch "retry" that is off for the step.
func (d Definition) isSwitchedOff(step Step, name Name) bool {
	for other, declared := range d.names {
		_, given := step.Given[other]
		belongs := strings.HasPrefix(name.Text, other.Text+"-") || strings.HasPrefix(name.Text, other.Text+"_")
		isOff := strings.EqualFold(declared.value, "false") || declared.value == "" && namesSwitch.MatchString(declared.description)
		if other.Kind == input && belongs && isOff && !given {
			return true
		}
	}
	return false
}

// namesSwitch matches the description of an input that is on or off.
var namesSwitch = lazy.Compile(`(?i)^(whether|enable|a boolean|(if|when) (set to )?\W?true)\b`)

// meaning is the same for two ways to write one default. A switch without a default is off.
func meaning(value string) string {
	switch lower := strings.ToLower(value); {
	case lower == "true":
		return lower
	case lower == "false":
		return ""
	case strings.Contains(value, "${{"):
		return strings.Join(strings.Fields(value), "")
	}
	return value
}

func shown(value string) string {
	if value == "" {
		return "nothing"
	}
	return bump.Code(value)
}

var toolVersion = lazy.Compile(`(\d+)\.\d+\.\d+|sha256:[0-9a-f]+`)

// onlyMovesWithinMajor is true of the default with which an installer follows its tool's releases.
func onlyMovesWithinMajor(was, is string) bool {
	return toolVersion.ReplaceAllString(was, "$1") == toolVersion.ReplaceAllString(is, "$1")
}

// compareRuntime gives a note, unless the step's runner may lack the new runtime.
func compareRuntime(step Step, old, using string) evidence.Finding {
	runsOn := func(words ...string) bool {
		return slices.ContainsFunc(step.Runner, func(label string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(label, word) })
		})
	}
	switch {
	case using == "docker" && runsOn("windows", "macos"):
		return evidence.Find("action_runtime", ", which only Linux runners have")
	case strings.HasPrefix(using, "node") && strings.HasPrefix(old, "node") && using < old:
		return evidence.Find("action_runtime", ", which is older")
	case using != "composite" && runsOn("self-hosted", "group"):
		return evidence.Find("action_runtime", ", which a self-hosted runner may not have")
	}
	return evidence.Find("action_runtime", "").As(evidence.Info)
}
