package guard

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/spec"
)

// Granted turns the findings that a person has permitted into notes. What a granted dependency brings with it is granted too.
func Granted(found []evidence.Finding, grants []evidence.Grant, moved []evidence.Dependency) []evidence.Finding {
	for i, f := range found {
		if f.Severity != evidence.Info && slices.ContainsFunc(grants, func(g evidence.Grant) bool { return covers(g, f, moved) }) {
			found[i].Severity, found[i].Granted = evidence.Info, true
		}
	}
	return found
}

// GrantFor returns the narrowest grant that answers a finding, if any does.
func GrantFor(f evidence.Finding) (evidence.Grant, bool) {
	g := evidence.Grant{Kind: evidence.KindOf(f.Kind).Grant, Name: f.Symbol}
	if g.Kind == evidence.GrantPath {
		g.Name = f.File
	}
	return g, g.Kind != "" && g.Name != ""
}

func covers(g evidence.Grant, f evidence.Finding, moved []evidence.Dependency) bool {
	added := func(name string, direct bool) bool {
		return slices.ContainsFunc(moved, func(d evidence.Dependency) bool { return d.Name == name && d.From == "" && d.Direct == direct })
	}
	switch {
	case g.Kind == "" || g.Kind != evidence.KindOf(f.Kind).Grant:
		return false
	case g.Kind == evidence.GrantPath:
		return spec.InScope([]string{g.Name}, f.File)
	case g.Kind == evidence.GrantDependency:
		return f.Symbol == g.Name || added(g.Name, true) && added(f.Symbol, false)
	}
	return NamesTest(g.Name, f.Symbol)
}

// NamesTest reports whether name is a test's own name, with or without its suite, or that of a test around it.
func NamesTest(name, test string) bool {
	for _, before := range []string{"\x00", ".", "::", " > ", ": "} {
		for _, after := range []string{"\x00", "/", " > ", "["} {
			if strings.Contains("\x00"+test+"\x00", before+name+after) {
				return true
			}
		}
	}
	return false
}
