package impact

import (
	"io/fs"
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/evidence/spec"
)

// Of describes the change from base to head, whose differing paths are files.
// covered is what the tests ran on the head, and may be nil.
func Of(base, head fs.FS, files []evidence.FileChange, areas []evidence.Area, covered report.Coverage) evidence.Impact {
	out := evidence.Impact{Files: files}
	for _, area := range areas {
		if !slices.Contains(out.Areas, area.Name) && slices.ContainsFunc(files, func(f evidence.FileChange) bool {
			return spec.InScope(area.Globs, f.Path) || f.OldPath != "" && spec.InScope(area.Globs, f.OldPath)
		}) {
			out.Areas = append(out.Areas, area.Name)
		}
	}
	noteOperations(&out)

	sources := readSources(base, head, files)
	for _, s := range sources {
		if s.analysed {
			out.Analysed++
		} else {
			out.NotAnalysed.Add(s.Path)
		}
	}
	edits := compareDeclarations(sources)
	out.Declarations, out.API, out.Coverage = summarise(edits), compareAPI(surfaces(base, head, sources)), coverage(sources, covered)
	if change := goChangeOf(sources, edits); len(change.packages) > 0 {
		out.Reach = reach(&reader{head, maxGoFiles, maxGoBytes}, change)
	}
	return out
}
