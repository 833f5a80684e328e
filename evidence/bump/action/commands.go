package action

import (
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
