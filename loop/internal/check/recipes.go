package check

// This file reads what a call of make runs. It knows plain rules and variables, and nothing else of the language.

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	// makeRule matches a target, and then its prerequisites with its recipe.
	makeRule     = lazy.Compile(`(?m)^(\w[\w./-]*) *:((?:[^=\n].*)?(?:\n\t.*)*)`)
	makeSetting  = lazy.Compile(`(?m)^(?:export +)?(\w+) *[:?]?= *([^#\n]*)`)
	makeVariable = lazy.Compile(`\$\$|\$[({](\w+)[)}]`)
	// callsMake matches a call that uses the Makefile of its own folder, and has its targets.
	callsMake = lazy.Compile(`^make(?: -j ?\d*| \w+=\S*)*((?: \w[\w./-]*)*)(?: \w+=\S*)*$`)
)

// RecipesOf gives the lines that a command in dir has make run, those of the prerequisites first. There are none for another command.
func RecipesOf(tree fs.FS, dir, command string) (lines []string) {
	call := callsMake.FindStringSubmatch(command)
	if call == nil {
		return nil
	}
	data, _ := fs.ReadFile(tree, path.Join(dir, "Makefile")) // it may be generated
	makefile := strings.NewReplacer("\r", "", "\\\n", " ").Replace(string(data))
	rules, targets := makeRule.FindAllStringSubmatch(makefile, -1), strings.Fields(call[1])
	if len(targets) == 0 && len(rules) > 0 {
		targets = []string{rules[0][1]}
	}
	values := map[string]string{"MAKE": "make"}
	for _, m := range makeSetting.FindAllStringSubmatch(makefile, -1) {
		values[m[1]] = expandMake(strings.TrimSpace(m[2]), values)
	}
	var seen []string
	var follow func(targets []string)
	follow = func(targets []string) {
		for _, rule := range rules {
			if !slices.Contains(targets, rule[1]) || slices.Contains(seen, rule[0]) {
				continue
			}
			seen = append(seen, rule[0])
			head, recipe, _ := strings.Cut(rule[2], "\n")
			prerequisites, _, _ := strings.Cut(head, "#")
			follow(strings.Fields(prerequisites))
			for line := range strings.Lines(recipe) {
				lines = append(lines, strings.Join(strings.Fields(expandMake(strings.TrimLeft(line, "\t @+-"), values)), " "))
			}
		}
	}
	follow(targets)
	return lines
}

// maxMakeValue bounds a variable that is filled in, since each may double the one before.
const maxMakeValue = 1 << 10

// expandMake fills in variables. As in make, one that is not set is empty.
func expandMake(text string, values map[string]string) string {
	return makeVariable.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		value := values[reference[2:len(reference)-1]]
		return value[:min(len(value), maxMakeValue)]
	})
}
