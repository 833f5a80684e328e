package guard

import (
	"io/fs"
	"path"
	"slices"

	"autonom/evidence/deps"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

// localSource reads the directory from a dependency's version, in any ecosystem.
var localSource = lazy.Compile(`^(?:(?:file|link|portal):([^#\[]*)|(\.\.?(?:/[^#\[]*)?)(?:$|[#\[]))`)

// bringsPackage reports whether a dependency now comes from a directory that was no package on the base.
func bringsPackage(c Change, d deps.Change) bool {
	m := localSource.FindStringSubmatch(d.To)
	if m == nil || localSource.MatchString(d.From) { // then it only moved
		return false
	}
	dirs := []string{path.Join(path.Dir(d.File), m[1]+m[2])}
	if d.Ecosystem == "python" { // pip starts from where it is run
		dirs = append(dirs, path.Clean(m[1]+m[2]))
	}
	return !slices.ContainsFunc(dirs, func(dir string) bool {
		return dir == "." || slices.ContainsFunc(lang.Manifests(), func(manifest string) bool {
			_, err := fs.ReadFile(c.Base, path.Join(dir, manifest))
			return err == nil
		})
	})
}
