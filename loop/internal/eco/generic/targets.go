package generic

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// cargoTargets tells which package each target of a run of "cargo test" belongs to. Cargo names only the file within
// the package, which several may have. But it takes the packages in the order of their names, and each one whole.
type cargoTargets struct {
	tree      fs.FS
	manifests []string
	current   string          // the name of the last target's package
	seen      map[string]bool // the files that have been given
}

// A cargoTarget is one package's file, from the repository's root.
type cargoTarget struct {
	file, owner string
	// named is set if the package or its library has the name of the target's crate.
	named bool
}

// next gives the file of the target that starts now, or "".
func (c *cargoTargets) next(file, crate string) string {
	all := c.holding(file, crate)
	if strings.HasPrefix(file, "src/") {
		all = preferring(all, func(t cargoTarget) bool { return t.named })
	}
	all = preferring(all, func(t cargoTarget) bool { return !c.seen[t.file] })
	all = preferring(all, func(t cargoTarget) bool { return t.owner >= c.current })
	if len(all) == 0 {
		return ""
	}
	first := slices.MinFunc(all, func(a, b cargoTarget) int { return strings.Compare(a.owner, b.owner) })
	c.current, c.seen[first.file] = first.owner, true
	return first.file
}

// holding lists the packages that have a file.
func (c *cargoTargets) holding(file, crate string) (all []cargoTarget) {
	for _, manifest := range c.manifests {
		inPackage := path.Join(path.Dir(manifest), file)
		if _, err := fs.Lstat(c.tree, inPackage); err != nil {
			continue
		}
		var m struct{ Package, Lib struct{ Name string } }
		_, _ = toml.DecodeFS(c.tree, manifest, &m) // one that cannot be read names nothing
		named := m.Lib.Name == crate || strings.ReplaceAll(m.Package.Name, "-", "_") == crate
		all = append(all, cargoTarget{inPackage, m.Package.Name, named})
	}
	return all
}

// preferring keeps the targets that meet a condition, or all if none does.
func preferring(all []cargoTarget, meets func(cargoTarget) bool) []cargoTarget {
	if !slices.ContainsFunc(all, meets) {
		return all
	}
	return slices.DeleteFunc(all, func(t cargoTarget) bool { return !meets(t) })
}
