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

// A linter is one command of a script that only complains.
type linter struct {
	Program string `json:"program"`
	Text    string `json:"text"` // as the script has it
}

var linterPrograms = []string{
	"eslint", "xo", "standard", "semistandard", "ts-standard", "prettier", "jshint", "tslint", "oxlint", "biome", "tsd", "template-oss-check",
}

var buildStep = lazy.Compile(`^(tsc|tsup|rollup)\b|\bbuild$`)

// linters lists the linters that running a script is sure to call, in its own directory.
func (p *project) linters(script string, seen map[string]bool) (found []linter) {
	if seen[script] || p.scripts[script] == "" {
		return nil
	}
	seen[script] = true
	for _, name := range []string{"pre" + script, script, "post" + script} {
		built := false
		for _, text := range check.Chain(p.scripts[name]) {
			built = built || buildStep.MatchString(text)
			env, argv, plain := check.Plain(text)
			if !plain || argv[0] == "cd" {
				break
			}
			writes := slices.ContainsFunc(argv, func(arg string) bool { return arg == "--fix" || arg == "--write" || arg == "-w" })
			switch {
			case len(env) > 0:
			case argv[0] == "tsd" && built: // it reads what was built, so it cannot run apart
			case slices.Contains(linterPrograms, argv[0]) && !writes:
				found = append(found, linter{argv[0], text})
			default:
				for _, called := range p.calledScripts(argv) {
					found = append(found, p.linters(called, seen)...)
				}
			}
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
