package node

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
)

var (
	configFile = regexp.MustCompile(`(^|/)(\.[^/]+rc(\.\w+)?|[^/]*config[^/]*|Makefile|Dockerfile|[^/]+\.(ya?ml|toml|sh|html))$`)
	lockfile   = regexp.MustCompile(`lock\.(json|yaml)$`)
	// plugin matches the packages that programs load by a short name, or by themselves.
	plugin = regexp.MustCompile(`^@types/|(^|[/-])(plugin|preset|config|loader|reporter|environment)(-|$)`)
	// packageWord matches what may be a package's name, and quotedWord one in a string.
	packageWord = regexp.MustCompile(`(@[\w.-]+/)?[\w][\w.-]*`)
	quotedWord  = regexp.MustCompile(`(\b(?:from|import|require)\s*\(?\s*)?["'` + "`" + `]((?:@[\w.-]+/)?[\w][\w.-]*)["'/` + "`" + `]`)
)

// tools lists the packages that may run without being imported, and those that they depend on.
func (b *bump) tools() map[string]bool {
	named, imported := map[string]bool{}, map[string]bool{}
	note := func(text []byte) {
		for _, word := range packageWord.FindAll(text, -1) {
			named[string(word)] = true
		}
	}
	for _, p := range append([]*project{b.plan.owner}, b.plan.owner.members...) {
		for field, value := range p.fields {
			if !slices.Contains(dependencyFields, field) && !slices.Contains([]string{"name", "description", "keywords", "overrides", "resolutions"}, field) {
				note(value)
			}
		}
	}
	for _, file := range b.files {
		config, code := configFile.MatchString(file) && !lockfile.MatchString(file), javaScript.MatchString(file) && path.Ext(file) != ".json"
		if !config && !code {
			continue
		}
		text, _ := fs.ReadFile(b.tree, file) // a link names nothing
		for _, m := range quotedWord.FindAllSubmatch(text, -1) {
			if len(m[1]) == 0 {
				named[string(m[2])] = true
			} else {
				imported[string(m[2])] = true
			}
		}
		if config {
			note(text)
		}
	}
	tools := map[string]bool{}
	for _, side := range []*installation{b.old, b.now} {
		found := map[string]bool{}
		for _, name := range b.plan.needs {
			hasBin := slices.ContainsFunc(side.packages[name], func(p *installed) bool { return len(p.Bin) > 0 })
			if hasBin && named[name] || !imported[name] && (hasBin || named[name] || plugin.MatchString(name)) {
				side.closure(found, name)
			}
		}
		for _, copies := range side.packages { // another package may load its peer by a computed name
			for peer := range copies[0].PeerDependencies {
				found[peer] = found[peer] || slices.Contains(b.plan.needs, peer)
			}
		}
		maps.DeleteFunc(found, func(_ string, is bool) bool { return !is })
		maps.Copy(tools, found)
	}
	return tools
}
