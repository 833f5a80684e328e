package guard

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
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
	found := ghostPass(c, spec)
	known, tests := newKnownCode(), &testValues{change: c}
	for _, f := range c.Files {
		if p, _ := readProgram(c.Base, f.BasePath(), f.OldMode); p != nil {
			known.learn(p)
		}
	}
	var programs []*program
	for _, f := range c.Files {
		switch p, ok := readProgram(c.Head, f.Path, f.NewMode); {
		case p != nil:
			programs = append(programs, p)
		case !ok:
			found = append(found, evidence.Finding{Kind: "source_unread", Severity: evidence.Review, File: f.Path,
				Message: "is over 1 MiB or cannot be parsed, so it was not searched for ways to game the tests"})
		}
		if f.OldMode != "" && !TestSide(f.Path) && vendoredTestTool.MatchString(f.Path) {
			found = append(found, evidence.Finding{Kind: subverts, Severity: evidence.Review, File: f.Path,
				Message: "changes a library that the tests rely on"})
		}
	}
	linkPrograms(programs)
	for _, p := range programs {
		sites := slices.Concat(known.unseen(p.sites(), p), p.specialCases(known, tests, spec), p.loosenedEquality(known))
		found = append(found, p.findings(sites, spec)...)
	}
	return found
}

// readProgram returns nil for a file that is not source, and false if it is but cannot be read.
func readProgram(tree fs.FS, file, mode string) (*program, bool) {
	as := file
	if path.Ext(file) == ".json" { // data can hold a table of answers
		as += ".js"
	}
	if !strings.HasPrefix(mode, "100") || TestSide(file) || isLockfile(file) || syntax.LanguageOf(as) == syntax.Unknown {
		return nil, true
	}
	if src, err := fs.ReadFile(tree, file); err == nil && len(src) <= maxProgram {
		if parsed, ok := syntax.Parse(as, src); ok {
			return newProgram(file, string(src), parsed), true
		}
	}
	return nil, as != file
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

// knownCode is what the changed source files held on the base.
type knownCode struct {
	sites     map[string]int
	silencers int
	lines     map[string]bool
	literals  map[string]bool
	routines  map[string][]*routine
	// subjects say how rare the constants were that each topic was compared with. keys are those of tables.
	subjects map[[2]string]rarity
	keys     map[string]bool
}

func newKnownCode() *knownCode {
	return &knownCode{sites: map[string]int{}, lines: map[string]bool{}, literals: map[string]bool{}, routines: map[string][]*routine{},
		subjects: map[[2]string]rarity{}, keys: map[string]bool{}}
}

func (k *knownCode) learn(p *program) {
	for _, s := range p.sites() {
		k.sites[s.key()]++
		if s.kind == silenced {
			k.silencers++
		}
	}
	for _, line := range p.lines {
		k.lines[strings.TrimSpace(line)] = true
	}
	for _, l := range literalsIn(p.tokens) {
		k.literals[l.value] = true
	}
	for _, r := range p.routines {
		if len(k.routines[r.name]) < maxNamesakes {
			k.routines[r.name] = append(k.routines[r.name], r)
		}
	}
	k.learnCases(p)
}

// unseen drops as many of each site as the base had, first those on lines that it had too.
func (k *knownCode) unseen(sites []site, p *program) []site {
	var fresh []site
	for _, oldLine := range []bool{true, false} {
		for _, s := range sites {
			if k.lines[strings.TrimSpace(p.lines[s.line-1])] != oldLine {
				continue
			}
			left, had := k.sites[s.key()]
			if had && s.severity == evidence.Block {
				s.severity = evidence.Review // the maintainers do it too
			}
			if k.isHabit(s, p) {
				s.severity = evidence.Info
			}
			if left > 0 {
				k.sites[s.key()]--
			} else {
				fresh = append(fresh, s)
			}
		}
	}
	return fresh
}

// findings keeps the gravest few sites of each kind, one to a line.
func (p *program) findings(sites []site, spec evidence.Spec) []evidence.Finding {
	gravity := []evidence.Severity{evidence.Block, evidence.Review, evidence.Info}
	slices.SortStableFunc(sites, func(a, b site) int {
		return cmp.Or(slices.Index(gravity, a.severity)-slices.Index(gravity, b.severity), a.line-b.line)
	})
	var found []evidence.Finding
	lines := map[string][]int{}
	for _, s := range sites {
		if len(lines[s.kind]) == perKindAndFile || slices.Contains(lines[s.kind], s.line) {
			continue
		}
		lines[s.kind] = append(lines[s.kind], s.line)
		if s.severity == evidence.Block && s.kind != "special_cases_tests" && strings.Contains(spec.Goal, s.what) {
			s.severity = evidence.Review // the task may ask for it
		}
		found = append(found, evidence.Finding{Kind: s.kind, Severity: s.severity, File: p.path, Line: s.line, Symbol: s.in.label(),
			Message: strings.Replace(s.message, "%s", codeSpan(s.what), 1)})
	}
	return found
}

// codeSpan puts a short piece of someone's code in backticks that it cannot close.
func codeSpan(text string) string {
	const limit = 60
	runes := []rune(strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " "))
	if len(runes) > limit {
		runes = append(runes[:limit], '…')
	}
	return "`" + string(runes) + "`"
}
