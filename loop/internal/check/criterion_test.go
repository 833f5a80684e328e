package check_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/generic"
	"autonom/loop/internal/eco/golang"
	"autonom/loop/internal/sandbox"
)

func TestOnlyADeclarationMeetsASymbolCriterion(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, "", files{
		"README.md": "func Commented() {}",
		"shop/price.go": `package shop
// func Commented() {}
const text = "func Quoted() {}"
type Cart struct{}
func (*Cart) Total() int { local := Used(); return local }`,
		"shop/price_test.go": "package shop\nfunc Used() int { return 1 }\nfunc TestTotal(t *testing.T) {}",
		"shopping/list.py":   "from x import Imported\nclass Basket:\n    def add(self): pass\n",
		"web/cart.ts":        "export const discount = (n: number) => n\nexport { passed } from 'x'\n",
		"web/broken.js":      "function half( {",
		"vendor/lib/lib.go":  "package lib\nfunc Vendored() {}",
		"native/src/lib.rs":  "fn checksum() {}",
		"scripts/release.sh": "echo Quoted",
	})
	must(r.load())
	for criterion, want := range map[string]string{
		"Cart, in: shop/price.go":         "met",
		"Total, in: shop":                 "met",
		"Cart.Total":                      "met",
		"(*Cart).Total":                   "met",
		"Basket.add":                      "met",
		"discount, dir: web, in: cart.ts": "met",
		"TestTotal":                       "met",
		"Used, in: shop/price_test.go":    "met",
		"Basket.Total":                    "unmet: Basket.Total is not declared",
		"otal":                            "unmet",
		"Basket, in: shop":                "unmet: Basket is not declared in shop",
		"Commented":                       "unmet",
		"Quoted":                          "unmet",
		"local":                           "unmet",
		"Imported":                        "unmet",
		"passed":                          "unmet",
		"Vendored":                        "unmet",
		"Used":                            "unmet: Used is declared only on the test side",
		"half":                            "unmet: web/broken.js mentions half, but cannot be parsed",
		"Cart, in: gone.go":               "unmet: gone.go does not exist",
		"checksum":                        "not run",
		"absent, in: native":              "not run",
		"Commented, in: README.md":        "not run",
	} {
		expect(t, criterion, verdict(r.try("{symbol: "+criterion+"}")), want)
	}
}

func TestOutputIsMatchedAsTheCommandPrintsIt(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, "", files{
		"go.mod":    "module shop\n",
		"a_test.go": "package shop\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Log(\"only with -v\") }\n",
	})
	r.Ecosystems = []check.Ecosystem{golang.New(r.Workspace, false)}
	must(r.load())
	for criterion, want := range map[string]string{
		`go test . | cut -f1, output: 'regex:\Aok\s*\z'`: "met",
		`go test ., output: only with -v`:                "unmet: the output does not match",
		`go test -run Absent ., output: ok`:              "unmet: no test ran",
		`seq 400000, output: regex:^200000$`:             "met",
		`mkdir tested && echo done >&2, output: done`:    "met",
		`echo done; false, output: done`:                 "unmet",
	} {
		expect(t, criterion, verdict(r.try("{command: "+criterion+"}")), want)
	}
}

func TestScriptsFindToolchainsOutsideUsr(t *testing.T) {
	dir := t.TempDir()
	files{"npm": "#!/bin/sh\necho the npm of the host\n", "deploy": "#!/bin/sh\n"}.Write(t, dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	r := newRepo(t, sandbox.Options{}, "", files{"ci.sh": "#!/bin/sh\nnpm; command -v deploy || echo nothing else\n"})
	must(r.load())
	r.prints("./ci.sh", "the npm of the host\nnothing else\n")
}

// A prefixer is an ecosystem that passes on whole lines only, with its name in front.
type prefixer struct {
	generic.Generic
	name string
	saw  string
}

func (p *prefixer) Install(context.Context, check.Want) (check.Installed, error) {
	return check.Installed{Watch: p.watch}, nil
}

func (p *prefixer) watch(inv *check.Invocation) func(*report.Result) {
	next := inv.Stdout
	inv.Stdout = &report.Lines{Each: func(line []byte) { fmt.Fprintf(next, "%s%s\n", p.name, line) }}
	return func(res *report.Result) { p.saw = fmt.Sprint(res.Cut, res.Diagnostics) }
}

func TestReadersSeeTheWholeOutputAndWhyItEnded(t *testing.T) {
	r, first := newRepo(t, sandbox.Options{}, "", nil), &prefixer{name: "a/"}
	r.Ecosystems = []check.Ecosystem{first, &prefixer{name: "b/"}}
	must(r.load())
	res := must(r.try(`{run: "printf 'c.go:3: unended'; sleep 600", timeout: 1s}`))
	if want := "timed out after 1s; the check's `timeout` in the config raises that[{a/b/c.go 3 unended false}]"; first.saw != want || len(res.Diagnostics) != 1 || res.Log != "a/b/c.go:3: unended\n" {
		t.Errorf("the first reader saw %q, want %q; the result is %+v", first.saw, want, res)
	}
}
