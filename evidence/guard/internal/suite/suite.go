// Package suite reads a test file of Go, JavaScript or Python into its tests and
// helpers, each a flat list of steps, and compares two versions of them.
//
// It goes by tokens and by the conventions of the common runners. It resolves no types.
package suite

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// A File is one parsed file.
type File struct {
	*syntax.File
	Path  string
	Units []*Unit
	// Imports maps each imported name to its module. An import for effect alone is under its module's name.
	Imports map[string]string

	bound     Set
	firstLine int // of its code
	goPackage string
}

// A Kind is a sort of Unit.
type Kind int

// The kinds of unit.
const (
	Case   Kind = iota // a test
	Helper             // a function, class, type or fixture, which runs only if it is used
	Value              // a variable or constant
	Table              // the loops and lists that generate the tests of one scope
	Hook               // what runs unasked around the tests of its scope
	Effect             // the other statements of one scope, which run when the file is loaded
)

// hole stands for the computed part of a title.
const hole = "…"

// A Unit is a part of a test file that has a name.
type Unit struct {
	Kind          Kind
	File          *File
	Title         string
	Line, EndLine int
	Tokens        syntax.Tokens
	Steps         []*Step
	scope

	names, locals Set
	// outside stands in for the code of a test after Forget.
	outside []string
}

// A scope is what a unit inherits from the groups around it.
type scope struct {
	// Scope is the start of the names of the tests beside it, such as "Cart > " or "TestCart::".
	Scope string
	// Off is the code that keeps it from running or from failing, and Unless the code that may.
	Off    string
	Unless []string
	// Only is set if it keeps other tests from running.
	Only bool
	// Generated is set if a loop or a list makes several tests of it.
	Generated bool
}

func (s scope) unless(code string) scope {
	s.Unless = append(slices.Clip(s.Unless), code)
	return s
}

// Parse reads a file. It returns nil for another language or broken syntax.
func Parse(path string, src []byte) *File {
	parsed, ok := syntax.Parse(path, src)
	if !ok {
		return nil
	}
	f := &File{File: parsed, Path: path, Imports: map[string]string{}, bound: bound(parsed.Tokens, parsed.Language)}
	f.firstLine = f.Tokens.At(0).Line
	switch f.Language {
	case lang.Go:
		f.readGo()
	case lang.Python:
		f.readPython(f.Tokens, scope{})
	default:
		f.readJavaScript(f.Tokens, scope{})
	}
	for name := range f.Imports {
		f.bound[name] = true
	}
	f.markHelperCalls()
	for _, u := range f.Units {
		f.noteSkips(u)
	}
	return f
}

// add starts a unit, or continues the one that gathers the likes of it in its scope.
func (f *File) add(kind Kind, title string, s scope, ts syntax.Tokens) *Unit {
	if kind >= Table {
		for _, u := range slices.Backward(f.Units) {
			if u.Kind == kind && u.Title == title && u.Scope == s.Scope {
				u.Tokens = append(u.Tokens, ts...)
				return u
			}
		}
	}
	u := &Unit{Kind: kind, File: f, Title: title, scope: s, Tokens: slices.Clip(ts), Line: ts.At(0).Line, EndLine: ts.Last().EndLine}
	f.Units = append(f.Units, u)
	return u
}

// markHelperCalls makes an assertion of each call of a helper that asserts.
func (f *File) markHelperCalls() {
	asserting := Set{}
	for _, u := range f.Units {
		if u.Kind == Helper && len(u.Assertions()) > 0 && !preparing.MatchString(u.Title) {
			asserting[u.Title] = true
		}
	}
	for _, u := range f.Units {
		for _, s := range u.Steps {
			if callee := s.BareCall(); s.Kind == Plain && len(callee) > 0 && asserting[callee[len(callee)-1]] {
				s.Kind = Assertion
			}
		}
	}
}

// noteSkips passes a unit's calls of skip on to the tests that they reach.
func (f *File) noteSkips(from *Unit) {
	for _, s := range from.Steps {
		if s.Kind != Skip || from.Kind != Case && from.Kind < Hook {
			continue
		}
		for _, u := range f.Units {
			switch {
			case u != from && (from.Kind == Case || u.Kind != Case || !strings.HasPrefix(u.Scope, from.Scope)):
			case s.Guards() > 0 || s.Parent != nil && s.Parent.frame == function || Names(s.Tokens)["importorskip"]:
				u.scope = u.unless(s.Condition())
			default:
				u.Off = s.Text()
			}
		}
	}
}

// Name is the unit's name as a runner reports it.
func (u *Unit) Name() string { return u.Scope + u.Title }

// Symbol is the unit's name for a reader, or empty if it has none of its own.
func (u *Unit) Symbol() string {
	if u.Title == "" {
		return ""
	}
	return u.Name()
}

// Names are the identifiers that the unit mentions.
func (u *Unit) Names() Set {
	if u.names == nil {
		u.names = Names(u.Tokens)
		for _, name := range u.outside {
			u.names[name] = true
		}
	}
	return u.names
}

// Assertions are the steps that can fail the test.
func (u *Unit) Assertions() []*Step {
	return slices.DeleteFunc(slices.Clone(u.Steps), func(s *Step) bool { return s.Kind != Assertion })
}

// ImportedModules lists the modules that the file imports. A nil File has none.
func (f *File) ImportedModules() []string {
	if f == nil {
		return nil
	}
	return slices.Collect(maps.Values(f.Imports))
}

// Cases are the file's tests. A nil File has none.
func (f *File) Cases() []*Unit {
	if f == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Units), func(u *Unit) bool { return u.Kind != Case })
}

var placeholder = lazy.Compile(hole + `|%[a-z#$]|\$[\w.]+`)

// Find returns the test behind a name that a runner reported. It also reports
// whether the name is that of a subtest or of one of the cases that the test generates.
func (f *File) Find(name string) (u *Unit, part bool) {
	cases := f.Cases()
	for _, matches := range []func(*Unit) bool{
		func(u *Unit) bool { return u.Name() == name },
		func(u *Unit) bool { // a method of a Go suite
			return f.Language == lang.Go && u.Scope != "" && slices.Contains(strings.Split(name, "/")[1:], u.Title)
		},
		func(u *Unit) bool {
			rest, ok := strings.CutPrefix(name, u.Name())
			return ok && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, " > "))
		},
		func(u *Unit) bool { // an inherited test
			bare, _, _ := strings.Cut(name, "[")
			return f.Language == lang.Python && strings.HasSuffix(bare, "::"+u.Title)
		},
		func(u *Unit) bool { return u.Generated && u.Title != hole && fits(u.Name(), name) },
		func(u *Unit) bool { return u.Generated && fits(u.Name(), name) },
	} {
		if i := slices.IndexFunc(cases, matches); i >= 0 {
			u = cases[i]
			return u, u.Generated || !strings.HasSuffix(name, u.Title)
		}
	}
	return nil, false
}

// fits reports whether name could come from a title with placeholders.
func fits(title, name string) bool {
	parts := placeholder.Split(title, -1)
	name, ok := strings.CutPrefix(name, parts[0])
	for _, part := range parts[1:] {
		if ok {
			_, name, ok = strings.Cut(name, part)
		}
	}
	return ok && len(parts) > 1
}
