package deps

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
)

// Undone gives a blocking finding for each dependency whose bump a repair takes back.
// bumped is the Diff from the base to bump, now that from the base to repaired,
// and repair lists the files that differ between bump and repaired.
func Undone(bumped, now []Change, bump, repaired fs.FS, repair []evidence.FileChange) []evidence.Finding {
	again := Diff(bump, repaired, repair)
	var holds []hold
	for _, c := range repair {
		old := holdsIn(bump, c.BasePath())
		for _, h := range holdsIn(repaired, c.Path) {
			if !slices.ContainsFunc(old, func(o hold) bool { return o.text == h.text }) {
				holds = append(holds, h)
			}
		}
	}
	var found []evidence.Finding
	for _, b := range bumped {
		if b.From == "" || b.To == "" || slices.ContainsFunc(found, func(f evidence.Finding) bool { return f.Symbol == b.Name }) {
			continue
		}
		file, line, how := takenBack(b, now, again)
		if i := slices.IndexFunc(holds, func(h hold) bool { return h.names(b) }); i >= 0 {
			file, line, how = holds[i].file, 0, "holds it back or changes it with "+holds[i].kind
		}
		if how == "" {
			file, how = copied(b, again, bump, repaired, repair)
		}
		if how != "" {
			found = append(found, evidence.Finding{Kind: "bump_undone", Severity: evidence.Block, File: file, Line: line, Symbol: b.Name,
				Message: fmt.Sprintf("undoes the bump of `%s`: it %s. Keep %s as published, and change the callers", b.Name, how, b.To)})
		}
	}
	return found
}

func (c Change) same(other Change) bool {
	return c.Ecosystem == other.Ecosystem && c.Name == other.Name
}

// takenBack says how the version of b is no longer the new one or a later one.
func takenBack(b Change, now, again []Change) (file string, line int, how string) {
	for _, c := range again {
		if !c.same(b) || c.From == "" && c.File != b.File && !c.Direct {
			continue
		}
		wanted, _, known := Span(b.To)
		got, _, ok := Span(c.To)
		switch {
		case c.To == "" && (!b.Direct || !c.Direct || c.File != b.File):
		case c.To == "":
			return c.File, 0, "removes the dependency"
		case c.Foreign:
			return c.File, c.Line, "takes the code from another source"
		case c.To != b.To && (!known || !ok || got.Compare(wanted) < 0 && !admits(c, b)):
			return c.File, c.Line, "moves it to " + c.To
		}
	}
	if !slices.ContainsFunc(now, b.same) {
		return b.File, b.Line, "restores the old version"
	}
	return "", 0, ""
}

// admits reports whether c only rewrites a range, which still starts above the version that b left.
func admits(c, b Change) bool {
	_, left, known := Span(b.From)
	start, _, _ := Span(c.To)
	return known && strings.ContainsAny(c.To[:1], "^~>") && start.Compare(left) > 0
}

// A hold is a manifest's entry that overrules which code is installed.
type hold struct{ file, kind, text string }

var (
	npmNames   = lazy.Compile(`@[a-zA-Z][\w.-]*/[\w.-]+|[\w.-]+`)
	otherNames = lazy.Compile(`[\w./~-]+`)
)

func (h hold) names(b Change) bool {
	if b.Ecosystem == "npm" {
		return slices.Contains(npmNames.FindAllString(h.text, -1), b.Name)
	}
	return slices.ContainsFunc(otherNames.FindAllString(h.text, -1), func(name string) bool {
		return name == b.Name || b.Ecosystem == "python" && pyName(name) == b.Name
	})
}

var holdKey = lazy.Compile(`^(overrides|resolutions|patchedDependencies|patch|replace|sources|(override|constraint)-dependencies)$`)

func holdsIn(tree fs.FS, file string) []hold {
	var found []hold
	var manifest map[string]any
	read := func() []byte { data, _ := readThroughLinks(tree, file); return data }
	// A malformed manifest holds nothing back: it fails the checks.
	switch path.Base(file) {
	case "go.mod", "go.work":
		all, _ := directives(file, read())
		for _, words := range all {
			if words[0] == "replace" || words[0] == "exclude" {
				found = append(found, hold{file, "`" + words[0] + "`", strings.Join(words, " ")})
			}
		}
	case "package.json":
		_ = decode(read(), &manifest)
	case "pnpm-workspace.yaml":
		_ = yaml.Unmarshal(read(), &strictyaml.Bounded{To: &manifest})
	case "Cargo.toml", "pyproject.toml":
		_ = toml.Unmarshal(read(), &manifest)
	}
	var walk func(kind, keys string, value any)
	walk = func(kind, keys string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if kind == "" && holdKey.MatchString(key) {
					walk("`"+key+"`", "", value[key])
				} else {
					walk(kind, keys+" "+key, value[key])
				}
			}
		case []any:
			for _, entry := range value {
				walk(kind, keys, entry)
			}
		case string:
			if kind != "" {
				found = append(found, hold{file, kind, keys + " " + value})
			} else if strings.HasPrefix(value, "npm:") || strings.HasPrefix(value, "patch:") {
				found = append(found, hold{file, "an alias or a patch", value})
			}
		}
	}
	walk("", "", manifest)
	return found
}
