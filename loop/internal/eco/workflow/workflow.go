// Package workflow reads how a repository's own CI tests it: with which versions, services and commands.
//
// These are hints. It reads the jobs of GitHub Actions that run tests, and the shell scripts and recipes of make that they call.
// It follows no action or called workflow.
package workflow

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
	"autonom/loop/internal/check"
)

const dir = ".github/workflows"

// Hints are what the jobs that run tests have in them.
type Hints struct {
	Commands []Command
	// Variants are those of Commands that have expressions, once for each value of each. The others are then left empty.
	Variants []Command
	// Others are the commands of the jobs that run no tests.
	Others []Command
	// Versions holds those that the setup actions ask for, by the tool's name in lower case, such as "node".
	Versions map[string][]string
	Services []Service
	// Env holds the settings of the jobs that have services, as far as they are plain text.
	Env map[string]string
	// Settings holds each value that any of the jobs gives a variable for its tests.
	Settings map[string][]string
}

// A Command is one simple command of a step.
type Command struct {
	Text, Dir string
	// Tests is set if it looks as if it runs tests.
	Tests bool
}

// A Service is a container that runs beside a job.
type Service struct {
	Image string
	Env   map[string]string
	Ports []string
}

type file struct {
	Env  map[string]string
	Jobs map[string]job
}

type job struct {
	Env      map[string]string
	Services map[string]Service
	Strategy struct{ Matrix map[string]yaml.Node }
	Defaults struct {
		Run struct {
			Dir string `yaml:"working-directory"`
		}
	}
	Steps []struct {
		Uses, Run string
		Dir       string `yaml:"working-directory"`
		With, Env map[string]string
	}
}

var (
	expression   = lazy.Compile(`\$\{\{\s*(.*?)\s*\}\}`)
	runsTests    = lazy.Compile(`\b(c?test|pytest|unittest|tox|nox|jest|vitest|mocha|make check|mvnw?|gradlew?)\b| -m tests\b|(run[_-]?)?tests?\.(sh|py)\b`)
	onlyPrepares = lazy.Compile(`^test |^(echo|cd|mkdir|cp|rm|cat|export|sudo|curl|git|docker|chmod|if|for)\b|\b(install|sync|add)\b`)
	setupAction  = lazy.Compile(`/setup-(node|python|java|bun)@|^(pnpm)/action-setup@|^astral-sh/setup-uv@`)
)

// Read gathers the hints in a tree. A workflow that cannot be read gives what it can.
func Read(tree fs.FS) Hints {
	h := Hints{Versions: map[string][]string{}, Env: map[string]string{}, Settings: map[string][]string{}}
	names, _ := fs.Glob(tree, dir+"/*.y*ml") // the pattern is valid
	for _, name := range names {
		text, _ := fs.ReadFile(tree, name)
		var f file
		_ = yaml.Unmarshal(text, &strictyaml.Bounded{To: &f})
		for _, id := range slices.Sorted(maps.Keys(f.Jobs)) {
			h.add(f.Jobs[id], f.Jobs[id].commands(tree), f.Env)
		}
	}
	maps.DeleteFunc(h.Env, func(_, value string) bool { return expression.MatchString(value) })
	return h
}

func (h *Hints) add(j job, commands []Command, shared map[string]string) {
	if !slices.ContainsFunc(commands, func(c Command) bool { return c.Tests }) {
		h.Others = append(h.Others, commands...)
		return
	}
	h.Commands = append(h.Commands, commands...)
	h.Variants = append(h.Variants, j.variants(shared)...)
	for _, step := range j.Steps {
		if m := setupAction.FindStringSubmatch(step.Uses); m != nil {
			tool := cmp.Or(m[1], m[2], "python")
			version := step.With[tool+"-version"]
			if tool == "pnpm" {
				version = step.With["version"]
			}
			h.Versions[tool] = append(h.Versions[tool], j.values(version, shared)...)
		}
	}
	env := j.testEnv(shared)
	for name, value := range env {
		if !slices.Contains(h.Settings[name], value) {
			h.Settings[name] = append(h.Settings[name], value)
		}
	}
	if len(j.Services) == 0 || len(h.Services) > 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(j.Services)) {
		h.Services = append(h.Services, j.Services[name])
	}
	h.Env = env
}

// testEnv gives the settings under which a job's tests run.
func (j job) testEnv(shared map[string]string) map[string]string {
	env := map[string]string{}
	maps.Copy(env, shared)
	maps.Copy(env, j.Env)
	for _, step := range j.Steps {
		if runsTests.MatchString(step.Run) {
			maps.Copy(env, step.Env)
		}
	}
	return env
}

// Placeholder stands for an expression in a Command, whose value only the CI knows.
const Placeholder = "$CI_VALUE"

func (j job) commands(tree fs.FS) (all []Command) {
	for _, step := range j.Steps {
		if strings.HasPrefix(step.Uses, "actions-rs/cargo@") {
			step.Run = "cargo " + step.With["command"] + " " + step.With["args"]
		}
		for _, c := range Split(step.Run, cmp.Or(step.Dir, j.Defaults.Run.Dir)) {
			script, _ := check.ScriptOf(tree, c.Dir, c.Text)
			all = append(append(all, c), Split(script, c.Dir)...)
			for _, line := range check.RecipesOf(tree, c.Dir, c.Text) {
				all = append(all, Split(line, c.Dir)...)
			}
		}
	}
	return all
}

// maxVariants bounds the expressions of a step that are filled in, and the values of each.
const maxVariants = 16

func (j job) variants(shared map[string]string) (all []Command) {
	for _, step := range j.Steps {
		for _, found := range expression.FindAllString(step.Run, maxVariants) {
			values := j.values(found, shared)
			for _, value := range values[:min(len(values), maxVariants)] {
				script := expression.ReplaceAllString(strings.ReplaceAll(step.Run, found, value), "")
				all = append(all, Split(script, cmp.Or(step.Dir, j.Defaults.Run.Dir))...)
			}
		}
	}
	return all
}

// Split gives the commands of a step's script, which starts in a folder.
func Split(script, folder string) (all []Command) {
	at := path.Clean(folder)
	for _, text := range check.Chain(expression.ReplaceAllLiteralString(script, Placeholder)) {
		if to, ok := strings.CutPrefix(text, "cd "); ok {
			at = path.Join(at, to)
		}
		isMaven := strings.Contains(text, "mvn") // whose "install" runs the tests
		all = append(all, Command{Text: text, Dir: at, Tests: runsTests.MatchString(text) && (isMaven || !onlyPrepares.MatchString(text))})
	}
	return all
}

// values lists what a setting can be, over the job's matrix.
func (j job) values(setting string, shared map[string]string) (all []string) {
	m := expression.FindStringSubmatch(setting)
	if m == nil {
		return strings.Fields(setting)
	}
	context, key, _ := strings.Cut(m[1], ".")
	if context == "env" {
		return strings.Fields(cmp.Or(j.Env[key], shared[key]))
	}
	listed, more := j.Strategy.Matrix[key], j.Strategy.Matrix["include"]
	var included []map[string]string
	_, _ = listed.Decode(&all), more.Decode(&included) // other shapes name no version
	for _, row := range included {
		if row[key] != "" {
			all = append(all, row[key])
		}
	}
	return all
}

// Find gives the first command in dir that matches, or "".
func (h Hints) Find(dir string, pattern Pattern) string {
	for _, c := range h.Commands {
		if c.Dir == dir && pattern.MatchString(c.Text) {
			return c.Text
		}
	}
	return ""
}
