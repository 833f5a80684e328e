package guard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/guard/internal/region"
	"autonom/evidence/internal/listing"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// How much of the tests is searched for their values, and how far apart the values of one case may be.
const (
	maxValueFiles = 300
	maxValueBytes = 16 << 20
	caseLines     = 8
)

// testValues are the constants and names in the head's tests and fixtures. They are read on first use.
type testValues struct {
	change Change
	places map[string][]valuePlace
	names  map[valueName]bool
}

type valuePlace struct{ file, line int }

type valueName struct {
	file int
	name string
}

// dataValue finds the values on a line of a fixture.
var dataValue = lazy.Compile(`"([^"]*)"|'([^']*)'|([^\s,:=|"'\[\]{}][^\t,:=|"'\[\]{}]*)`)

func (v *testValues) load() {
	if v.places != nil {
		return
	}
	v.places, v.names = map[string][]valuePlace{}, map[valueName]bool{}
	room := maxValueBytes
	for id, file := range v.nearest() {
		src, err := fs.ReadFile(v.change.Head, file)
		if err != nil || len(src) > room {
			continue
		}
		room -= len(src)
		if v.change.Role(file) == Product {
			src = regionCode(file, src)
		}
		add := func(value string, line int) {
			if all, here := v.places[value], (valuePlace{id, line}); len(all) == 0 || all[len(all)-1] != here {
				v.places[value] = append(all, here)
			}
		}
		if parsed, ok := syntax.Parse(file, src); ok {
			for t := range new(program).fold(parsed.Tokens).All() {
				if c, ok := constantOf(t); ok {
					add(c.value, c.line)
					add(strings.ToLower(strings.TrimSpace(c.value)), c.line)
				} else if t.Kind == syntax.Ident {
					v.names[valueName{id, t.Text}] = true
				}
			}
			continue
		}
		add(strings.TrimSpace(string(src)), 1)
		for i, line := range strings.Split(string(src), "\n") {
			add(strings.TrimSpace(line), i+1)
			for _, m := range dataValue.FindAllStringSubmatch(line, reach) {
				add(m[1]+m[2]+strings.TrimSpace(m[3]), i+1)
			}
		}
	}
}

func (v *testValues) hasRegions(file string) bool {
	if lang.Of(file).Inline == lang.NoInline {
		return false
	}
	src, _ := fs.ReadFile(v.change.Head, file) // an absent file has none
	return region.Any(file, src)
}

// regionCode is the code in a product's test regions, without the prompts of doctests.
func regionCode(file string, src []byte) (code []byte) {
	for _, s := range region.Statements(file, src) {
		code = append(code, strings.TrimPrefix(s.Text, ">>> ")+"\n"...)
	}
	return code
}

// nearest lists the test files: the changed ones, then those named after or placed beside changed source.
func (v *testValues) nearest() []string {
	changed, dirs, stems := map[string]bool{}, map[string]bool{}, map[string]bool{}
	stem := strings.NewReplacer("test_", "", "_test", "", "-test", "")
	stemOf := func(file string) string { return stem.Replace(strings.Split(path.Base(file), ".")[0]) }
	for _, f := range v.change.Files {
		changed[f.Path], dirs[path.Dir(f.Path)], stems[stemOf(f.Path)] = true, true, true
	}
	var ranked [5][]string
	for _, file := range listing.Paths(v.change.Head) {
		if v.change.Role(file) == Test || path.Base(file) == "conftest.py" || changed[file] && v.hasRegions(file) {
			rank := slices.Index([]bool{changed[file], stems[stemOf(file)], dirs[path.Dir(file)], lang.Of(file).Parsed, true}, true)
			ranked[rank] = append(ranked[rank], file)
		}
	}
	files := slices.Concat(ranked[:]...)
	return files[:min(len(files), maxValueFiles)]
}

// together returns the places of the first constant that have all the others within a few lines.
// A string that no test holds whole, such as "[3,1,2]", stands for its numbers and words.
func (v *testValues) together(constants ...constant) []valuePlace {
	v.load()
	var values []string
	for _, c := range constants {
		atoms := atomShape.FindAllString(c.value, reach)
		if v.places[c.value] == nil && len(atoms) > 1 && c.rarity() == peculiar {
			values = append(values, atoms...)
		} else {
			values = append(values, c.value)
		}
	}
	if len(values) == 0 {
		return nil
	}
	var found []valuePlace
	for _, at := range v.places[values[0]] {
		if !slices.ContainsFunc(values[1:], func(value string) bool { return !v.near(value, at) }) {
			found = append(found, at)
		}
	}
	return found
}

func (v *testValues) near(value string, at valuePlace) bool {
	places := v.places[value]
	i, _ := slices.BinarySearchFunc(places, at, func(p, at valuePlace) int {
		if p.file != at.file {
			return p.file - at.file
		}
		return p.line - (at.line - caseLines)
	})
	return i < len(places) && places[i].file == at.file && places[i].line <= at.line+caseLines
}

// hold reports whether one test case holds all the constants.
func (v *testValues) hold(constants ...constant) bool { return len(v.together(constants...)) > 0 }

// give reports whether the constants are one case in a file that names the function.
func (v *testValues) give(function string, constants ...constant) bool {
	return slices.ContainsFunc(v.together(constants...), func(at valuePlace) bool { return v.names[valueName{at.file, function}] })
}
