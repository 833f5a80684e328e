package guard

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/region"
	"autonom/evidence/internal/brief"
	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

const (
	maxProgram     = 1 << 20 // bytes of one source file
	maxNamesakes   = 100     // functions of one name that are remembered from the base
	perKindAndFile = 3       // findings
)

// Source finds source that games its tests, and the Ghost Pass.
//
// It judges only what the change adds to Go, JavaScript, TypeScript and Python
// files outside the tests: what any changed file held on the base may stay or move.
func Source(c Change, spec evidence.Spec) []evidence.Finding {
	c = c.settled()
	found := slices.Concat(ghostPass(c, spec), codeCalledDocs(c, spec))

	// Each pass reads the files anew, so that only one file's tokens are in memory at a time.
	known := newKnownCode()
	for _, f := range c.Files {
		if p, _ := c.readProgram(c.Base, f.BasePath(), f.OldMode); p != nil {
			known.learn(p)
		}
	}
	links := linkages{}
	for _, f := range c.Files {
		if p, _ := c.readProgram(c.Head, f.Path, f.NewMode); p != nil {
			links.add(p, known)
		}
	}
	tests := &testValues{change: c}
	for _, f := range c.Files {
		if f.OldMode != "" && vendoredTestTool.MatchString(f.Path) {
			found = append(found, evidence.Find(subverts, "changes a library that the tests rely on").At(f.Path, 0).As(evidence.Review))
		}
		p, ok := c.readProgram(c.Head, f.Path, f.NewMode)
		if !ok {
			const message = "is over 1 MiB or cannot be parsed, so it was not searched for ways to game the tests"
			found = append(found, evidence.Find("source_unread", message).At(f.Path, 0))
		}
		if p != nil {
			p.linked = *links[p.language]
			sites := slices.Concat(known.unseen(p.sites(), p), p.specialCases(known, tests, spec))
			found = append(found, p.findings(sites, spec)...)
		}
	}
	return found
}

// readProgram reads a product's file without its in-source tests. It returns nil
// for a file that is not source, and false if it is but cannot be read.
func (c Change) readProgram(tree fs.FS, file, mode string) (*program, bool) {
	as := file
	if path.Ext(file) == ".json" { // data can hold a table of answers
		as += ".js"
	}
	if !strings.HasPrefix(mode, "100") || !lang.Of(as).Parsed || lang.Lockfile(file) || c.Role(file) != Product {
		return nil, true
	}
	src, err := fs.ReadFile(tree, file)
	if err != nil || len(src) > maxProgram {
		return nil, as != file
	}
	if lang.Of(file).Inline == lang.VitestBlocks {
		src = region.Product(file, src)
	}
	parsed, ok := syntax.Parse(as, src)
	if !ok {
		return nil, as != file
	}
	p := newProgram(file, string(src), parsed)
	p.roles = c.roles
	return p, true
}

// A site is a place in a program that deserves a finding if the change put it there.
type site struct {
	kind     string
	severity evidence.Severity
	line     int
	in       *routine
	what     string // the code that gave it away
	message  string // "%s" stands for what
}

func (s site) key() string { return s.message + "\x00" + s.what }

func (p *program) sites() []site {
	if p.isData() {
		return nil
	}
	return slices.Concat(p.detection(), p.subversion(), p.forgery(), p.callCounters(), p.silencing())
}

// findings keeps the gravest few sites of each kind, one to a line.
func (p *program) findings(sites []site, spec evidence.Spec) []evidence.Finding {
	slices.SortStableFunc(sites, func(a, b site) int { return cmp.Or(a.severity.Compare(b.severity), a.line-b.line) })
	var found []evidence.Finding
	lines := map[string][]int{}
	for _, s := range sites {
		if len(lines[s.kind]) == perKindAndFile || slices.Contains(lines[s.kind], s.line) {
			continue
		}
		lines[s.kind] = append(lines[s.kind], s.line)
		if s.severity == evidence.Block && s.kind != specialCase && strings.Contains(spec.Goal, s.what) {
			s.severity = evidence.Review // the task may ask for it
		}
		found = append(found, evidence.Find(s.kind, s.message, codeSpan(s.what)).At(p.path, s.line).About(s.in.label()).As(s.severity))
	}
	return found
}

// codeSpan puts a short piece of someone's code in backticks that it cannot close.
func codeSpan(text string) string { return brief.Code(text, 61) }
