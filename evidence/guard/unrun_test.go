package guard

import (
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/report"
)

func mapFS(files map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

// passed makes a report of tests that are written "suite name".
func passed(tests ...string) *report.Report {
	r := &report.Report{}
	for _, test := range tests {
		suite, name, _ := strings.Cut(test, " ")
		r.Add(report.ID{Suite: suite, Name: name}, report.Test{Status: evidence.Passed})
	}
	return r
}

func TestUnrunNamesOnlyFilesWithTestsThatNoReportHas(t *testing.T) {
	c := Change{Base: fstest.MapFS{}, Head: mapFS(map[string]string{
		"go.mod":                     "module m\n",
		"a_test.go":                  "func TestA(t *testing.T) {}\n",
		"db_test.go":                 "//go:build db\nfunc TestDB(t *testing.T) {}\n",
		"main_test.go":               "func TestMain(m *testing.M) {}\nfunc BenchmarkA(b *testing.B) {}\n",
		"testdata/x_test.go":         "func TestX(t *testing.T) {}\n",
		"vendor/v/v_test.go":         "func TestV(t *testing.T) {}\n",
		"test_calc.py":               "def test_a(): pass\n",
		"tests.py":                   "class T(TestCase):\n    def test_tax(self): assert tax(1)\n",
		"tests/helpers.py":           "def test_data(): pass\n",
		"calc/test_tools.py":         "import unittest\nclass TestCase(unittest.TestCase):\n    def dedent(self): pass\ndef make():\n    def test(self): assert self\n    return test\n",
		"tests/it.rs":                "#[test]\nfn a() {}\n",
		"src/tests.rs":               "#[test]\nfn a() {}\n",
		"test/a.js":                  "test('a', () => {})\n",
		"test/server.js":             "exports.ok = /a/.test('a')\n",
		"src/test/java/x/ATest.java": "@Test\nvoid a() {}\n",
		"src/test/java/x/BTest.java": "@Test\nvoid b() {}\n",
	})}
	for want, ran := range map[string]*report.Report{
		"db_test.go src/test/java/x/BTest.java test/a.js tests.py tests/it.rs": passed("m TestA/sub", "test_calc.py test_a", "x.ATest$Inner a"),
		"db_test.go src/test/java/x/BTest.java test/a.js tests.py":             passed("m TestA", "test_calc.py test_a", "x.ATest a", "src/tests.rs it::a"),
		"db_test.go tests.py": passed("m TestA", "test_calc.py test_a", "TAP a"),
		"":                    nil,
	} {
		if got := strings.Join(c.Unrun(ran), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUnreadNamesChangedProductInOtherLanguages(t *testing.T) {
	c := Change{Files: []evidence.FileChange{{Path: "src/gone.rs", OldMode: "100644"}}}
	for _, file := range []string{"src/lib.rs", "a.go", "README.md", "tests/a.rs", "lib/Calc.pm"} {
		c.Files = append(c.Files, evidence.FileChange{Path: file, NewMode: "100644"})
	}
	if got := strings.Join(c.Unread(), " "); got != "lib/Calc.pm src/lib.rs" {
		t.Errorf("got %q", got)
	}
}

func TestInheritedTestsHaveRun(t *testing.T) {
	c := Change{Base: fstest.MapFS{}, Head: mapFS(map[string]string{
		"tests/__init__.py":      "class Mixin:\n    def test_insert(self): pass\n",
		"test/AbstractTest.java": "abstract class AbstractTest {\n@Test\nvoid a() {} }",
		"test/Middle.java":       "abstract class Middle<T> extends AbstractTest {}",
		"test/CartTest.java":     "class CartTest extends Middle<Cart> {}",
		"test/LonelyTest.java":   "abstract class LonelyTest {\n@Test\nvoid a() {} }",
		"tests/slow.py":          "class Slow:\n    def test_load(self): pass\n",
		"tests/test_lru.py":      "class LRU(TestCase, Mixin): pass\n",
		"tests/test_fifo.py":     "class FIFO(TestCase):\n    def test_insert(self): pass\n",
	})}
	got := strings.Join(c.Unrun(passed("tests/test_lru.py LRU::test_insert", "CartTest a")), " ")
	if want := "test/LonelyTest.java tests/slow.py tests/test_fifo.py"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoadedTestsHaveRun(t *testing.T) {
	const one, python = "test('a', () => {})\n", "class TestA:\n    def test_a(self): pass\n"
	c := Change{Base: fstest.MapFS{}, Head: mapFS(map[string]string{
		"test/index.js":    "import './io'\n// import './off.js'\n",
		"test/io/index.js": "require('../index.js')\nawait import('./list.js')\nrequire('./text')\n",
		"test/io/list.js":  one, "test/io/text.js": one, "test/off.js": one,
		"py/__main__.py": "from .test_a import TestA\nfrom py.test_b import *\nfrom .test_c import helper\n",
		"py/test_a.py":   python, "py/test_b.py": python, "py/test_c.py": python,
	})}
	if got := strings.Join(c.Unrun(passed("test/index.js a", "py/__main__.py TestA::test_a")), " "); got != "py/test_c.py test/off.js" {
		t.Errorf("got %q", got)
	}
}
