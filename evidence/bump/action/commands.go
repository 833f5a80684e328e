package action

import (
	"cmp"
	"io/fs"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
)

// onlyMentions matches the keys under which a workflow names what it does not run.
var onlyMentions = lazy.Compile(`^(name|description|if|needs|id|key|restore-keys|cache.*|on|concurrency)$`)

// Commands gives what a workflow or an action's definition runs: its scripts, its actions, and the settings that they get.
// It leaves out what a pull request may skip. A file that cannot be read runs nothing.
func Commands(tree fs.FS, file string) string {
	text, _ := fs.ReadFile(tree, file)
	root, err := parse(text)
	if err != nil {
		return ""
	}
	skipped := skippedJobs(root)
	whatRuns := func(node *yaml.Node) (values []*yaml.Node) {
		if skipped[node] || showsNothing(node) {
			return nil
		}
		if node.Kind != yaml.MappingNode {
			return node.Content
		}
		for key, value := range entries(node) {
			if !onlyMentions.MatchString(key.Value) {
				values = append(values, value)
			}
		}
		return values
	}
	var lines []string
	for _, scalar := range scalarsBy(root, whatRuns) {
		lines = append(lines, scalar.Value)
	}
	return strings.Join(lines, "\n")
}

// A Run is a step of a job or of an action, with a script or an action to run.
type Run struct {
	Uses, Script string
	// Dir is where the script starts.
	Dir  string
	With map[string]string
}

// Runs lists the steps of a workflow or an action's definition, but for those that a pull request may skip.
func Runs(tree fs.FS, file string) (runs []Run) {
	text, _ := fs.ReadFile(tree, file)
	root, err := parse(text)
	if err != nil {
		return nil
	}
	owners, skipped := []*yaml.Node{field(root, "runs")}, skippedJobs(root)
	for _, job := range entries(field(root, "jobs")) {
		if !skipped[job] && !showsNothing(job) {
			owners = append(owners, job)
		}
	}
	const dir = "working-directory"
	defaultDir := func(node *yaml.Node) string { return field(field(field(node, "defaults"), "run"), dir).Value }
	for _, owner := range owners {
		for _, step := range field(owner, "steps").Content {
			if showsNothing(step) {
				continue
			}
			run := Run{Uses: field(step, "uses").Value, Script: field(step, "run").Value, With: map[string]string{}}
			run.Dir = cmp.Or(field(step, dir).Value, defaultDir(owner), defaultDir(root), ".")
			for key, value := range entries(field(step, "with")) {
				run.With[key.Value] = value.Value
			}
			runs = append(runs, run)
		}
	}
	return runs
}
