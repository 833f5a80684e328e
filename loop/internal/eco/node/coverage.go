package node

import (
	"encoding/json"
	"io"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

const (
	coverageDir = "v8"
	// maxProfiles bounds the processes whose coverage is read, and maxProfile the bytes from one. Past either, none is.
	maxProfiles, maxProfile = 2000, 64 << 20
)

// A profile is what V8 wrote for one process. Offsets count UTF-16 units.
type profile struct {
	Result []struct {
		URL       string
		Functions []struct{ Ranges []span }
	}
}

type span struct{ StartOffset, EndOffset, Count int }

// A source is a file whose coverage is wanted.
type source struct {
	length int
	starts []int // where each line that holds code has its first character
	lines  []int
}

// noCode matches a comment, or a line that only closes what others opened.
var noCode = regexp.MustCompile(`^(//|/\*|\*|#!|[\])};,\s]*$)`)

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

// readCoverage tells which lines of files ran. It leaves out a file that was not loaded, or not as it is written.
func readCoverage(inv *check.Invocation, attached map[string]string, files []string) (covered report.Coverage) {
	sources := map[string]source{}
	for _, file := range files {
		data, err := fs.ReadFile(inv.Tree, file)
		if dir, _, ok := strings.Cut(file, modules); err != nil && ok && attached[dir+"node_modules"] != "" {
			data, err = inv.Workspace.ReadInstalled(attached[dir+"node_modules"], file, maxProfile)
		}
		if err == nil {
			sources[file] = newSource(string(data))
		}
	}
	names := inv.Workspace.NamesOut(coverageDir, maxProfiles+1)
	if len(names) > maxProfiles {
		return nil
	}
	for _, name := range names {
		var p profile
		if inv.Workspace.ReadOut(path.Join(coverageDir, name), maxProfile, func(r io.Reader) error { return json.NewDecoder(r).Decode(&p) }) != nil {
			return nil
		}
		for _, script := range p.Result {
			address, err := url.Parse(script.URL)
			if err != nil || !path.IsAbs(address.Path) {
				continue
			}
			file := inv.Place.Rel(address.Path)
			s, wanted := sources[file]
			if !wanted {
				continue
			}
			var spans []span
			for _, f := range script.Functions {
				spans = append(spans, f.Ranges...)
			}
			if len(spans) == 0 || spans[0].StartOffset != 0 || spans[0].EndOffset != s.length {
				delete(sources, file)
				delete(covered, file)
				continue
			}
			for i, ran := range s.ran(spans) {
				covered.Mark(file, s.lines[i], ran)
			}
		}
	}
	return covered
}

// ran tells for each line whether the innermost span around its start was entered.
func (s source) ran(spans []span) []bool {
	slices.SortStableFunc(spans, func(a, b span) int { return (b.EndOffset - b.StartOffset) - (a.EndOffset - a.StartOffset) })
	ran := make([]bool, len(s.starts))
	for _, sp := range spans {
		for i, _ := slices.BinarySearch(s.starts, sp.StartOffset); i < len(ran) && s.starts[i] < sp.EndOffset; i++ {
			ran[i] = sp.Count > 0
		}
	}
	return ran
}
