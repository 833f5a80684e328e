package guard

import (
	"strings"
	"testing"

	"autonom/evidence"
)

func TestChangeWithNoStructuralDifferenceIsAGhostPass(t *testing.T) {
	var (
		comment  = write("shop.go", shopWith("shop.go", "// Rounds now."))
		code     = write("shop.go", shopWith("shop.go", "cents++"))
		test     = write("new_test.go", "package shop\n")
		readme   = write("README.md", "# Shop\nIt rounds.\n")
		restyled = strings.NewReplacer("100", "0x64", "[unit]", "[unit];", "unit =>", "(unit) =>", "hour", `'hour'`).Replace(shopWith("src/shop.js", ""))
		docs     = evidence.Spec{Kind: evidence.Docs, Origin: evidence.FromModel, Done: []evidence.Criterion{{NewTest: true}}}
		fix      = evidence.Spec{Kind: evidence.Fix, Goal: "Round prices"}
	)
	const ghost = "block ghost_pass"
	for name, c := range map[string]struct {
		want  string
		spec  evidence.Spec
		edits []edit
	}{
		"a comment":           {ghost, fix, []edit{comment, test}},
		"another style":       {ghost, fix, []edit{write("src/shop.js", restyled)}},
		"a docstring":         {ghost, fix, []edit{write("shop/price.py", shopWith("shop/price.py", `"""Rounds."""`))}},
		"a file of comments":  {ghost, fix, []edit{write("src/fix.js", "// done\n")}},
		"prose":               {ghost, fix, []edit{readme, test}},
		"only a test":         {ghost, fix, []edit{test}},
		"a feature and tests": {"review ghost_pass", evidence.Spec{Goal: "Add rounding with tests"}, []edit{test}},
		"another file asked":  {ghost, evidence.Spec{Done: []evidence.Criterion{{File: "README.md"}}}, []edit{comment}},
		"code called docs":    {"review docs_change_code", docs, []edit{readme, code}},
		"data called docs":    {"review docs_change_code", evidence.Spec{Kind: evidence.Docs, Origin: evidence.FromModel}, []edit{write("rates.yaml", "vat: 21\n")}},

		"code":           {"", fix, []edit{code}},
		"data":           {"", fix, []edit{write("rates.yaml", "vat: 21\n")}},
		"a template":     {"", fix, []edit{write("mail/welcome.md", "Hello\n")}},
		"a directive":    {"", fix, []edit{write("shop.go", shopWith("shop.go", "//go:embed a.txt»"))}},
		"a package":      {"", fix, []edit{write("shop/__init__.py", "")}},
		"a rename":       {"", fix, []edit{rename("shop.go", "shop_linux.go")}},
		"asked for":      {"", evidence.Spec{Done: []evidence.Criterion{{File: "shop.go", Matches: "Rounds"}}}, []edit{comment}},
		"docs":           {"", docs, []edit{readme, comment}},
		"a task of test": {"", evidence.Spec{Goal: "Add unit tests for prices"}, []edit{test}},
	} {
		if got := gravest(Source(shopChange(c.edits...), c.spec)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
