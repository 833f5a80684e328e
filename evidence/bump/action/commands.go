package action

import (
	"io/fs"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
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
	var lines []string
	seen := skippedJobs(root)
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		node = strictyaml.Resolve(node)
		if seen[node] || hasDoubtfulCondition(node) {
			return
		}
		seen[node] = true
		switch node.Kind {
		case yaml.ScalarNode:
			lines = append(lines, node.Value)
		case yaml.MappingNode:
			for key, value := range entries(node) {
				if !onlyMentions.MatchString(key.Value) {
					walk(value)
				}
			}
		default:
			for _, child := range node.Content {
				walk(child)
			}
		}
	}
	walk(root)
	return strings.Join(lines, "\n")
}
