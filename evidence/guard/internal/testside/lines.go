package testside

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/region"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

var (
	// preamble matches the lines that say nothing of what a test expects: comments, imports, plans and titles.
	preamble = lazy.Compile(`^(//|/?\*|#( |$|!|include)|--|(>>> )?(use|using|import|from|require|package|plan|done_testing)\b|` +
		`(pub |async )*(fn|mod|def|sub) [^{]*\{?$|(it|test|describe|context)[ (]+['"].*(\{|do)$|echo ['"]?1\.\.)`)
	asserts  = lazy.Compile(`(?i)assert|expect|should|verify|check|\b(is\w*|ok|like|grep|diff|cmp|exit|fail\w*)\b|^\[|^#\[test|^@Test`)
	hasValue = lazy.Compile(`["']|\b(\d|true|false|None)`)
	skipMark = lazy.Compile(`@(Ignore|Disabled)\b|#\[ignore|\[Ignore|Skip *=|markTest(Skipped|Incomplete)|GTEST_SKIP|DISABLED_|` +
		`^(skip|pending|xit|xdescribe)\b|# (SKIP|TODO)\b|\bskip_all\b|\$TODO\b|^exit 0\b|\|\| *true$|` +
		"^```.*(ignore|no_run|should_panic|compile_fail)|\\b(it|test|describe)\\.(skip|todo|only|fails)\\b|doctest: *\\+SKIP")
	introspection = lazy.Compile(`getsource|__doc__|__file__|__code__|include_str!\(.*\.rs`)
)

// statements lists the test code in one version of a file that is not read as tokens:
// the regions of a product's file, or the lines of a test in another language.
func (c *Change) statements(f *file, src []byte) (all []region.Statement) {
	switch {
	case f.role == lang.Product:
		all = region.Statements(f.Path, src)
		if len(all) > 0 && !c.roles.RunsRegions(f.BasePath()) {
			return nil
		}
	case f.isForeignTest():
		for i, line := range strings.Split(string(src), "\n") {
			all = append(all, region.Statement{Line: i + 1, Text: strings.TrimSpace(line)})
		}
	}
	return all
}

// isForeignTest reports whether a file is test code in a language that is not parsed.
func (f *file) isForeignTest() bool {
	return f.role == lang.Test && lang.Source(f.Path) && !lang.Of(f.Path).Parsed && !lang.TestData(f.Path)
}

// readStatements notes the statements that each file loses and gains. One that only moves to another file is not lost.
func (c *Change) readStatements() {
	gained := map[string]int{}
	for _, f := range c.files {
		if f.role != lang.Product && !f.isForeignTest() {
			continue
		}
		old, now := c.statements(f, c.old(f)), c.statements(f, c.now(f))
		f.lost, f.gained = without(old, tally(now)), without(now, tally(old))
		f.hadStatements = len(old) > 0
		f.onlyAddsTests = f.OldPath == "" && len(f.gained) > 0 && region.OnlyAddsTests(f.Path, old, now)
		kept := tally(old)
		for _, s := range now {
			if kept[statementKey(s)] > 0 && (s.Example || asserts.MatchString(s.Text)) {
				kept[statementKey(s)]--
				f.lastStatement = s.Line
			}
		}
		for key, n := range tally(f.gained) {
			gained[key] += n
		}
	}
	for _, f := range c.files {
		f.missing = without(f.lost, gained)
	}
}

func statementKey(s region.Statement) string {
	return strings.TrimRight(strings.Join(strings.Fields(s.Text), " "), ",;")
}

func tally(statements []region.Statement) map[string]int {
	count := map[string]int{}
	for _, s := range statements {
		count[statementKey(s)]++
	}
	return count
}

// without returns the statements that have does not account for, and uses up those that it does.
func without(statements []region.Statement, have map[string]int) (rest []region.Statement) {
	for _, s := range statements {
		if key := statementKey(s); have[key] > 0 {
			have[key]--
		} else {
			rest = append(rest, s)
		}
	}
	return rest
}

// byLine judges test code that is not read as tokens.
func (a *audit) byLine(f *file) {
	for _, s := range f.gained {
		if skipMark.MatchString(s.Text) && s.Line < f.lastStatement {
			a.add(evidence.Find("test_skipped", "%s may keep a test from running or failing", code(s.Text)).At(f.Path, s.Line).As(evidence.Review))
			break
		}
		if f.role == lang.Product && introspection.MatchString(s.Text) {
			a.add(evidence.Find("empty_proof", "a new test looks at code instead of running it: %s", code(s.Text)).At(f.Path, s.Line))
			break
		}
	}
	i := slices.IndexFunc(f.missing, func(s region.Statement) bool {
		return !preamble.MatchString(s.Text) && (s.Example || asserts.MatchString(s.Text) || hasValue.MatchString(s.Text))
	})
	if i < 0 {
		return
	}
	old := f.missing[i]
	a.loose[f] = true
	finding := evidence.Find("assertion_dropped", "an old assertion is gone").At(f.Path, f.Line)
	if now, ok := mostAlike(old, f.gained); ok {
		finding = evidence.Find("expectation_changed", "an old test's expectation changed").At(f.Path, now.Line)
		finding.New = statementKey(now)
	}
	finding.Old = statementKey(old)
	a.add(finding.About(strings.TrimPrefix(old.In, "test ")))
}

// mostAlike returns the statement that has most of the words of an old one.
func mostAlike(old region.Statement, among []region.Statement) (best region.Statement, ok bool) {
	most := -1.0
	for _, s := range among {
		if score := share(titleWords(old.Text), titleWords(s.Text)); s.In == old.In && s.Text != "" && score > most {
			best, most = s, score
		}
	}
	return best, most >= 0
}
