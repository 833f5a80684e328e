package golang

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	profiles "golang.org/x/tools/cover"

	"autonom/evidence"
	"autonom/evidence/bump/goreach"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	// maxCovered is how many changed packages are measured. With more, none is.
	// As many packages of dependencies are measured besides.
	maxCovered = 50
	maxProfile = 256 << 20
)

// measurable lists the wanted Go files that a check's tests could run: those of its own module,
// and of each module that it builds from the repository's own copy.
func measurable(inv *check.Invocation, mods []module) []string {
	own := moduleOf(mods, importPath(mods, path.Clean(inv.Place.Dir)))
	replaced := readManifest(inv.Tree, path.Join(own.dir, "go.mod")).Replace
	together := own.dir == "" || len(inv.Tree.Named("go.work")) > 0
	return slices.DeleteFunc(slices.Clone(inv.Select.Cover), func(file string) bool {
		pkg := importPath(mods, path.Dir(file))
		home := moduleOf(mods, pkg)
		local := slices.ContainsFunc(replaced, func(r *modfile.Replace) bool {
			return r.Old.Path == home.path && modfile.IsDirectoryPath(r.New.Path)
		})
		built := home == own || together || local
		return path.Ext(file) != ".go" || ignored(path.Dir(file)) || !plainImportPath.MatchString(pkg) || !built
	})
}

// cover has cmd measure the wanted files of the repository and of dependencies, whichever package's tests run them.
func (g *Go) cover(inv *check.Invocation, cmd *testCommand, mods []module) func(*report.Result) {
	files := map[string]string{} // by their names in a profile
	var packages []string
	for _, file := range measurable(inv, mods) {
		pkg := importPath(mods, path.Dir(file))
		files[pkg+"/"+path.Base(file)], packages = file, append(packages, pkg)
	}
	slices.Sort(packages)
	packages = slices.Compact(packages)
	if len(packages) > maxCovered || cmd.has("cover", "coverpkg", "coverprofile", "covermode") {
		return func(*report.Result) {}
	}
	limit := len(packages) + maxCovered
	for _, key := range inv.Select.Cover {
		name := strings.TrimPrefix(key, goreach.CoverPrefix)
		if pkg := path.Dir(name); g.sources[key] != nil && plainImportPath.MatchString(pkg) {
			if !slices.Contains(packages, pkg) && len(packages) < limit {
				packages = append(packages, pkg)
			}
			files[name] = key
		}
	}
	if len(packages) == 0 {
		return func(*report.Result) {}
	}
	cmd.add("-coverpkg="+strings.Join(packages, ","), "-coverprofile="+inv.Workspace.Seen(workspace.Out+"/go.cover"))
	return func(res *report.Result) {
		// Without a profile the files count as not measured.
		_ = inv.Workspace.ReadOut("go.cover", maxProfile, func(r io.Reader) error {
			all, err := profiles.ParseProfilesFromReader(r)
			for _, p := range all {
				if file := files[p.FileName]; file != "" {
					src := g.sources[file]
					if src == nil {
						src, _ = fs.ReadFile(inv.Tree, file)
					}
					markBlocks(res, file, strings.Split(string(src), "\n"), p.Blocks)
				}
			}
			return err
		})
	}
}

// upsetByMeasuring matches the failure of a test that starts its own program and reads its output, or that counts allocations.
var upsetByMeasuring = lazy.Compile(`-cover\b|GOCOVERDIR|coverage: |[Aa]lloc`)

// mayOweToMeasuring reports whether a failure may be the doing of -coverpkg. With it, one package that does not compile fails the tests of all.
func mayOweToMeasuring(tests *report.Report) bool {
	return slices.ContainsFunc(tests.With(evidence.Failed), func(id report.ID) bool {
		return tests.Get(id).Unloadable || upsetByMeasuring.MatchString(tests.Get(id).Output)
	})
}

// remember keeps the source of the changed places, by which a profile of them is read.
func (g *Go) remember(uses []evidence.Use, build goreach.Build) {
	for _, use := range uses {
		for _, place := range use.Places {
			pkg, name := path.Split(strings.TrimPrefix(place.CoverKey, goreach.CoverPrefix))
			if i := slices.IndexFunc(build.Packages, func(p goreach.Package) bool { return p.ImportPath+"/" == pkg }); i >= 0 {
				g.sources[place.CoverKey], _ = build.Read(path.Join(build.Packages[i].Dir, name)) // if it fails, the file is not measured
			}
		}
	}
}

// markBlocks marks the lines on which a block has code, and not just a brace or a comment.
func markBlocks(res *report.Result, file string, lines []string, blocks []profiles.ProfileBlock) {
	for _, b := range blocks {
		for n := max(b.StartLine, 1); n <= min(b.EndLine, len(lines)) && b.NumStmt > 0; n++ {
			text := lines[n-1]
			if n == b.EndLine {
				text = text[:min(max(b.EndCol-1, 0), len(text))]
			}
			if n == b.StartLine {
				text = text[min(max(b.StartCol-1, 0), len(text)):]
			}
			text = strings.Trim(text, " \t\r{}")
			if text != "" && !strings.HasPrefix(text, "//") {
				res.Coverage.Mark(file, n, b.Count > 0)
			}
		}
	}
}
