package exposure

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
)

const maxSize = 1 << 20

type workflow struct {
	file        string
	Name        string
	On          triggers
	Env         any
	Permissions any
	Jobs        map[string]job
}

type job struct {
	Name        string
	RunsOn      any `yaml:"runs-on"`
	Strategy    strategy
	If          string
	Needs       words
	Uses        string
	Secrets     any
	Environment any
	Permissions any
	Steps       []step
	Rest        map[string]any `yaml:",inline"`
}

type step struct {
	If, Uses, Run string
	Rest          map[string]any `yaml:",inline"`
}

// words is a list, or one word without brackets.
type words []string

func (w *words) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*w = words{n.Value}
		return nil
	}
	return n.Decode((*[]string)(w))
}

func read(files fs.FS, name string) (*workflow, error) {
	if info, err := fs.Lstat(files, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, errors.New("it is not a regular file of at most 1 MiB")
	}
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	w := &workflow{file: name}
	return w, yaml.Unmarshal(text, &strictyaml.Bounded{To: w})
}

func (j job) environment() string {
	name := j.Environment
	if long, ok := name.(map[string]any); ok {
		name = long["name"]
	}
	return texts(name)
}

// texts joins every string in a decoded value.
func texts(values ...any) string {
	var all []string
	for _, value := range values {
		switch v := value.(type) {
		case string:
			all = append(all, v)
		case []any:
			if text := texts(v...); text != "" {
				all = append(all, text)
			}
		case map[string]any:
			all = append(all, texts(slices.Collect(maps.Values(v))...))
		}
	}
	return strings.Join(all, "\n")
}

// overridesNeeds finds the conditions that run a job although one that it needs was skipped.
var overridesNeeds = lazy.Compile(`(?i)\b(always|cancelled|failure)\(`)

// skips reports whether a job is sure not to run. seen holds the jobs that were asked about already.
func (w *workflow) skips(name string, s start, seen map[string]bool) bool {
	if seen[name] {
		return false
	}
	seen[name] = true
	j := w.Jobs[name]
	return s.known.RulesOut(j.If) || !overridesNeeds.MatchString(j.If) && slices.ContainsFunc(j.Needs, func(needed string) bool { return w.skips(needed, s, seen) })
}
