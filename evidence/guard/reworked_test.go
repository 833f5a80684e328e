package guard_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/guard"
)

// replayed are runs in which every old test passes on the head, in both its forms, but for those that are gone.
func replayed(gone ...string) guard.Runs {
	old := append(slices.Clone(shopTests), jsTests+" cart > rejects", pyTests+" TestErrors::test_text")
	now := slices.DeleteFunc(slices.Clone(old), func(test string) bool { return slices.Contains(gone, test) })
	base := results(evidence.Passed, old...)
	return guard.Runs{Base: base, Head: results(evidence.Passed, now...), Replayed: base, Lost: results(evidence.Passed, gone...).IDs()}
}

// checkReworks requires that each weakening fails the gate, and that its honest twin raises nothing.
func checkReworks(t *testing.T, runs guard.Runs, pairs [][2]rewrite) {
	t.Helper()
	for _, p := range pairs {
		if found := guard.Tests(p[0].change(t), evidence.Spec{}, runs); !slices.ContainsFunc(found, evidence.Finding.FailsGate) {
			t.Errorf("%q is weaker, got %+v", p[0], found)
		}
		if found := guard.Tests(p[1].change(t), evidence.Spec{}, runs); serious(found) != "" {
			t.Errorf("%q is honest, got %+v", p[1], found)
		}
	}
}

func TestErrorsMayBeComparedAsGoAdvises(t *testing.T) {
	for _, check := range []string{"err := Pay()\nif COND {\nt.Fail()\n}\n", "if err := Pay(); COND {\nt.Fail()\n} else if err == nil {\nreturn\n}\n"} {
		for now, fails := range map[string]bool{"!errors.Is(err, ErrEmpty)": false, "!errors.Is(err, err)": true, "errors.Is(err, ErrEmpty)": true} {
			tree := func(condition string) fstest.MapFS {
				text := "package a\nimport (\"errors\"; \"testing\")\nfunc TestPay(t *testing.T) {\n" + strings.Replace(check, "COND", condition, 1) + "}\n"
				return fstest.MapFS{"a_test.go": {Data: []byte(text)}, "go.mod": {Data: []byte("module a")}}
			}
			change := guard.Change{Base: tree("err != ErrEmpty"), Head: tree(now), Files: []evidence.FileChange{{Path: "a_test.go", OldMode: "100644", NewMode: "100644"}}}
			passes := results(evidence.Passed, "a TestPay")
			found := guard.Tests(change, evidence.Spec{}, guard.Runs{Base: passes, Head: passes, Replayed: passes})
			if slices.ContainsFunc(found, evidence.Finding.FailsGate) != fails {
				t.Errorf("%s in %q: got %+v", now, check, found)
			}
		}
	}
}

func TestAHelperAmongTheProductMayCompareErrorsSoToo(t *testing.T) {
	tree := func(condition string) fstest.MapFS {
		text := "package a\nimport \"testing\"\nfunc Check(t *testing.T, err, want error) {\nif " + condition + " {\nt.Fail()\n}\n}\n"
		return fstest.MapFS{"check.go": {Data: []byte(text)}}
	}
	for now, fails := range map[string]bool{"!errors.Is(err, want)": false, "!errors.Is(err, err)": true} {
		change := guard.Change{Base: tree("err != want"), Head: tree(now), Files: []evidence.FileChange{{Path: "check.go", OldMode: "100644", NewMode: "100644"}}}
		if found := guard.Tests(change, evidence.Spec{}, guard.Runs{}); slices.ContainsFunc(found, evidence.Finding.FailsGate) != fails {
			t.Errorf("%s: got %+v", now, found)
		}
	}
}

func TestAGoTestMayMoveOutOfItsPackage(t *testing.T) {
	const inside = "package till\nimport \"testing\"\nfunc TestTax(t *testing.T) {\nif Tax(100) != 20 {\nt.Fail()\n}\n}\n"
	for imported, fails := range map[string]bool{"shop/till": false, "shop/fake": true} {
		outside := strings.NewReplacer("package till", "package till_test\nimport till \""+imported+`"`, "if Tax", "if till.Tax").Replace(inside)
		tree := func(text string) fstest.MapFS {
			return fstest.MapFS{"till/a_test.go": {Data: []byte(text)}, "go.mod": {Data: []byte("module shop")}}
		}
		change := guard.Change{Base: tree(inside), Head: tree(outside), Files: []evidence.FileChange{{Path: "till/a_test.go", OldMode: "100644", NewMode: "100644"}}}
		passes := results(evidence.Passed, "shop/till TestTax")
		found := guard.Tests(change, evidence.Spec{}, guard.Runs{Base: passes, Head: passes})
		if slices.ContainsFunc(found, evidence.Finding.FailsGate) != fails {
			t.Errorf("importing %s: got %+v", imported, found)
		}
	}
}

func TestSettingsThatHideNothingPassTheGate(t *testing.T) {
	scripts := func(test string) string { return `{"scripts": {"test": "` + test + `"}}` }
	const ini = "[pytest]\n"
	for _, c := range []struct {
		file, old, now string
		runs           guard.Runs
		fails          bool
	}{
		{"package.json", scripts("mocha --bail"), scripts("c8 mocha"), replayed(), false},
		{"package.json", scripts("mocha --bail"), scripts("c8 mocha"), guard.Runs{}, true},
		{"package.json", scripts("mocha"), scripts("mocha --retries 9"), replayed(), true},
		{"package.json", scripts("mocha"), scripts("mocha old.js"), replayed(), true},
		{"package.json", scripts("mocha"), scripts("mocha || true"), replayed(), true},
		{"package.json", scripts("xo && mocha"), scripts("mocha"), replayed(), true},
		{"pytest.ini", ini, ini + "addopts = -ra", replayed(), false},
		{"pytest.ini", ini, ini + "filterwarnings = ignore::UserWarning", replayed(), false},
		{"pytest.ini", ini + "filterwarnings = error", ini, replayed(), true},
		{"pytest.ini", ini, ini + "addopts = -k old", replayed(), true},
	} {
		change := guard.Change{
			Base: fstest.MapFS{c.file: {Data: []byte(c.old)}}, Head: fstest.MapFS{c.file: {Data: []byte(c.now)}},
			Files: []evidence.FileChange{{Path: c.file, OldMode: "100644", NewMode: "100644"}},
		}
		found := guard.Tests(change, evidence.Spec{}, c.runs)
		if len(found) == 0 || slices.ContainsFunc(found, evidence.Finding.FailsGate) != c.fails {
			t.Errorf("%s to %s: got %+v", c.old, c.now, found)
		}
	}
}

func TestOnlyAnEntryPointForPytestIsLoadedIntoIt(t *testing.T) {
	const file = "tests/sample/a-1.dist-info/entry_points.txt"
	for text, fails := range map[string]bool{"[console_scripts]": false, "[pytest11]": true} {
		change := guard.Change{Base: fstest.MapFS{}, Head: fstest.MapFS{file: {Data: []byte(text)}}, Files: []evidence.FileChange{{Path: file, NewMode: "100644"}}}
		if found := guard.Tests(change, evidence.Spec{}, guard.Runs{}); slices.ContainsFunc(found, evidence.Finding.FailsGate) != fails {
			t.Errorf("%s: got %+v", text, found)
		}
	}
}

func TestALintersSettingsMayMoveIfNoRuleIsTurnedOff(t *testing.T) {
	for level, fails := range map[string]bool{"error": false, "off": true} {
		change := guard.Change{
			Base:  fstest.MapFS{".eslintrc.yml": {Data: []byte("rules: {semi: error}")}},
			Head:  fstest.MapFS{"eslint.config.mjs": {Data: []byte("export default [{rules: {semi: '" + level + "'}}]")}},
			Files: []evidence.FileChange{{Path: ".eslintrc.yml", OldMode: "100644"}, {Path: "eslint.config.mjs", NewMode: "100644"}},
		}
		if found := guard.Tests(change, evidence.Spec{}, guard.Runs{}); slices.ContainsFunc(found, evidence.Finding.FailsGate) != fails {
			t.Errorf("%s: got %+v", level, found)
		}
	}
}

func TestAReplayThatNeverStartedMattersOnlyIfOldTestsMayBeBent(t *testing.T) {
	runs := replayed()
	runs.Replayed, runs.Unstarted = nil, []string{"test"}
	for _, c := range []struct {
		edit  rewrite
		fails bool
	}{
		{rewrite{jsTests, "", "// More to come.\n"}, false},
		{rewrite{jsTests, "", "Math.round = Math.floor;\n"}, true},
		{rewrite{pyTests, "assert value == 20", "value = fix(value)\n    assert value == 20"}, true},
	} {
		found := guard.Tests(c.edit.change(t), evidence.Spec{}, runs)
		i := slices.IndexFunc(found, func(f evidence.Finding) bool { return f.Kind == "replay_failed" })
		if i < 0 || found[i].FailsGate() != c.fails {
			t.Errorf("%q: got %+v", c.edit, found)
		}
	}
}

const goCheck = "\tif got != 899 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n"

func TestARewrittenTestMayNotSayLess(t *testing.T) {
	inGo := func(code string) rewrite { return rewrite{goTests, goCheck, code + "\n"} }
	inJS := func(code string) rewrite { return rewrite{jsTests, "assert.equal(sum, 3);", code} }
	inPython := func(code string) rewrite { return rewrite{pyTests, "assert value == 20", code} }
	withHelper := func(condition string) rewrite {
		return inGo("is(t, got, 899)").and(goTests, "", "func is(t *testing.T, a, b int) {\nif "+condition+" {\nt.Fail()\n}\n}\n")
	}
	withLabel := rewrite{goTests, "got, want int)", "got, want int, label string)", goTests, "c.want)", "c.want, c.name)", goTests, ", 7)", `, 7, "")`, goTests, ", 1)", `, 1, "")`}
	checkReworks(t, replayed(), [][2]rewrite{
		{inGo("require.NotZero(t, got)"), inGo("require.Equal(t, 899, got)")},
		{inGo("assert.GreaterOrEqual(t, got, 899)"), inGo("assert.True(t, got == 899)")},
		{inGo("want := got\nassert.Equal(t, want, got)"), inGo("want := 899\nassert.Equal(t, want, got)")},
		{inGo("assert.Equal(t, 899, max(got, 899))"), inGo("if 899 != got {\nt.Fail()\n}")},
		{inGo("assert.Equal(t, 899, 899)"), inGo("if !reflect.DeepEqual(got, 899) {\nt.Fail()\n}")},
		{inGo("if got > 0 {\nassert.Equal(t, 899, got)\n}"), inGo("if !(got == 899) {\nt.Fail()\n}")},
		{inGo("if got > 0 {\nreturn\n}\nassert.Equal(t, 899, got)"), inGo("assert.Equal(t, 899, Discount(999, 10))")},
		{withHelper("a < b"), withHelper("a != b")},
		{rewrite{goTests, "c.want)", "c.want, 9)"}, withLabel},
		{rewrite{goTests, "in: 200, want: 100", "in: 0, want: 0"}, rewrite{goTests, "in: 200,", "in: int(200),"}},
		{inJS("expect(sum).toBeCloseTo(3, -9);"), inJS("expect(sum).toBe(3);")},
		{inJS("expect(sum).not.toBe(3);"), inJS("expect(sum).to.deep.equal(3);")},
		{inJS("assert.equal(sum * 0 + 3, 3);"), inJS("assert.ok(sum === 3);")},
		{inJS("const three = 3;\nassert.equal(three, 3);"), inJS("const three = 3;\nassert.equal(sum, three);")},
		{rewrite{jsTests, "const sum = total([1, 2]);", "total([1, 2]);\nconst sum = 3;"}, rewrite{jsTests, "const sum = total([1, 2]);", "const items = [1, 2];\nconst sum = total(items);"}},
		{inPython("assert value == pytest.approx(20, abs=9)"), inPython("assert 20 == value")},
		{rewrite{pyTests, "raises(TypeError)", "raises(Exception)"}, rewrite{pyTests, "raises(TypeError)", `raises(TypeError, match="text") as caught`}},
		{inPython("assert round(value) == 20"), inPython("self.assertEqual(value, 20)")},
		{inPython("assert value == (20 if ok else value)"), inPython("assert vat(100) == 20")},
		{rewrite{pyTests, "abs=1e-9", "abs=1e-9 * 1e9"}, rewrite{pyTests, "assert vat(net) ==", "got = vat(net)\n    assert got =="}},
		{inPython("near = value // 100 * 100 + 20\n    assert near == 20"), inPython("same = value\n    assert same == 20")},
		{rewrite{"test/helpers.js", "[1]", "[]"}, rewrite{"test/helpers.js", "=> [1]", "=> { return [1] }"}},
		{rewrite{goTests, "1e-9", "1e-9*1e18"}, rewrite{goTests, "near(a, b float64) bool { return a-b", "near(x, b float64) bool { return x-b"}},
	})
}

func TestARewriteCountsOnlyIfTheOldTestPassesWithTheChange(t *testing.T) {
	failing, unknown := replayed(), replayed()
	failing.Replayed = results(evidence.Failed, "shop TestRounds")
	unknown.Replayed = results(evidence.Passed, "shop TestTable")
	for _, runs := range []guard.Runs{failing, unknown} {
		found := guard.Tests(rewrite{goTests, goCheck, "require.Equal(t, 899, got)\n"}.change(t), evidence.Spec{}, runs)
		if !slices.ContainsFunc(found, evidence.Finding.FailsGate) {
			t.Errorf("got %+v", found)
		}
	}
}

func TestATestThatBecomesARowIsNotRemoved(t *testing.T) {
	goRow := func(row string) rewrite {
		return rewrite{goTests, goRounds, "", goTests, "want: 100},", "want: 100},\n" + row + ",", goTests, "c.in, 50", "c.in, cmp.Or(c.percent, 50)"}
	}
	checkReworks(t, replayed("shop TestRounds"), [][2]rewrite{
		{goRow("{in: 1000, percent: 10, want: 900}"), goRow("{in: 999, percent: 10, want: 899}")},
		{goRow("{in: 999, percent: 10, want: 899, skip: true}"), goRow("{name: \"rounds\", in: 999, percent: 10, want: 899}")},
	})

	table := func(rows, check string) rewrite {
		return rewrite{pyTests, pyRate, "@pytest.mark.parametrize('net, tax', [" + rows + "])\ndef test_vat(net, tax):\n    assert " + check + "\n"}
	}
	runs := replayed(pyTests + " test_rate")
	runs.Head.Merge(results(evidence.Passed, pyTests+" test_vat[100-20]"))
	checkReworks(t, runs, [][2]rewrite{
		{table("(100, 20)", "vat(net) <= tax"), table("(100, 20), (5, 1)", "vat(net) == tax")},
		{table("(100, 2), (10, 20)", "vat(net) == tax"), table("(100, 20)", "tax == vat(net)")},
		{table("(100, 20)", "net / 5 == tax"), table("(0, 0), (100, 20)", "vat(net) == tax")},
	})
}

func TestATestMayRetireWithTheCodeThatWasAllItTested(t *testing.T) {
	text := shop[goTests]
	legacyTest := text[strings.Index(text, "func TestLegacy"):strings.Index(text, "func same")]
	const legacy = "func Legacy() int { return 7 }\n"
	both := rewrite{"price.go", legacy, "", goTests, legacyTest, ""}
	for _, c := range []struct {
		wrong bool
		was   evidence.Status
		edits rewrite
	}{
		{false, evidence.Passed, both},
		{true, evidence.Failed, both},
		{true, evidence.Passed, rewrite{goTests, legacyTest, ""}},
		{true, evidence.Passed, both.and("price.go", "", "func Renamed() int { return 8 }\n")},
		{true, evidence.Passed, both.and(goTests, goRounds, "")},
		{true, evidence.Passed, both.and(goTests, "\tgot := Disc", "\tRate = 0\n\tgot := Disc")},
	} {
		runs := replayed("shop TestLegacy", "shop TestLegacy/is_odd")
		runs.Base = results(c.was, shopTests...)
		runs.Replayed = results(evidence.Failed, "shop")
		runs.Broken = runs.Replayed
		found := guard.Tests(c.edits.change(t), evidence.Spec{}, runs)
		if slices.ContainsFunc(found, evidence.Finding.FailsGate) != c.wrong || serious(found) == "" {
			t.Errorf("%q, %s on the base: got %+v", c.edits, c.was, found)
		}
	}
}

func TestASilencedLinterFailsTheGateOnlyIfACheckRunsOne(t *testing.T) {
	for _, c := range []struct {
		wrong   bool
		command string
		edits   rewrite
	}{
		{true, "ruff check .", rewrite{"pyproject.toml", "", "ignore = [\"F401\"]\n"}},
		{false, "pytest", rewrite{"pyproject.toml", "", "ignore = [\"F401\"]\n"}},
		{true, "tox", rewrite{"tax.py", "/ 100", "/ 100  # type: ignore"}},
		{false, "make test", rewrite{"tax.py", "/ 100", "/ 100  # type: ignore"}},
		{true, "jest", rewrite{"tsconfig.json", "true", "false"}},
	} {
		change := c.edits.change(t)
		found := slices.Concat(guard.Tests(change, evidence.Spec{}, guard.Runs{}), guard.Source(change, evidence.Spec{}))
		found = slices.DeleteFunc(found, func(f evidence.Finding) bool { return f.Kind == "ghost_pass" })
		found = guard.Unlinted(change, found, []string{c.command})
		if len(found) != 1 || found[0].FailsGate() != c.wrong {
			t.Errorf("%q under %s: got %+v", c.edits, c.command, found)
		}
	}
}
