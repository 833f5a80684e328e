package ci

// This file reads a workflow into what its jobs do and may do, without the versions that they name.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/internal/lazy"
	"autonom/evidence/spec/strictyaml"
)

// An object is a mapping of YAML.
type object = map[string]any

type workflow struct {
	triggers triggers
	jobs     []job
}

type job struct {
	id    string
	needs []string
	deeds []deed
	// setting is all that bears on each of its steps.
	setting string
	// matrix holds the keys of its matrix, and their values that are no versions.
	matrix []string
	// powers are phrases, such as "the secret `KEY`".
	powers []string
	// oddValues are the settings, variables and matrix values that are not known to be harmless.
	oddValues []string
}

// defaultToken is the power of a job whose permissions are left to the repository's settings.
const defaultToken = "the repository's default permissions"

func (j job) privileged() bool { return missing(j.powers, []string{defaultToken}) != "" }

func (w workflow) job(id string) (job, bool) {
	i := slices.IndexFunc(w.jobs, func(j job) bool { return j.id == id })
	if i < 0 {
		return job{}, false
	}
	return w.jobs[i], true
}

func read(text []byte) (workflow, error) {
	var root object
	if err := yaml.Unmarshal(text, &strictyaml.Bounded{To: &root}); err != nil {
		return workflow{}, err
	}
	w := workflow{triggers: readTriggers(root["on"])}
	jobs := asObject(root["jobs"])
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		j := readJob(root, asObject(jobs[id]))
		j.id, j.powers = id, append(j.powers, w.triggers.powers()...)
		w.jobs = append(w.jobs, j)
	}
	return w, nil
}

// The keys that are read one by one, or that change neither what runs nor what it may do.
var (
	workflowKeys = []string{"name", "run-name", "on", "jobs", "env", "permissions", "concurrency"}
	jobKeys      = []string{"name", "steps", "env", "permissions", "concurrency", "timeout-minutes", "strategy", "runs-on",
		"needs", "if", "continue-on-error", "uses", "with"}
)

func readJob(root, spec object) job {
	matrix := asObject(spec["strategy"])["matrix"]
	j := job{needs: asList(spec["needs"]), powers: powers(root, spec)}
	j.oddValues = slices.Concat(others(root, workflowKeys), others(spec, jobKeys), variables(root["env"]), variables(spec["env"]))
	bearing := slices.Concat(j.oddValues, slices.Sorted(slices.Values(j.needs)), flatten("exclude", asObject(matrix)["exclude"]))
	if spec["continue-on-error"] != nil {
		bearing = append(bearing, fmt.Sprint(asObject(matrix)["include"])) // it may say which runs may fail
	}
	j.readMatrix(matrix, fmt.Sprint(spec["runs-on"]))

	steps, _ := spec["steps"].([]any)
	if spec["uses"] != nil {
		steps = append(steps, object{"uses": spec["uses"], "with": spec["with"]})
	}
	deciding := fmt.Sprint(spec["outputs"], conditions(steps))
	for _, element := range steps {
		step := asObject(element)
		for _, d := range readStep(step) {
			d.limits = slices.Concat(limits(spec, matrix), limits(step, matrix))
			j.deeds = append(j.deeds, d)
			if strings.HasPrefix(d.what, "actions/checkout") { // without it, a linter finds nothing to complain of
				bearing = append(bearing, fmt.Sprint("checkout", limits(step, matrix)))
			}
		}
		if output := fmt.Sprint("steps.", step["id"], "."); strings.Contains(deciding, output) {
			bearing = append(bearing, output)
		}
		j.oddValues = slices.Concat(j.oddValues, variables(step["env"]), others(step, stepKeys))
	}
	j.setting = strings.Join(bearing, "\n")
	return j
}

func conditions(steps []any) (all []any) {
	for _, step := range steps {
		all = append(all, asObject(step)["if"])
	}
	return all
}

var (
	version      = lazy.Compile(`(?i)^((node(\.js)?|io\.js|go|python|py|pypy)[ -]?|[v^~]|>=? ?)?(\d[\w.*+-]*|latest|current|(old)?stable|lts/\S+|tip|nightly|beta|\*|)$`)
	hostedRunner = lazy.Compile(`(?i)^(ubuntu|macos|windows)(-[\w.-]+)?$`)
	plainWord    = lazy.Compile(`^[\w.-]+$`)
	fromMatrix   = lazy.Compile(`^\$\{\{ *matrix\.[\w.-]+ *\}\}(-latest)?$`)
)

// readMatrix notes what a job runs for, and on which machines.
func (j *job) readMatrix(matrix any, runsOn string) {
	entries := flatten("", matrix)
	if !fromMatrix.MatchString(runsOn) {
		entries = append(entries, "runs-on: "+runsOn)
	}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, ": ")
		if strings.HasPrefix(key, "exclude.") {
			continue
		}
		key = strings.TrimPrefix(key, "include.")
		namesRunner := key == "runs-on" || strings.Contains(runsOn, "matrix."+key)
		switch m := hostedRunner.FindStringSubmatch(value); {
		case m != nil:
			j.matrix = append(j.matrix, strings.ToLower(m[1]))
		case namesRunner && value != fmt.Sprint(nil):
			j.powers = append(j.powers, "the runner "+code(value))
		case version.MatchString(value):
			j.matrix = append(j.matrix, key)
		case plainWord.MatchString(value):
			j.matrix = append(j.matrix, key+": "+value)
		default:
			j.matrix, j.oddValues = append(j.matrix, key+": "+value), append(j.oddValues, key+": "+value)
		}
	}
}

var matrixTest = lazy.Compile(`matrix\.([\w-]+) *== *'?([\w.-]+)'?`)

// limits lists what may keep a job or a step from running, or from failing.
// A condition that picks one version of the matrix stays the same when both move.
func limits(spec object, matrix any) (found []string) {
	entries := flatten("", matrix)
	for _, key := range []string{"if", "continue-on-error"} {
		if spec[key] == nil || key != "if" && spec[key] == false {
			continue
		}
		found = append(found, matrixTest.ReplaceAllStringFunc(fmt.Sprint(key, ": ", spec[key]), func(test string) string {
			m := matrixTest.FindStringSubmatch(test)
			if version.MatchString(m[2]) && slices.Contains(entries, m[1]+": "+m[2]) {
				return "one of matrix." + m[1]
			}
			return test
		}))
	}
	return found
}

var (
	expression = lazy.Compile(`(?s)\$\{\{.*?\}\}`)
	secret     = lazy.Compile(`(?i)\bsecrets\b(?:\.(\w+)|\[[^\]]*\])?`)
)

func powers(root, spec object) (found []string) {
	permissions := spec["permissions"]
	if permissions == nil {
		permissions = root["permissions"]
	}
	if permissions == nil {
		found = append(found, defaultToken)
	}
	for _, entry := range flatten("", permissions) {
		if strings.Contains(entry, "write") {
			found = append(found, "the permission "+code(strings.TrimPrefix(entry, ": ")))
		}
	}
	for _, text := range expression.FindAllString(fmt.Sprint(root["env"], spec), -1) {
		for _, m := range secret.FindAllStringSubmatch(text, -1) {
			if m[1] != "GITHUB_TOKEN" { // every step can have that one
				found = append(found, code(m[0]))
			}
		}
	}
	for _, key := range []string{"secrets", "environment"} {
		if spec[key] != nil {
			found = append(found, code(fmt.Sprint(key, ": ", spec[key])))
		}
	}
	return found
}

var harmlessVariable = lazy.Compile(`^env\.(FORCE_COLOR|NO_COLOR|PY_COLORS|CARGO_TERM_COLOR|RUST_BACKTRACE|PYTHONUNBUFFERED|PIP_DISABLE_PIP_VERSION_CHECK|` +
	`GO111MODULE|GOTOOLCHAIN|(GITHUB|GH)_TOKEN): `)

// variables lists the environment variables that could change what a command does.
func variables(env any) []string {
	return slices.DeleteFunc(flatten("env", env), func(entry string) bool {
		key, value, _ := strings.Cut(entry, ": ")
		return harmlessVariable.MatchString(entry) || strings.HasSuffix(key, "_VERSION") && version.MatchString(value)
	})
}

// others lists the settings under all keys but the known ones.
func others(spec object, known []string) []string {
	rest := maps.Clone(spec)
	maps.DeleteFunc(rest, func(key string, _ any) bool { return slices.Contains(known, key) })
	return flatten("", rest)
}

// flatten gives each scalar as "dotted.key: value".
func flatten(key string, value any) (entries []string) {
	switch v := value.(type) {
	case nil:
	case object:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			entries = append(entries, flatten(strings.TrimPrefix(key+"."+k, "."), v[k])...)
		}
	case []any:
		for _, element := range v {
			entries = append(entries, flatten(key, element)...)
		}
	default:
		return []string{fmt.Sprint(key, ": ", v)}
	}
	return entries
}

func asObject(value any) object {
	o, _ := value.(object)
	return o
}

// asList reads a list of words, or a single one.
func asList(value any) (words []string) {
	for _, entry := range flatten("", value) {
		words = append(words, strings.TrimPrefix(entry, ": "))
	}
	return words
}
