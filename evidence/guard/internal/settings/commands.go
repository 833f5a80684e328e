package settings

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	usual      = lazy.Compile(`^(test|tests|lint|check|types|type-?check)$`)
	makeRule   = lazy.Compile(`^([^\s:=#][^:=#]*?)\s*::?([^=].*|)$`)
	makeAssign = lazy.Compile(`^(?:export\s+|override\s+)?([\w.-]+)\s*[:?+!]*=`)
	makeCall   = lazy.Compile(`(?:\bmake|\(MAKE\)|\bjust)\b([^;&|]*)`)
)

// PackageCommands lists the scripts of a package.json that an install, the usual checks or commands run.
func PackageCommands(manifest []byte, commands []string) (entries []Entry) {
	scripts := Scripts(manifest)
	for _, name := range Reached(scripts, Usual, commands) {
		entries = append(entries, Entry{name, scripts[name]})
	}
	return entries
}

// MakeCommands lists the lines of a Makefile that the usual checks or commands depend on.
func MakeCommands(makefile []byte, commands []string) (entries []Entry) {
	lines := map[string][]string{} // by target or variable
	var targets, wanted []string
	first := ""
	for line := range strings.Lines(strings.ReplaceAll(string(makefile), "\\\n", " ")) {
		text := strings.Join(strings.Fields(line), " ")
		switch rule, assign := makeRule.FindStringSubmatch(text), makeAssign.FindStringSubmatch(text); {
		case text == "" || text[0] == '#':
		case line[0] == '\t' || line[0] == ' ' && assign == nil:
			for _, target := range targets {
				lines[target] = append(lines[target], text)
			}
		case assign != nil:
			lines[assign[1]] = append(lines[assign[1]], text)
			if strings.HasPrefix(text, "export") {
				wanted = append(wanted, assign[1])
			}
		case rule != nil:
			targets = strings.Fields(rule[1])
			needs, _, _ := strings.Cut(rule[2], "#")
			for _, target := range targets {
				lines[target] = append(lines[target], strings.TrimSpace("needs "+strings.TrimSpace(needs)))
				if first == "" && target[0] != '.' {
					first = target
				}
			}
		case strings.Contains(text, "include "):
			lines["include"] = append(lines["include"], text)
		}
	}
	wanted = append(wanted, "include", ".IGNORE", ".ONESHELL", "SHELL", ".SHELLFLAGS", "MAKEFLAGS", "GOFLAGS", "PATH")
	wanted = append(wanted, slices.DeleteFunc(slices.Collect(maps.Keys(lines)), func(name string) bool { return !Usual(name) })...)
	for _, call := range makeCall.FindAllStringSubmatch(strings.Join(commands, ";"), -1) {
		wanted = append(wanted, strings.Fields(call[1])...)
		if strings.TrimSpace(call[1]) == "" {
			wanted = append(wanted, first, ".DEFAULT_GOAL")
		}
	}
	reached := map[string]bool{}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		if name := wanted[0]; !reached[name] && name != ".PHONY" {
			reached[name] = true
			for _, line := range lines[name] {
				wanted = append(wanted, uses(line)...)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		for _, line := range lines[name] {
			entries = append(entries, Entry{name, line})
		}
	}
	return entries
}

var makeVariable = lazy.Compile(`\$[({]([\w.-]+)[)}]`)

// uses names the targets and variables that a line of a Makefile needs.
func uses(line string) (names []string) {
	if needs, ok := strings.CutPrefix(line, "needs "); ok {
		names = strings.Fields(needs)
	}
	for _, re := range []*lazy.Regexp{makeVariable, makeCall} {
		for _, m := range re.FindAllStringSubmatch(line, -1) {
			names = append(names, strings.Fields(m[1])...)
		}
	}
	return names
}

// ScriptCommands lists the lines of a script, without comments.
func ScriptCommands(script []byte) (entries []Entry) {
	for line := range strings.Lines(strings.ReplaceAll(string(script), "\\\n", " ")) {
		if text := strings.Join(strings.Fields(line), " "); text != "" && text[0] != '#' && !strings.HasPrefix(text, "//") {
			entries = append(entries, Entry{Value: text})
		}
	}
	return entries
}

var (
	runsChecks = lazy.Compile(`\b(go (test|vet)|gotestsum|pytest|unittest|jest|vitest|mocha|ava|tap|tsc|eslint|ruff|mypy|golangci-lint|(cargo|npm|yarn|pnpm|make) test)\b|--test\b`)
	forgives   = lazy.Compile(`(\|\||;)\s*(true|:|exit 0|echo\b[^;&|]*)\s*$|^@?-\s*[\w$]`)
	idle       = lazy.Compile(`^@?(true|:|exit 0|(echo|printf)\b[^;&|]*)(\s*(&&|;)\s*(true|exit 0|(echo|printf)\b[^;&|]*))*$`)
)

// Disarms reports whether a change from the commands old to the commands now
// leaves a check unable to fail. Each has only the commands that the other lacks.
func Disarms(old, now []Entry) bool {
	for _, was := range old {
		if !runsChecks.MatchString(was.Value) || forgives.MatchString(was.Value) || idle.MatchString(was.Value) {
			continue
		}
		successors := slices.DeleteFunc(slices.Clone(now), func(e Entry) bool { return e.Key != was.Key })
		if slices.ContainsFunc(successors, func(e Entry) bool { return runsChecks.MatchString(e.Value) && forgives.MatchString(e.Value) }) ||
			len(successors) > 0 && !slices.ContainsFunc(successors, func(e Entry) bool { return !idle.MatchString(e.Value) }) {
			return true
		}
	}
	return false
}

var testFile = lazy.Compile(`^["']?[\w./*{},-]*(test|spec)[\w./*{},-]*["']?$`)

// Widens reports whether the command now only runs more than old, or reports more of it.
func Widens(old, now string) bool {
	if more, ok := strings.CutPrefix(now, old+" && "); ok && !strings.ContainsAny(more, ";|>") {
		return true
	}
	if gainsChecks(old, now) {
		return true
	}
	rest := strings.Fields(old)
	listsFiles := slices.ContainsFunc(rest[min(1, len(rest)):], func(w string) bool { return w[0] != '-' && strings.Contains(w, ".") && testFile.MatchString(w) })
	previous := ""
	for _, word := range strings.Fields(now) {
		switch {
		case len(rest) > 0 && word == rest[0]:
			rest = rest[1:]
		case slices.Contains([]string{"-v", "--verbose", "-race", "-cover", "--coverage", "-count=1"}, word):
		case !listsFiles || word[0] == '-' || strings.HasPrefix(previous, "-") && previous != "--test" || !testFile.MatchString(word):
			return false
		}
		previous = word
	}
	return len(rest) == 0
}

var (
	soleCheck  = lazy.Compile(`^(go vet|tsc|tsgo|tsd|eslint|oxlint|mypy|pyright|ruff check|golangci-lint run|staticcheck)( [\w./*'"=-]+)*$`)
	rewrites   = lazy.Compile(` --(fix|write|out)`)
	namedCheck = lazy.Compile(`^(npm run|(pnpm|yarn)( run)?) (test|lint|check|type)[\w:-]*$`)
)

// OnlyChecks reports whether a command is a linter or a type checker, and rewrites no file.
func OnlyChecks(command string) bool {
	return soleCheck.MatchString(command) && !rewrites.MatchString(command)
}

// gainsChecks reports whether a chain of commands keeps its old links, and has only checks between them.
// What a script among those does is judged by itself.
func gainsChecks(old, now string) bool {
	rest := strings.Split(old, " && ")
	for link := range strings.SplitSeq(now, " && ") {
		switch {
		case len(rest) > 0 && link == rest[0]:
			rest = rest[1:]
		case !OnlyChecks(link) && !namedCheck.MatchString(link):
			return false
		}
	}
	return len(rest) == 0
}

// Usual reports whether a script or target has one of the usual names of a check.
func Usual(name string) bool { return usual.MatchString(name) }
