package ci

import (
	"fmt"
	"slices"
	"strings"

	"autonom/evidence/internal/lazy"
)

// A deed is one command, script or action.
type deed struct {
	// what is the command, or the action with those of its inputs that matter. Neither has versions.
	what     string
	isAction bool
	// setting is what else its step says, such as a directory or variables.
	setting string
	// limits may keep it from running, or from failing.
	limits []string
}

func (d deed) asOftenAs(other deed) bool { return missing(d.limits, other.limits) == "" }

var (
	stepKeys = []string{"name", "id", "run", "uses", "with", "env", "if", "continue-on-error", "timeout-minutes"}

	harmlessInput = lazy.Compile(`^((enable-|prune-|package-manager-)?cache(-dependency-(path|glob))?|[\w-]*version-file|fetch-depth|fetch-tags|` +
		`allow-prereleases|check-latest): |^persist-credentials: false$|^(github-)?token: \$\{\{ *(secrets\.GITHUB_TOKEN|github\.token) *\}\}$`)
	versionInput = lazy.Compile(`^([\w-]*version|toolchain): (\$\{\{ *(matrix|env)\.[\w.-]+ *\}\}|(.*))$`)
	pinned       = lazy.Compile(`(\w)(@|==)(v?\d[\w.-]*|latest\b)`)
)

func readStep(step object) (deeds []deed) {
	setting := strings.Join(slices.Concat(others(step, stepKeys), variables(step["env"])), "\n")
	if step["uses"] != nil {
		action, _, _ := strings.Cut(fmt.Sprint(step["uses"]), "@")
		inputs := slices.DeleteFunc(flatten("", step["with"]), func(input string) bool {
			m := versionInput.FindStringSubmatch(input)
			return harmlessInput.MatchString(input) || m != nil && version.MatchString(m[4])
		})
		return []deed{{what: strings.Join(append([]string{action}, inputs...), " "), isAction: true, setting: setting}}
	}
	var commands []string
	for line := range strings.Lines(pinned.ReplaceAllString(fmt.Sprint(step["run"]), "$1")) {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' {
			commands = append(commands, text)
		}
	}
	script := strings.Join(commands, "\n")
	for command := range strings.SplitSeq(strings.ReplaceAll(script, " && ", "\n"), "\n") {
		deeds = append(deeds, deed{what: command, setting: setting})
	}
	// In any other script, one line may decide what the next ones do.
	if slices.ContainsFunc(deeds, func(d deed) bool { return !d.ordinary() }) {
		return []deed{{what: script, setting: setting}}
	}
	return deeds
}

const (
	// argument is a word in which the shell finds nothing to run, and which is no address.
	argument = ` +(?:[\w.,=/*'"\[\]+-]|\$\{\{ *matrix\.[\w.-]+ *\}\})+`
	// installed is a flag, a part of the repository, or a well-known tool.
	installed = ` +(?:--?[a-zA-Z-]+|(?:-r|--group|--extra|--with) [\w./-]+|--(?:include|omit)=\w+|['"]?\.[\w.,/\[\]-]*['"]?|` +
		`pip|setuptools|wheel|build|uv|poetry|tox(?:-uv|-gh-actions)?|nox|pytest(?:-cov)?|coverage|ruff|mypy|flake8|npm|pnpm|yarn|corepack)`
	usualTask = `(?:tests?|lint|check|vet|build|install|types|type-?check|coverage|cover|bench|benchmark)(?:[:-](?:ci|cov|unit|types|all|race))?`
)

var (
	setUpAction = lazy.Compile(`^(actions/(checkout|setup-\w+)|astral-sh/setup-uv|pnpm/action-setup|oven-sh/setup-bun|denoland/setup-deno|` +
		`dtolnay/rust-toolchain|Swatinem/rust-cache|ruby/setup-ruby)$`)
	storingAction  = lazy.Compile(`^(actions/(cache|upload-artifact|upload-code-coverage)|codecov/codecov-action|coverallsapp/github-action)( |$)`)
	checkingAction = lazy.Compile(`^(golangci/golangci-lint-action|dominikh/staticcheck-action|golang/govulncheck-action|astral-sh/ruff-action|` +
		`actions/dependency-review-action|pre-commit/action)$`)

	installing = lazy.Compile(`^((npm|pnpm|yarn|bun) (ci|install|i)|yarn|corepack enable|(python3? -m |uv )?pip3? install|uv sync|poetry install|` +
		`go mod download|go version|cargo fetch|bundle install)(` + installed + `)*$`)
	checking = lazy.Compile(`^((go (test|vet|build)|cargo (test|clippy|build|check)|golangci-lint run|staticcheck|govulncheck|node --test|` +
		`(python3? -m |npx |(uv|poetry) run( --[a-z-]+)* )?(pytest|unittest|tox|nox|mypy|pyright|ruff check|flake8|eslint|tsc|jest|vitest|mocha))(` + argument + `)*|` +
		`((npm|pnpm|yarn|bun)( run)?|make) ` + usualTask + `( --if-present)?)$`)
	rewriting = lazy.Compile(` (--fix|--write|-u\b|--?(snapshot-)?update)`)
)

// setsUp reports whether a deed only fetches the commit or a toolchain.
func (d deed) setsUp() bool { return d.isAction && setUpAction.MatchString(d.what) }

// supports reports whether a deed is known to check nothing.
func (d deed) supports() bool {
	if d.isAction {
		return d.setsUp() || storingAction.MatchString(d.what)
	}
	return installing.MatchString(d.what)
}

// knownCheck reports whether a deed runs the repository's own tests or linters, and mends nothing for them.
func (d deed) knownCheck() bool {
	if d.isAction {
		return checkingAction.MatchString(d.what)
	}
	return checking.MatchString(d.what) && !rewriting.MatchString(d.what)
}

// ordinary reports whether a deed gives a change no power that its tests lack.
func (d deed) ordinary() bool { return d.supports() || d.knownCheck() }

var testing = lazy.Compile(`(?i)\b(py)?tests?([^.\w]|$)|lint|check|verify`)

// checks reports whether a deed may be a check. In a workflow that runs on commits, any unknown one may.
func (d deed) checks(onCommits bool) bool {
	return !d.supports() && (onCommits || d.knownCheck() || testing.MatchString(d.what))
}
