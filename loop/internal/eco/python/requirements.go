package python

// This file chooses which of a project's extras, groups and requirements files its tests need.

import (
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/eco/workflow"
)

// A selection is what to install beside a project's own dependencies.
type selection struct {
	extras, groups []string
	files          []string // of requirements, from the project's directory
	lines          []string // further requirements
}

// These match the names of extras and groups, and what sets a requirements file's name apart.
var (
	forRunning     = lazy.Compile(`^(|base|common|main|prod|production)$`)
	forTests       = lazy.Compile(`^(tests?|testing)$`)
	forLinters     = lazy.Compile(`^(lint|linting|typing|types|mypy)$`)
	forDevelopment = lazy.Compile(`^(dev|devel|develop|development)$`)
	fileTrim       = lazy.Compile(`[-_/]?requirements|\.txt$|[-_./]`)
)

// offered lists all that a project has to choose from.
func offered(tree *git.Tree, pr project) (s selection) {
	for _, file := range tree.Paths() {
		name := strings.TrimPrefix(file, pr.dir+"/")
		if path.Ext(name) == ".txt" && within(file, pr.dir) && strings.Contains(name, "requirements") {
			s.files = append(s.files, name)
		}
	}
	if m := pr.manifest; m != nil {
		s.extras = m.extras()
		s.groups = slices.AppendSeq(slices.Collect(maps.Keys(m.pyproject.Groups)), maps.Keys(m.pyproject.Tool.Poetry.Group))
		if len(m.pyproject.Tool.Poetry.Dev)+len(m.pyproject.Tool.UV.Dev) > 0 {
			s.groups = append(s.groups, "dev")
		}
	}
	return s
}

// named keeps the extras, groups and files whose names match one of the patterns.
func (s selection) named(patterns ...*lazy.Regexp) selection {
	other := func(name string) bool {
		return !slices.ContainsFunc(patterns, func(p *lazy.Regexp) bool { return p.MatchString(name) })
	}
	return selection{
		extras: slices.DeleteFunc(slices.Clone(s.extras), other),
		groups: slices.DeleteFunc(slices.Clone(s.groups), other),
		files:  slices.DeleteFunc(slices.Clone(s.files), func(file string) bool { return other(fileTrim.ReplaceAllString(file, "")) }),
	}
}

func (s selection) with(more selection) selection {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return selection{union(s.extras, more.extras), union(s.groups, more.groups), union(s.files, more.files), union(s.lines, more.lines)}
}

func (s selection) empty() bool { return len(s.extras)+len(s.groups)+len(s.files)+len(s.lines) == 0 }

// selections gives what a developer would install and, for when that cannot be had, the least that tests are likely to need.
func selections(tree *git.Tree, pr project, ci workflow.Hints) (full, least selection) {
	all := offered(tree, pr)
	tests := all.named(forTests)
	if tests.empty() {
		tests = all.named(forDevelopment)
	}
	least = all.named(forRunning).with(tests)
	full = least.with(all.named(forLinters)).with(all.mentioned(installCommands(tree, pr, ci)))
	if pr.manifest != nil {
		full = full.with(all.inTox(pr.manifest.files["tox.ini"]))
	}
	// A group for development may be where the test runner's plugins are, or the linters.
	hasLinter := pr.manifest.requires("ruff") || pr.manifest.requires("mypy")
	if hasLinter || !tests.empty() && lockOf(tree, pr) != "" {
		full = full.with(selection{groups: all.named(forDevelopment).groups})
	}
	return full, least
}

// gets reports whether a project's environment is to have a distribution.
func gets(tree *git.Tree, pr project, ci workflow.Hints, name string) bool {
	full, _ := selections(tree, pr, ci)
	lines := full.lines
	for _, file := range full.files {
		lines = append(lines, strings.Split(readText(tree, pr.dir, file), "\n")...)
	}
	return pr.manifest.requires(name) || namesAmong(lines, name)
}

var (
	installs     = lazy.Compile(`\b(pip3? install|uv (sync|run)|poetry install)\b`)
	extrasOption = lazy.Compile(`(?:\.\[|--extras?[ =]|-E )["']?([\w,-]+)`)
	groupsOption = lazy.Compile(`--(?:group|with)[ =]([\w,-]+)`)
	fileOption   = lazy.Compile(`(?:^|\s)(?:-U?r|--requirement)[ =]*(?:\{toxinidir\}/|\./)?([\w./-]+)`)
	pytestPlugin = lazy.Compile(`(?:^|\s)(pytest-[\w-]+)`)
	toxSection   = lazy.Compile(`(?ms)^\[testenv\]\s*$(.*?)(?:^\[|\z)`)
	toxSetting   = lazy.Compile(`(?m)^(deps|extras|dependency_groups) *=(.*(?:\n[ \t]+.*)*)`)
	requirement  = lazy.Compile(`^[A-Za-z0-9][\w.-]*(\[[\w., -]*\])? *([<>=!~][\w.*+!<>=~, -]*)? *(;[\w.<>=!~ '"(),-]+)?$`)
)

// installCommands gives those of CI and of nox, one to a line.
func installCommands(tree *git.Tree, pr project, ci workflow.Hints) string {
	text := installsOfNox(readText(tree, pr.dir, "noxfile.py"))
	for _, c := range ci.Commands {
		if c.Dir == pr.dir && installs.MatchString(c.Text) {
			text += c.Text + "\n"
		}
	}
	return text
}

var (
	// testSession matches the body of a function of nox's that is named for the ordinary tests.
	testSession = lazy.Compile(`(?m)^def (?:tests?|pytest|unit)\(.*\n(?:(?:[ \t)].*)?\n)*`)
	noxInstall  = lazy.Compile(`\.install\(([^)]*)\)`)
	quoted      = lazy.Compile(`["']([^"'\n]*)["']`)
)

// installsOfNox writes what a noxfile installs for its tests as commands of pip.
func installsOfNox(noxfile string) (commands string) {
	for _, call := range noxInstall.FindAllStringSubmatch(testSession.FindString(strings.ReplaceAll(noxfile, "\r", "")+"\n"), -1) {
		commands += "pip install"
		for _, argument := range quoted.FindAllStringSubmatch(call[1], -1) {
			commands += " " + argument[1]
		}
		commands += "\n"
	}
	return commands
}

// mentioned keeps what the options of install commands ask for, and adds the plugins of pytest that they name.
func (s selection) mentioned(commands string) selection {
	values := func(option *lazy.Regexp) (found []string) {
		for _, m := range option.FindAllStringSubmatch(commands, -1) {
			found = append(found, strings.Split(m[1], ",")...)
		}
		return found
	}
	among := func(option *lazy.Regexp, known []string) []string {
		return slices.DeleteFunc(values(option), func(name string) bool { return !slices.Contains(known, name) || strings.Contains(name, "doc") })
	}
	chosen := selection{among(extrasOption, s.extras), among(groupsOption, s.groups), among(fileOption, s.files), values(pytestPlugin)}
	if strings.Contains(commands, "--all-extras") {
		chosen.extras = s.extras
	}
	return chosen
}

// usualFactor matches the condition on a line of tox's that is for the ordinary tests, or for all environments but some.
var usualFactor = lazy.Compile(`^(([\w-]+,)*(unit|tests?|pytest|py)(,[\w-]+)*|!pypy\w*): +`)

// inTox gives what tox's ordinary test environments install. A line for only some others is left out.
func (s selection) inTox(settings string) selection {
	var options string
	var lines []string
	for _, m := range toxSetting.FindAllStringSubmatch(toxSection.FindString(strings.ReplaceAll(settings, "\r", "")), -1) {
		for line := range strings.Lines(m[2]) {
			line, _, _ = strings.Cut(line, "#")
			line = usualFactor.ReplaceAllString(strings.TrimSpace(line), "")
			switch {
			case m[1] == "extras":
				options += " --extra " + strings.ReplaceAll(line, " ", "")
			case m[1] == "dependency_groups":
				options += " --group " + strings.ReplaceAll(line, " ", "")
			case requirement.MatchString(line):
				lines = append(lines, line)
			case strings.HasPrefix(line, "-r") || strings.HasPrefix(line, ".["):
				options += " " + line
			}
		}
	}
	return s.mentioned(options).with(selection{lines: lines})
}

// lockOf names the project's lockfile, or is empty.
func lockOf(tree *git.Tree, pr project) string {
	for _, name := range []string{"uv.lock", "poetry.lock"} {
		if tree.ObjectID(path.Join(pr.dir, name)) != "" {
			return name
		}
	}
	return ""
}
