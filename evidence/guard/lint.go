package guard

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/testside"
	"autonom/evidence/lazy"
)

var (
	// linting matches a linter, a type checker, or a program that may start one.
	linting = lazy.Compile(`(?i)lint|\b(mypy|pyright|pytype|ty|ruff|flake8?|pyflakes|pycodestyle|bandit|staticcheck|revive|gosec|clippy|rubocop|` +
		`xo|standardx?|biome|jshint|gts|tox|nox|hatch|pre-commit|turbo|nx|lerna|[\w-]+-scripts)\b`)
	// compiling matches what silences a compiler, which a test runner may start unasked.
	compiling = lazy.Compile(`@ts-|build |[jt]sconfig`)
)

// Unlinted lowers the findings on silenced linters if the commands start none, since then no check gains by it.
func Unlinted(c Change, found []evidence.Finding, commands []string) []evidence.Finding {
	silences := func(f evidence.Finding) bool {
		isSilencer := f.Kind == silenced || f.Kind == "lint_silenced"
		return isSilencer && !compiling.MatchString(f.File+" "+f.Message)
	}
	if !slices.ContainsFunc(found, silences) {
		return found
	}
	if linting.MatchString(strings.Join(testside.Read(c.Base, c.Head, c.Files, c.settled().roles).Reached(commands), "\n")) {
		return found
	}
	for i, f := range found {
		if silences(f) {
			found[i].Kind = "lint_relaxed"
		}
	}
	return found
}
