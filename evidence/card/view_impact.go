package card

import (
	"cmp"
	"fmt"
	"slices"

	"autonom/evidence"
	"autonom/evidence/lang"
)

// A site is a declaration and where it is.
type site struct {
	Name, File string
	Line       int
}

// A fileSites is the names in one file, and the place of the first.
type fileSites struct {
	Names []string
	Place string
}

// ByFile shows at most n of a page's sites, and names no file twice.
func (view) ByFile(n int, p page) page {
	var files []fileSites
	index := map[string]int{}
	shown := first(p.Items, n)
	for _, s := range shown.Items.([]site) {
		if _, seen := index[s.File]; !seen {
			index[s.File], files = len(files), append(files, fileSites{Place: place(s.File, s.Line)})
		}
		f := &files[index[s.File]]
		f.Names = append(f.Names, s.Name)
	}
	return page{files, p.More + shown.More}
}

// An editGroup is the declarations, or the parts of the API, that met one fate.
type editGroup[T any] struct {
	Label string
	List  []T
}

func group[T any](list []T, editOf func(T) evidence.Edit, order []evidence.Edit, labels ...string) (groups []editGroup[T]) {
	for i, edit := range order {
		if some := filter(list, func(item T) bool { return editOf(item) == edit }); len(some) > 0 {
			groups = append(groups, editGroup[T]{labels[i], some})
		}
	}
	return groups
}

func (v view) Edits() (groups []editGroup[site]) {
	for _, g := range group(v.Impact.Declarations, func(d evidence.DeclarationChange) evidence.Edit { return d.Edit },
		[]evidence.Edit{evidence.Changed, evidence.Added, evidence.Removed, evidence.Moved}, "Changed", "Added", "Removed", "Moved") {
		var list []site
		for _, d := range g.List {
			list = append(list, site{d.Name, d.File, d.Line})
		}
		groups = append(groups, editGroup[site]{g.Label, list})
	}
	return groups
}

// APIEdits puts what can break a user of the API first.
func (v view) APIEdits() []editGroup[evidence.APIChange] {
	return group(v.Impact.API, func(c evidence.APIChange) evidence.Edit { return c.Edit },
		[]evidence.Edit{evidence.Removed, evidence.Changed, evidence.Moved, evidence.Added}, "removed", "new signature for", "moved", "added")
}

// Legible reports whether two signatures are short enough to compare at a glance.
func (view) Legible(c evidence.APIChange) bool { return max(len(c.Old), len(c.New)) <= 100 }

func (v view) Callers(byName bool) (list []site) {
	for _, c := range v.Impact.Reach.Callers {
		if c.ByName == byName {
			list = append(list, site{c.Name, c.File, c.Line})
		}
	}
	return list
}

// Binaries are written as the go command takes them.
func (v view) Binaries() (dirs []string) {
	for _, dir := range v.Impact.Reach.Binaries {
		if dir != "." {
			dir = "./" + dir
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// Unrun are the ranges of changed lines that no test runs.
func (v view) Unrun() (ranges []string) {
	for _, r := range v.Impact.Coverage.Unrun {
		text := place(r.File, r.From)
		if r.To > r.From {
			text += fmt.Sprint("-", r.To)
		}
		ranges = append(ranges, text)
	}
	return ranges
}

// OtherFiles are the changed files of which IMPACT's other lines leave something unsaid.
func (v view) OtherFiles() []evidence.FileChange {
	named := map[string]bool{}
	for _, file := range slices.Concat(v.Impact.Migrations, v.Impact.Deployment, v.Impact.Config, v.Impact.NotAnalysed.First) {
		named[file] = true
	}
	for _, d := range v.Impact.Declarations {
		named[d.File] = true
	}
	return filter(v.files(), func(f evidence.FileChange) bool {
		return !named[f.Path] || f.OldPath != "" || f.OldMode != "" && f.OldMode != f.NewMode
	})
}

// files are the changed files, with tests last and prose and deleted files just before them.
func (v view) files() []evidence.FileChange {
	rank := func(f evidence.FileChange) int {
		switch {
		case f.TestSide:
			return 2
		case f.NewMode == "" || lang.Document(f.Path) || lang.Lockfile(f.Path):
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(v.Impact.Files), func(a, b evidence.FileChange) int { return cmp.Compare(rank(a), rank(b)) })
}

// Start is where to begin reviewing: a migration, which is the hardest to take
// back, or else the most changed declaration, or else the first file. In a bump it is a call site.
func (v view) Start() string {
	if uses := v.Uses(); len(uses) > 0 && !v.Repaired() {
		return uses[0].Site
	}
	files := v.files()
	if i := slices.IndexFunc(files, func(f evidence.FileChange) bool {
		return f.NewMode != "" && slices.Contains(v.Impact.Migrations, f.Path)
	}); i >= 0 {
		return place(files[i].Path, files[i].Line)
	}
	for _, d := range v.Impact.Declarations {
		if (d.Edit == evidence.Changed || d.Edit == evidence.Added) && !d.Generated {
			return place(d.File, d.Line)
		}
	}
	if len(files) == 0 {
		return ""
	}
	return place(files[0].Path, files[0].Line)
}

func place(file string, line int) string {
	if line <= 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}
