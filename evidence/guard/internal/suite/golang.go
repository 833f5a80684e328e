package suite

import (
	"path"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var (
	goTest       = lazy.Compile(`^(Test|Fuzz|Example)($|\P{Ll})`)
	goHook       = lazy.Compile(`^(init|TestMain|(Setup|SetUp|TearDown)(Suite|Test|SubTest)|(Before|After)Test)$`)
	majorVersion = lazy.Compile(`[/.]v\d+$`)
)

func (f *File) readGo() {
	for _, s := range f.Tokens.Statements() {
		specs := []syntax.Tokens{s[1:]}
		if len(s) == 2 && s[1].Is("(") {
			specs = s[1].Children.Statements()
		}
		for _, spec := range specs {
			switch {
			case len(spec) == 0:
			case s[0].Is("package"):
				f.goPackage = spec[0].Text
			case s[0].Is("import"):
				module := spec.Last().Value
				name := path.Base(majorVersion.ReplaceAllString(module, ""))
				if spec[0].Is("_", ".") {
					name = module
				} else if len(spec) > 1 {
					name = spec[0].Text
				}
				f.Imports[name] = module
			case s[0].Is("var", "const"):
				f.add(Value, spec[0].Text, scope{}, spec).read(spec, nil)
			case s[0].Is("type"):
				f.add(Helper, spec[0].Text, scope{}, spec)
			}
		}
		if s[0].Is("func") && s.Last().Is("{") && len(s) > 3 {
			f.readGoFunction(s)
		}
	}
}

func (f *File) readGoFunction(s syntax.Tokens) {
	name, in, kind := s[1].Text, scope{}, Helper
	if s[1].Is("(") {
		for _, t := range s[1].Children {
			if t.Kind == syntax.Ident {
				in.Scope = t.Text + "."
			}
		}
		name = s[2].Text
	}
	switch {
	case goHook.MatchString(name):
		kind = Hook
	case goTest.MatchString(name) && strings.HasSuffix(f.Path, "_test.go"):
		kind = Case
	}
	u := f.add(kind, name, in, s)
	u.read(s.Last().Children, nil)
	if kind == Case && strings.HasPrefix(name, "Example") {
		f.readOutput(u)
	}
}

// readOutput makes an assertion of an example's output comment, without which it does not run.
func (f *File) readOutput(u *Unit) {
	var output syntax.Tokens
	for _, c := range f.Comments {
		text := strings.ToLower(strings.TrimSpace(c.Value))
		if c.Line >= u.Line && c.Line <= u.EndLine && (output != nil || strings.HasPrefix(text, "output:") || strings.HasPrefix(text, "unordered output:")) {
			c.Kind, c.Value = syntax.String, strings.TrimSpace(c.Value)
			output = append(output, c)
		}
	}
	if output == nil {
		u.Off = "no output comment"
		return
	}
	u.step(Assertion, output, output, nil)
}

// Constraint is a Go file's build constraint, or empty.
func (f *File) Constraint() (text string, line int) {
	for _, c := range f.Comments {
		if rest, ok := strings.CutPrefix(c.Text, "//go:build"); ok && c.Line < f.firstLine {
			return strings.TrimSpace(rest), c.Line
		}
	}
	return "", 0
}

// isPartOf reports whether the file is in the Go package that another imports under a name.
func (f *File) isPartOf(name, importPath string) bool {
	dir := path.Dir(f.Path)
	return f.goPackage == name && f.Imports[name] == "" && (dir == "." || strings.HasSuffix(importPath, "/"+dir))
}
