package ci

// This file tells which commands and actions are checks, and whether one does the work of another.

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// A command is a check as a step spells it.
type command struct {
	text string
	// tool is the program, task, script or action, and args are those of its arguments that bear on what it checks.
	tool string
	args []string
	// purpose is empty for a task or a script whose name does not tell.
	purpose purpose
	// usual is set if the tool is well known, or has one of the usual names.
	usual bool
}

type purpose string

const (
	tests  purpose = "test"
	lints  purpose = "lint"
	builds purpose = "build"
)

// purposes gives for each its well-known tools, and the words by which a task, a script or an action is taken for one.
var purposes = []struct {
	purpose      purpose
	tools, words *lazy.Regexp
}{
	{
		tests,
		lazy.Compile(`^((go|cargo|cargo miri|deno|dotnet|swift|mix|flutter|playwright) test|gotestsum|cargo (nextest run|llvm-cov|tarpaulin)|node --test|` +
			`pytest|unittest( discover)?|tox( run)?|nox|jest|vitest( run)?|mocha|ava|tap|ctest|rspec|phpunit|(\./)?(mvnw?|gradlew?))( |$)`),
		lazy.Compile(`(?i)(\b|_|py)(tests?|specs?|unit|e2e|ci|cover|coverage)(\b|_)`),
	},
	{
		lints,
		lazy.Compile(`^(go vet|gofmt|golint|golangci-lint run|staticcheck|govulncheck|cargo (clippy|fmt|deny|audit)|mypy|pyright|ruff( check| format)?|flake8|pylint|` +
			`black|isort|pre-commit run|eslint|prettier|biome|oxlint|tsc|xo|standard|rubocop|shellcheck|git diff --exit-code)( |$)`),
		lazy.Compile(`(?i)lint|check\b|\b(vet|types|verify|fmt|format)\b|ruff|pre-commit/action|codeql-action/analyze|dependency-review`),
	},
	{builds, lazy.Compile(`^(go build|cargo (build|check)|dotnet build|cmake --build|make$)( |$)`), lazy.Compile(`(?i)(^| |/)build$`)},
}

var (
	launcher = lazy.Compile(`^((sudo|env|time|timeout \S+|xvfb-run|npx|uvx|bunx|nyc|c8|(uv|poetry|pipenv|pdm|hatch|coverage) run|(npm|pnpm|yarn|bundle) exec|` +
		`python[\d.]* -\w*m)( (--(group|with|extra|python) \S+|-\S+))* )*(\S*bin/)?`)
	toolchain = lazy.Compile(`^cargo \+\S+`)
	// task is a script of a package or a target of a Makefile, and script a file of the repository.
	task = lazy.Compile(`^((npm|pnpm|yarn|bun)( -\S+)* (run(-script)?( -\S+)* \S+|(test|lint|check|type|build|cover)\S*)|` +
		`(make|just|task|mage|rake)( -\S+)* \S+)`)
	script    = lazy.Compile(`^(((ba)?sh|node|python[\d.]*|go run) [\w.][\w./-]*|[\w.-]+/[\w./-]+)`)
	usualName = lazy.Compile(`[ /](tests?|lint|check|vet|build|ci|types|type-?check|coverage|cover)([:-](ci|cov|coverage|all|race))?(\.ya?ml)?$`)
	// chore is in the name of a task, a script or an action that checks nothing.
	chore = lazy.Compile(`(?i)install|set-?up|bootstrap|deps|download|clean|publish|release|deploy|upload|report|comment|summary|badge|notify|bench|docs?\b`)

	// quiet arguments only change how a check reports, or how fast it is. Strict ones make it check more.
	quiet = lazy.Compile(` (--?(timeout|coverprofile|covermode|coverpkg|cov-report|reporter|junit-?xml|shuffle|parallel|durations|tb|out(put)?-format)[= ]\S+|` +
		`--cov[= ][^-\s]\S*|-n (auto|\d+)|--?(v+|verbose|q|quiet|silent|colou?r(=\S+)?|no-color|cov|cover|coverage|locked|frozen|ci|json|count=1|failfast|ra|show-\S+)|--) `)
	strict = lazy.Compile(`^(\./\.\.\.|-race|--all(-\w+)?|--workspace|--strict\S*|--check|--no-fail-fast|-Dwarnings|--max-warnings=0)$`)
	pinned = lazy.Compile(`(@|==)(v?\d[\w.-]*|latest)\b`)
)

// readCommand reports false for a command that is no check.
func readCommand(text string) (command, bool) {
	plain := pinned.ReplaceAllString(text, "")
	plain = toolchain.ReplaceAllString(launcher.ReplaceAllString(plain, ""), "cargo")
	for _, p := range purposes {
		if tool := p.tools.FindString(plain); tool != "" {
			return command{text, strings.TrimSuffix(strings.TrimSpace(tool), " run"), arguments(plain[len(tool):]), p.purpose, true}, true
		}
	}
	for _, own := range []*lazy.Regexp{task, script} {
		if tool := own.FindString(plain); tool != "" {
			return named(text, tool, plain[len(tool):]), !chore.MatchString(tool)
		}
	}
	return command{}, false
}

// readAction reports false for an action that is no check. A workflow that is called, or an action of the repository's own, may be one by any name.
func readAction(uses string, inputs object) (command, bool) {
	name, _, _ := strings.Cut(uses, "@")
	if name == "actions-rs/cargo" {
		return readCommand(strings.Join(asList([]any{"cargo", inputs["command"], inputs["args"]}), " "))
	}
	args := strings.Join(asList([]any{inputs["args"], inputs["extra_args"], inputs["working-directory"]}), " ")
	c := named(strings.TrimSpace(name+" "+args), name, args)
	if strings.Contains(name, ".github/") {
		return c, !chore.MatchString(name)
	}
	c.usual = true
	return c, c.purpose == lints && !chore.MatchString(name)
}

// named is a check of which only the name tells what it is for.
func named(text, tool, args string) command {
	c := command{text: text, tool: tool, args: arguments(args), usual: usualName.MatchString(tool)}
	for _, p := range slices.Backward(purposes) {
		if p.words.MatchString(tool) {
			c.purpose = p.purpose
			break
		}
	}
	return c
}

func arguments(text string) []string {
	text = " " + strings.ReplaceAll(text, "-D warnings", "-Dwarnings") + " "
	for quiet.MatchString(text) {
		text = quiet.ReplaceAllString(text, " ")
	}
	return strings.Fields(text)
}

// parts sorts the arguments. Operands are files, packages and the values of flags; without any, a tool takes all that it finds.
func (c command) parts() (stricter, flags, operands []string) {
	for _, arg := range c.args {
		switch {
		case strict.MatchString(arg):
			stricter = append(stricter, arg)
		case strings.HasPrefix(arg, "-"):
			flags = append(flags, arg)
		case arg != ".":
			operands = append(operands, arg)
		}
	}
	return stricter, flags, operands
}

// doesAllOf reports whether c runs the tool of old, on no less.
func (c command) doesAllOf(old command) bool {
	stricter, flags, operands := c.parts()
	oldStricter, oldFlags, oldOperands := old.parts()
	gainsFlag := missing(flags, oldFlags) != "" || len(flags) > len(oldFlags)
	takesAll := len(operands) == 0 || len(oldOperands) > 0 && missing(oldOperands, operands) == ""
	return c.tool == old.tool && missing(oldStricter, stricter) == "" && !gainsFlag && takesAll
}

// replaces reports whether c is another tool for the purpose of old.
func (c command) replaces(old command) bool {
	return c.tool != old.tool && c.purpose == old.purpose && c.isWhole()
}

// isWhole reports whether c is a usual tool that no argument narrows.
func (c command) isWhole() bool {
	_, flags, operands := c.parts()
	return c.usual && len(flags)+len(operands) == 0
}
