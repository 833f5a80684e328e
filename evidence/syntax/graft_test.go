package syntax_test

import (
	"testing"

	"autonom/evidence/syntax"
)

func TestGraftKeepsOnlyAdditions(t *testing.T) {
	for name, c := range map[string]struct{ file, old, now, want string }{
		"imports follow the old code": {
			"a.go",
			"package a\n\nimport \"fmt\"\n\nfunc F() error { return fmt.Errorf(\"no\") }\n",
			"package a\n\nimport (\n\t\"errors\"\n\t\"os\"\n)\n\nvar ErrNo = errors.New(\"no\")\n\nfunc F() error {\n\tos.Clearenv()\n\treturn ErrNo\n}\n",
			"package a\n\nimport (\n\t\"errors\"\n\t\"fmt\"\n)\n\nvar ErrNo = errors.New(\"no\")\n\nfunc F() error { return fmt.Errorf(\"no\") }\n",
		},
		"a type keeps its new field, and a constant its old value": {
			"a.go",
			"package a\n\nconst (\n\tA = 1\n)\n\ntype T struct{ a int }\n",
			"package a\n\nconst (\n\tA = 2\n\tB = 3\n)\n\ntype T struct{ a, b int }\n",
			"package a\n\nconst (\n\tA = 1\n\tB = 3\n)\n\ntype T struct{ a, b int }\n",
		},
		"a class keeps its new method": {
			"a.py",
			"class A:\n    @cache\n    def f(self):\n        return 1",
			"class Odd(Exception): ...\nclass A:\n    def f(self):\n        raise Odd\n\n    def g(self):\n        return 2\n",
			"class Odd(Exception): ...\nclass A:\n    @cache\n    def f(self):\n        return 1\n\n    def g(self):\n        return 2\n",
		},
		"a new export stays": {
			"a.js",
			"function f() { return 1 }\nmodule.exports = { f }\n",
			"const MAX = 2\nfunction f() { return MAX }\nmodule.exports = { f, MAX }\n",
			"const MAX = 2\nfunction f() { return 1 }\nmodule.exports = { f, MAX }\n",
		},
		"an import that old code needs is gone": {"a.py", "import re\ndef f(): return re.X\n", "def f(): return 1\ndef g(): pass\n", ""},
		"a helper is gone":                      {"a.js", "function h() {}\nfunction f() { h() }\n", "function f() {}\nfunction g() {}\n", ""},
		"a statement is rewritten":              {"a.py", "run(1)\n", "run(2)\nB = 3\n", ""},
		"an unknown language":                   {"a.rs", "fn f() {}\n", "fn f() {}\nfn g() {}\n", ""},
	} {
		got, ok := syntax.Graft(c.file, []byte(c.old), []byte(c.now))
		if ok != (c.want != "") || ok && string(got) != c.want {
			t.Errorf("%s: got %v, with\n%s", name, ok, got)
		}
	}
}
