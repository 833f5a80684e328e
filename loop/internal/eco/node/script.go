package node

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
)

// A testScript is the steps of a detected test check that must not keep its tests from running.
type testScript struct {
	// Linters are left out, since each is a check of its own.
	Linters []scriptStep `json:"linters"`
	// Prelude runs, since it may build what the tests need. If a step of it fails, the script goes on.
	Prelude []scriptStep `json:"prelude"`
}

// A scriptStep is one command of a script.
type scriptStep struct {
	Program string `json:"program"`
	Text    string `json:"text"` // as the script has it
}

// owner is the package that has the program.
func (l scriptStep) owner() string {
	if l.Program == "tsc" {
		return "typescript"
	}
	return l.Program
}

var linterPrograms = []string{
	"eslint", "xo", "standard", "semistandard", "ts-standard", "prettier", "jshint", "tslint", "oxlint", "biome", "tsd", "template-oss-check",
	"stylelint", "markdownlint", "markdownlint-cli2", "cspell", "eclint", "editorconfig-checker", "jscs", "lockfile-lint",
}

var buildStep = lazy.Compile(`^(tsc|tsup|rollup)\b|\bbuild$`)

// linters lists the linters that running a script is sure to call, in its own directory.
func (p *project) linters(script string) []scriptStep {
	return p.lintersOf(script, map[string]bool{}, new(bool))
}

// lintersOf follows the scripts that are not seen yet. built is set once a step has built anything.
func (p *project) lintersOf(script string, seen map[string]bool, built *bool) (found []scriptStep) {
	if seen[script] || p.scripts[script] == "" {
		return nil
	}
	seen[script] = true
	for _, name := range []string{"pre" + script, script, "post" + script} {
		for _, text := range check.Chain(p.scripts[name]) {
			env, argv, plain := check.Plain(text)
			if !plain || argv[0] == "cd" {
				break
			}
			checksTypes := argv[0] == "tsc" && slices.Contains(argv, "--noEmit") && !slices.Contains(argv, "false")
			*built = *built || buildStep.MatchString(text) && !checksTypes
			writes := slices.ContainsFunc(argv, func(arg string) bool { return slices.Contains([]string{"--fix", "--write", "-w", "--watch"}, arg) })
			switch {
			case len(env) > 0:
			case (argv[0] == "tsd" || checksTypes) && *built: // it reads what was built, so it cannot run apart
			case (slices.Contains(linterPrograms, argv[0]) || checksTypes) && !writes:
				found = append(found, scriptStep{argv[0], text})
			default:
				for _, called := range p.calledScripts(argv) {
					found = append(found, p.lintersOf(called, seen, built)...)
				}
			}
		}
	}
	return found
}

var testRunner = lazy.Compile(`^((npx|cross-env|\w+=\S*) )*(jest|vitest|_?mocha|ava|tape?|uvu|jasmine|nyc|c8|node (.* )?--test)( |$)`)

// prelude lists the programs of packages that a command calls before its first known runner of tests.
func (p *project) prelude(command string) (found []scriptStep) {
	steps := p.expand([]string{command}, map[string]bool{})
	for _, text := range steps[:max(slices.IndexFunc(steps, testRunner.MatchString), 0)] {
		if _, argv, plain := check.Plain(text); plain && (argv[0] == "npx" || !slices.Contains(callers, argv[0])) {
			found = append(found, scriptStep{argv[0], text})
		}
	}
	return found
}

// calledScripts is calledScript for a command that may start several: by a pattern of pnpm's, or through npm-run-all.
func (p *project) calledScripts(argv []string) []string {
	name, all := calledScript(argv), slices.Sorted(maps.Keys(p.scripts))
	if argv[0] == "pnpm" && len(name) > 2 && name[0] == '/' && name[len(name)-1] == '/' {
		pattern, err := regexp.Compile(name[1 : len(name)-1])
		return slices.DeleteFunc(all, func(script string) bool { return err != nil || !pattern.MatchString(script) })
	}
	if !slices.Contains([]string{"npm-run-all", "run-s", "run-p"}, argv[0]) {
		return []string{name}
	}
	asPath := strings.NewReplacer(":", "/", "/", ":").Replace
	return slices.DeleteFunc(all, func(script string) bool {
		return !slices.ContainsFunc(argv[1:], func(glob string) bool { return doublestar.MatchUnvalidated(asPath(glob), asPath(script)) })
	})
}

// calledScript gives the name of the script that a command has a package manager run, or "".
func calledScript(argv []string) string {
	isBunsRunner := len(argv) > 1 && argv[0] == "bun" && argv[1] == "test"
	if len(argv) == 0 || !slices.Contains([]string{"npm", "yarn", "pnpm", "bun"}, argv[0]) || isBunsRunner {
		return ""
	}
	words := slices.DeleteFunc(slices.Clone(argv[1:]), func(arg string) bool {
		return slices.Contains([]string{"run", "run-script", "-s", "--silent"}, arg)
	})
	if len(words) != 1 {
		return ""
	}
	return words[0]
}

// expand replaces each step that calls a script by that script's own steps.
func (p *project) expand(steps []string, seen map[string]bool) (all []string) {
	for _, step := range steps {
		script := ""
		if _, argv, plain := check.Plain(step); plain {
			script = calledScript(argv)
		}
		if p.scripts[script] == "" || seen[script] {
			all = append(all, step)
			continue
		}
		seen[script] = true
		for _, name := range []string{"pre" + script, script, "post" + script} {
			all = append(all, p.expand(check.Chain(p.scripts[name]), seen)...)
		}
	}
	return all
}
