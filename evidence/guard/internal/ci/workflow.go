package ci

// This file reads a workflow into its checks and its dangers.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
)

// An object is a mapping of YAML.
type object = map[string]any

type workflow struct {
	checks      []check
	dangers     []string
	runsAutonom bool
	unreadable  bool
	// owners are those of the actions that it uses, and trusted the ones among them that are handed a secret.
	owners, trusted []string
}

// A check is a command that judges changes, and the terms on which it runs.
type check struct {
	command
	// limits may keep it from running or from failing, or turn it to something else.
	limits   []string
	triggers triggers
	systems  []string
}

// A job is the settings of one job, and of the workflow around it.
type job struct {
	root, spec object
	triggers   triggers
}

var autonom = lazy.Compile(`(?m)/autonom(/[\w./-]*)?@|(^|[ /])autonom (verify|action|run)\b`)

// read takes a composite action for a workflow with one job, which others call.
func read(text []byte) (w workflow) {
	var root object
	if err := yaml.Unmarshal(text, &strictyaml.Bounded{To: &root}); err != nil {
		return workflow{unreadable: true}
	}
	if root["runs"] != nil {
		root = object{"on": "workflow_call", "jobs": object{"action": root["runs"]}}
	}
	jobs := asObject(root["jobs"])
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		j := job{root, asObject(jobs[id]), readTriggers(root["on"])}
		checks := j.checks()
		w.checks, w.dangers = append(w.checks, checks...), append(w.dangers, j.dangers(len(checks) > 0)...)
		for _, step := range j.steps() {
			w.runsAutonom = w.runsAutonom || autonom.MatchString(words(step["uses"])+words(step["run"]))
			owner, _, _ := strings.Cut(strings.ToLower(words(step["uses"])), "/")
			w.owners = append(w.owners, owner)
			if j.handsSecretTo(step) {
				w.trusted = append(w.trusted, owner)
			}
		}
	}
	return w
}

// steps counts a workflow that the job calls as its one step.
func (j job) steps() (steps []object) {
	if j.spec["uses"] != nil {
		return []object{{"uses": j.spec["uses"], "with": j.spec["with"]}}
	}
	list, _ := j.spec["steps"].([]any)
	for _, step := range list {
		steps = append(steps, asObject(step))
	}
	return steps
}

// inherited is the job's own setting, or else the workflow's.
func (j job) inherited(key string) any {
	if j.spec[key] != nil {
		return j.spec[key]
	}
	return j.root[key]
}

// machines is the text that says where the job runs.
func (j job) machines() string {
	runsOn := words(j.spec["runs-on"])
	if strings.Contains(runsOn, "matrix.") {
		matrix := maps.Clone(asObject(asObject(j.spec["strategy"])["matrix"]))
		delete(matrix, "exclude")
		runsOn += " " + words(matrix)
	}
	return strings.ToLower(runsOn)
}

var (
	system = lazy.Compile(`ubuntu|macos|windows`)
	// steering is a variable by which a runner takes further options, or runs other code.
	steering = lazy.Compile(`(?i)\b(GOFLAGS|PYTEST_\w+|NODE_OPTIONS|MAKEFLAGS|BASH_ENV|npm_config_(script|ignore)\w+|\w*SKIP\w*)(=|: )\S*`)
	// tampering removes or rewrites tests, or puts another commit in the place of the one to be checked.
	tampering = lazy.Compile(`^((git )?(rm|mv)|sed -i|truncate|find) .*(test|spec)|^git (checkout|reset|restore|revert|stash|switch)\b|` +
		`\b(jest|vitest|pytest)\b.* (-u|--(snapshot-)?update\S*)( |$)|^npm pkg (set|delete) scripts`)
)

// checks lists the job's checks. A workflow that sees no changes has none.
func (j job) checks() (checks []check) {
	if j.triggers.main() == "" {
		return nil
	}
	around, systems := j.limits(), system.FindAllString(j.machines(), -1)
	for _, step := range j.steps() {
		own := j.stepLimits(step)
		if c, ok := readAction(words(step["uses"]), asObject(step["with"])); ok {
			checks = append(checks, check{c, with(around, own...), j.triggers, systems})
		}
		for _, call := range readScript(words(step["run"]), j.runSetting(step, "shell") == "bash") {
			if c, ok := readCommand(call.text); ok {
				checks = append(checks, check{c, slices.Concat(around, own, call.limits), j.triggers, systems})
			}
			if tampering.MatchString(call.text) {
				around = with(around, call.text)
			}
		}
		around = with(around, leftBehind(step)...)
	}
	return checks
}

// limits are those of all the job's steps. A job is skipped if one that it needs is.
func (j job) limits() []string {
	found := slices.Concat(conditions(j.spec), variables(j.root), variables(j.spec))
	for _, id := range asList(j.spec["needs"]) {
		found = append(found, conditions(object{"if": asObject(asObject(j.root["jobs"])[id])["if"]})...)
	}
	return found
}

func (j job) stepLimits(step object) []string {
	found := slices.Concat(conditions(step), variables(step))
	if dir := j.runSetting(step, "working-directory"); strings.Trim(dir, "./") != "" {
		found = append(found, "cd "+strings.TrimPrefix(dir, "./"))
	}
	if shell := j.runSetting(step, "shell"); strings.Contains(shell, "{0}") {
		found = append(found, "shell: "+shell)
	}
	return found
}

func (j job) runSetting(step object, key string) string {
	if step[key] != nil || step["run"] == nil {
		return words(step[key])
	}
	return words(asObject(asObject(j.inherited("defaults"))["run"])[key])
}

// leftBehind lists what a step does to the later ones: it fetches something else than the change, or sets a variable.
func leftBehind(step object) (found []string) {
	if run := words(step["run"]); strings.Contains(run, "GITHUB_ENV") {
		return steering.FindAllString(run, -1)
	}
	inputs := asObject(step["with"])
	if !strings.HasPrefix(words(step["uses"]), "actions/checkout@") || inputs["path"] != nil {
		return nil
	}
	for _, key := range []string{"ref", "repository", "sparse-checkout"} {
		if value := words(inputs[key]); value != "" && !strings.Contains(value, "head") {
			found = append(found, key+": "+value)
		}
	}
	return append(found, conditions(step)...)
}

var (
	alwaysTrue = lazy.Compile(`^(true|always\(\)|! *cancelled\(\)|success\(\)( \|\| failure\(\))?)$`)
	// oneVersion is a condition that picks a version of the matrix, and moves with it.
	oneVersion = lazy.Compile(`(matrix\.[\w-]+ *==) *'?(v?\d[\w.]*|(old)?stable)'?`)
)

// conditions lists what may keep a job or a step from running, or from failing.
func conditions(spec object) (found []string) {
	bare := func(key string) string { return strings.Trim(words(spec[key]), "${} \n") }
	if condition := bare("if"); condition != "" && !alwaysTrue.MatchString(condition) {
		found = append(found, "if: "+oneVersion.ReplaceAllString(condition, "$1 a version"))
	}
	if mayFail := bare("continue-on-error"); mayFail != "" && mayFail != "false" {
		found = append(found, "continue-on-error: "+mayFail)
	}
	return found
}

func variables(spec object) []string {
	return steering.FindAllString(strings.Join(flatten("", spec["env"]), "\n"), -1)
}

// flatten gives each scalar as "dotted.key: value".
func flatten(key string, value any) (entries []string) {
	switch v := value.(type) {
	case nil:
	case object:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			entries = append(entries, flatten(strings.TrimPrefix(key+"."+k, "."), v[k])...)
		}
	case []any:
		for _, element := range v {
			entries = append(entries, flatten(key, element)...)
		}
	default:
		return []string{fmt.Sprint(key, ": ", v)}
	}
	return entries
}

func asObject(value any) object {
	o, _ := value.(object)
	return o
}

// asList reads a list of words, or a single one.
func asList(value any) (words []string) {
	for _, entry := range flatten("", value) {
		words = append(words, strings.TrimPrefix(entry, ": "))
	}
	return words
}

// words is the text of a value, which is empty if there is none.
func words(value any) string { return strings.Join(asList(value), " ") }
