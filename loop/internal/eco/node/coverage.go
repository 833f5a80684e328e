package node

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	coverageDir = "v8"
	// maxProfiles bounds the processes whose coverage is read, and maxProfile the bytes from one. Past either, none is.
	maxProfiles, maxProfile = 2000, 64 << 20
)

// A profile is what V8 wrote for one process, or measure.cjs for one test file. Offsets count UTF-16 units.
type profile struct {
	Result []script
	Maps   map[string]*sourceMap `json:"source-map-cache"` // by the script's URL
}

type script struct {
	URL       string
	Functions []struct{ Ranges []span }
}

type span struct{ StartOffset, EndOffset, Count int }

// A source is a file whose coverage is wanted.
type source struct {
	length int
	starts []int // where each line that holds code has its first character
	lines  []int
}

// noCode matches a comment, or a line that only closes what others opened.
var noCode = lazy.Compile(`^(//|/\*|\*|#!|[\])};,\s]*$)`)

func newSource(text string) (s source) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		// The brace before an else belongs to the other branch.
		code := strings.TrimLeft(line, " \t}")
		if !noCode.MatchString(code) {
			s.starts, s.lines = append(s.starts, s.length+len(line)-len(code)), append(s.lines, number)
		}
		s.length += len(utf16.Encode([]rune(line)))
	}
	return s
}

// readCoverage tells which lines of files ran. It leaves out a file that was not loaded, or was transformed without a source map.
// Where a build ran that cannot be traced back, it leaves out those that did not run whole.
func readCoverage(inv *check.Invocation, attached map[string]workspace.Installation, files []string) report.Coverage {
	sources := map[string]source{}
	for _, file := range files {
		data, err := fs.ReadFile(inv.Tree, file)
		if dir, rest, ok := strings.Cut(file, modules); err != nil && ok {
			data, err = fs.ReadFile(attached[dir+"node_modules"].FS(), rest)
		}
		if err == nil {
			sources[file] = newSource(string(data))
		}
	}
	names := inv.Workspace.NamesOut(coverageDir, maxProfiles+1)
	if len(names) > maxProfiles {
		return nil
	}
	m := &measurement{place: inv.Place, sources: sources}
	ranBuild := false
	for _, name := range names {
		var p profile
		if inv.Workspace.ReadOut(path.Join(coverageDir, name), maxProfile, func(r io.Reader) error { return json.NewDecoder(r).Decode(&p) }) != nil {
			return nil
		}
		if slices.ContainsFunc(p.Result, func(s script) bool { return strings.HasSuffix(s.URL, measuresItself) }) {
			continue
		}
		for _, s := range p.Result {
			origin := p.Maps[s.URL]
			m.add(s, origin)
			file := m.fileAt(s.URL)
			traced := origin != nil && origin.Data != nil || slices.Contains(files, file)
			ranBuild = ranBuild || !traced && isBuilt(inv.Tree, file)
		}
	}
	if ranBuild {
		maps.DeleteFunc(m.covered, func(_ string, lines map[int]bool) bool {
			return slices.Contains(slices.Collect(maps.Values(lines)), false)
		})
	}
	return m.covered
}

var (
	// notOwnCode matches a path outside the repository, or among its packages and caches.
	notOwnCode = lazy.Compile(`^$|^/|(^|/)(node_modules|\.[^/]*)/`)
	buildDir   = lazy.Compile(`(^|/)(dist|build|out|lib|cjs|esm?|umd)/`)
)

// isBuilt reports whether a script is likely to be made from the repository's source.
func isBuilt(tree *git.Tree, file string) bool {
	if notOwnCode.MatchString(file) || !buildDir.MatchString(file) {
		return false
	}
	return tree.ObjectID(file) == "" || strings.Contains("/"+file, "/dist/")
}

// measuresItself is loaded into the processes of Jest and Vitest, where V8's own profile adds nothing.
const measuresItself = "/" + home + "/measure.cjs"

// A measurement gathers the lines of the wanted files.
type measurement struct {
	place   report.Place
	sources map[string]source
	covered report.Coverage
}

// fileAt gives the repository's file that a script's URL names, or "".
func (m *measurement) fileAt(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !path.IsAbs(parsed.Path) {
		return ""
	}
	return m.place.Rel(storeDir.ReplaceAllString(parsed.Path, "/"+modules))
}

// storeDir is where pnpm and Bun keep a package that a plain tree has directly in node_modules.
var storeDir = lazy.Compile(`/node_modules/\.(pnpm|bun)/[^/]+/node_modules/`)

func (m *measurement) add(s script, origin *sourceMap) {
	var spans []span
	for _, f := range s.Functions {
		spans = append(spans, f.Ranges...)
	}
	file := m.fileAt(s.URL)
	src, wanted := m.sources[file]
	// Where Node.js strips the types, it keeps every place and adds one comment.
	stripped := src.length + len("\n\n//# sourceURL=") + len(s.URL)
	asWritten := len(spans) > 0 && spans[0].StartOffset == 0 && (spans[0].EndOffset == src.length || spans[0].EndOffset == stripped)
	switch {
	case origin != nil && origin.Data != nil && (!wanted || !asWritten):
		m.addMapped(spans, *origin)
	case !wanted:
	case origin != nil || asWritten:
		starts := slices.Clone(src.starts)
		for i := range starts {
			starts[i] += cmp.Or(origin, &sourceMap{}).Before
		}
		for i, ran := range entered(starts, spans) {
			m.covered.Mark(file, src.lines[i], ran)
		}
	default:
		delete(m.sources, file)
		delete(m.covered, file)
	}
}

// addMapped judges each line by the code that was made from its start.
func (m *measurement) addMapped(spans []span, origin sourceMap) {
	files := map[int]string{}
	for i, address := range origin.Data.Sources {
		if file := m.fileAt(address); m.sources[file].length > 0 {
			files[i] = file
		}
	}
	if len(files) == 0 {
		return
	}
	all := origin.mappings()
	first := map[[2]int]int{} // columns, by source and line
	for _, at := range all {
		if column, seen := first[[2]int{at.source, at.line}]; !seen || at.column < column {
			first[[2]int{at.source, at.line}] = at.column
		}
	}
	all = slices.DeleteFunc(all, func(at mapping) bool {
		_, holdsCode := slices.BinarySearch(m.sources[files[at.source]].lines, at.line)
		return !holdsCode || at.column > first[[2]int{at.source, at.line}]
	})
	slices.SortStableFunc(all, func(a, b mapping) int { return a.offset - b.offset })
	var starts []int
	for _, at := range all {
		starts = append(starts, at.offset)
	}
	for i, ran := range entered(starts, spans) {
		m.covered.Mark(files[all[i].source], all[i].line, ran)
	}
}

// entered tells for each of the sorted offsets whether the innermost span around it was entered.
func entered(starts []int, spans []span) []bool {
	slices.SortStableFunc(spans, func(a, b span) int { return (b.EndOffset - b.StartOffset) - (a.EndOffset - a.StartOffset) })
	ran := make([]bool, len(starts))
	for _, sp := range spans {
		for i, _ := slices.BinarySearch(starts, sp.StartOffset); i < len(ran) && starts[i] < sp.EndOffset; i++ {
			ran[i] = sp.Count > 0
		}
	}
	return ran
}
