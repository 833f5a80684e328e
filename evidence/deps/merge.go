package deps

import (
	"slices"

	"autonom/evidence"
)

// EcosystemOf names the ecosystem of a manifest or a lockfile. It is empty for any other file.
func EcosystemOf(file string) string { return formatOf(file).ecosystem }

// HoldsHooks reports whether a file lists the hooks of pre-commit.
func HoldsHooks(file string) bool { return hooksFile.MatchString(file) }

// Merged gives one change for each dependency of an ecosystem, with all the versions that its files name, at the first of those.
func Merged(changes []Change, ecosystem string) (merged []Change) {
	for _, c := range changes {
		if c.Ecosystem != ecosystem {
			continue
		}
		i := slices.IndexFunc(merged, func(other Change) bool { return other.Name == c.Name })
		if i < 0 {
			merged = append(merged, c)
			continue
		}
		m := &merged[i]
		m.From, m.To, m.Direct = with(m.From, c.From), with(m.To, c.To), m.Direct || c.Direct
	}
	return merged
}

// Distinct lists what moves. A move counts once, however many files make it, and so does an action, an image or a tool.
func Distinct(changes []Change) (all []evidence.Dependency) {
	for _, c := range changes {
		if !evidence.HasPackages(c.Ecosystem) {
			merged := Merged(changes, c.Ecosystem)
			c = merged[slices.IndexFunc(merged, func(m Change) bool { return m.Name == c.Name })]
		}
		if !slices.Contains(all, c.Dependency) {
			all = append(all, c.Dependency)
		}
	}
	return all
}
