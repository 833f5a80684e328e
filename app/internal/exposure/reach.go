package exposure

// This file works out what a job puts within the reach of a branch's code. Any step can reach what a later one is given.

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// takesHead finds the ways to get at a branch's code from an event that runs on the default branch.
var takesHead = lazy.Compile(`(?i)pull_request\.(head\.(sha|ref)|merge_commit_sha)|github\.head_ref|\bpull/.*/(head|merge)|gh pr checkout|workflow_run\.(head_(sha|branch|commit)|pull_requests)`)

// isAutonom reports whether a job is the one that autonom itself runs in, which keeps the branch's code in a sandbox.
func (j job) isAutonom() bool { return j.Name == "autonom job" || j.Name == "autonom verify" }

// hasCode reports whether a job may run the branch's code. What an action does is not known, so on the branch every job may.
func (w *workflow) hasCode(j job, s start) bool {
	if s.onBase {
		return takesHead.MatchString(w.textOf(j, s))
	}
	runsCode := func(st step) bool { return st.Run != "" || strings.Contains(st.Uses, "checkout") }
	return !j.isAutonom() || slices.ContainsFunc(j.Steps, runsCode)
}

// textOf joins every string that a job is given.
func (w *workflow) textOf(j job, s start) string {
	text := texts(w.Env, j.Rest, j.Secrets, j.Strategy.Matrix)
	for _, step := range j.Steps {
		if !s.known.RulesOut(step.If) {
			text += "\n" + texts(step.Run, step.Rest)
		}
	}
	return text
}

// gives lists a job's secrets, its token if that can write, and its runner if that may be self-hosted.
// inherited are the permissions of the job that called its workflow, if one did.
func (w *workflow) gives(j job, s start, inherited any, all []*workflow) []string {
	found := secretsIn(w.textOf(j, s))
	if j.Secrets == "inherit" {
		found = append(found, "every secret (secrets: inherit)")
	}
	permissions := inherited
	for _, own := range []any{w.Permissions, j.Permissions} {
		if own != nil {
			permissions = own
		}
	}
	if j.Uses == "" {
		return slices.Concat(found, writingToken(permissions), j.ownRunner())
	}
	at := slices.IndexFunc(all, func(called *workflow) bool { return "./"+called.file == j.Uses })
	if at < 0 {
		return append(found, "whatever "+j.Uses+" has")
	}
	called, others := all[at], slices.Delete(slices.Clone(all), at, at+1)
	for _, name := range slices.Sorted(maps.Keys(called.Jobs)) {
		for _, more := range called.gives(called.Jobs[name], s, permissions, others) {
			if !slices.Contains(found, more) {
				found = append(found, more)
			}
		}
	}
	return found
}

// DefaultToken is what a job gives that names no permissions. The repository's default is a setting that the App cannot read.
const DefaultToken = "a token that may write, since no `permissions` are set"

func writingToken(permissions any) (found []string) {
	switch permissions {
	case nil:
		return []string{DefaultToken}
	case "write-all":
		return []string{"a token with write-all"}
	}
	byName, _ := permissions.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if byName[name] == "write" {
			found = append(found, "a token with "+name+": write")
		}
	}
	return found
}

var (
	hostedLabel = lazy.Compile(`(?i)^(ubuntu|windows|macos)-(latest|slim|\d+(\.\d+)?)(-(arm|arm64|intel|large|xlarge))?$`)
	matrixValue = lazy.Compile(`^\$\{\{\s*matrix\.([\w.-]+)\s*\}\}$`)
)

// ownRunner names a job's runner, unless that is surely one of GitHub's.
func (j job) ownRunner() []string {
	labels := texts(j.RunsOn)
	if m := matrixValue.FindStringSubmatch(labels); m != nil {
		labels = j.Strategy.valuesOf(m[1])
	}
	_, inGroup := j.RunsOn.(map[string]any)
	notHosted := func(label string) bool { return !hostedLabel.MatchString(label) }
	if inGroup || slices.ContainsFunc(strings.Split(labels, "\n"), notHosted) {
		return []string{"a runner that may be self-hosted"}
	}
	return nil
}

type strategy struct{ Matrix any }

// valuesOf gives, a line to each, the values that a path such as os or target.os takes in the matrix.
func (s strategy) valuesOf(path string) string {
	matrix, _ := s.Matrix.(map[string]any)
	if _, computed := matrix["include"].(string); computed {
		return ""
	}
	keys := strings.Split(path, ".")
	return texts(lookUp(matrix, keys), lookUp(matrix["include"], keys))
}

// lookUp follows keys into a value, and into each item of a list. An expression stands for all that is below it.
func lookUp(value any, keys []string) any {
	switch v := value.(type) {
	case []any:
		var found []any
		for _, item := range v {
			found = append(found, lookUp(item, keys))
		}
		return found
	case map[string]any:
		if len(keys) > 0 {
			return lookUp(v[keys[0]], keys[1:])
		}
	}
	return value
}

var (
	expression = lazy.Compile(`(?s)\$\{\{(.*?)\}\}`)
	// secretUse passes over string literals, and takes the context with or without a name.
	secretUse = lazy.Compile(`(?i)'[^']*'|(?:^|[^\w.'-])(secrets)\b(?:\s*\.\s*([\w-]+)|\s*\[\s*'([^']+)'\s*\])?`)
)

func secretsIn(text string) (names []string) {
	for _, inside := range expression.FindAllStringSubmatch(text, -1) {
		for _, m := range secretUse.FindAllStringSubmatch(inside[1], -1) {
			switch name := m[2] + m[3]; {
			case m[1] == "" || strings.EqualFold(name, "GITHUB_TOKEN"): // which is as strong as the job's permissions
			case name == "":
				names = append(names, "any secret")
			default:
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
