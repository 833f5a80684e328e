package actions

// This file finds the workflows that run a tool whose version the repository pins outside any package manager.

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/bump/action"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

var (
	runsHooks = lazy.Compile(`^(pre-commit|pre-commit\.ci|prek)$|^(pre-commit/action|[\w-]+/(prek-action|action-pre-commit[\w-]*))@`)
	// readers match what takes a version from a file without being told its name.
	readers = map[string]string{
		".tool-versions": `\b(asdf|mise)\b`, "mise.toml": `\bmise\b`, ".mise.toml": `\bmise\b`,
		"rust-toolchain": `^cargo$`, "rust-toolchain.toml": `^cargo$`,
	}
	// programs are those of the tools that are not called by their own names.
	programs = map[string]string{
		"node": "node|npm|npx|pnpm|yarn", "nodejs": "node|npm|npx|pnpm|yarn", "golang": "go",
		"python": "python3?|pip|pytest|tox|uv", "rust": "cargo",
	}
)

// inspectTools gives one member for each tool. Nothing of it is compared: a workflow that runs it is its test.
func inspectTools(in check.Inspection, tools []deps.Change, steps []action.Step) (all []check.Inspected) {
	if len(tools) == 0 {
		return nil
	}
	words := workflow.ReadWords(in.Head)
	for _, tool := range tools {
		m := evidence.Member{Dependency: tool.Dependency, File: tool.File, Line: tool.Line, Tool: true}
		for _, c := range in.Changes {
			if c.Ecosystem == evidence.Tools && c.Name == tool.Name {
				m.Workflows = distinct(slices.Concat(m.Workflows, running(in.Head, c, words, steps)))
			}
		}
		all = append(all, check.Inspected{Member: m})
	}
	return all
}

// running lists the workflows that run a tool in the version that one file pins.
func running(tree fs.FS, c deps.Change, words workflow.Words, steps []action.Step) []string {
	name := path.Base(c.File)
	reader := regexp.QuoteMeta(strings.TrimPrefix(name, ".")) + "$"
	switch {
	case deps.EcosystemOf(c.File) == "actions":
		commands := action.Commands(tree, c.File)
		if !slices.ContainsFunc(strings.Split(c.To, ", "), func(version string) bool { return strings.Contains(commands, version) }) {
			return nil
		}
		return action.Workflows(c.File, steps)
	case deps.HoldsHooks(c.File):
		return words.Naming(runsHooks)
	case deps.EcosystemOf(c.File) == "": // It is one of Hermit's links.
		reader = `hermit`
	case readers[name] != "":
		reader += "|" + readers[name]
	}
	program := cmp.Or(programs[c.Name], regexp.QuoteMeta(path.Base(c.Name)))
	return words.Naming(regexp.MustCompile(reader), regexp.MustCompile(`(^|/)(`+program+`)$`))
}
