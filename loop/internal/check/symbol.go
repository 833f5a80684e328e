package check

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/syntax"
	"autonom/loop/git"
)

// unreadSource are the endings of source files whose declarations we cannot read.
var unreadSource = strings.Fields(`.astro .bash .c .cc .clj .cpp .cs .cxx .dart .elm .erl .ex .exs .f90 .fs .groovy .h .hpp .hs .java .jl
	.kt .kts .lua .m .ml .mm .nim .php .pl .pm .proto .ps1 .pyx .r .rb .rs .scala .sh .sol .sql .svelte .swift .vb .vue .zig`)

var (
	// spellings turns (*Cart).Total, Cart::total(), Cart#total and Cart.prototype.total into Type.Method.
	spellings = strings.NewReplacer("(", "", ")", "", "*", "", "::", ".", ".prototype.", ".", ".#", ".#", "#", ".")
	testName  = lazy.Compile(`^(Test|test|Benchmark|Example|Fuzz)`)
)

// trySymbol looks for a declaration of name in the file or directory in, which is "." for the whole tree.
func trySymbol(tree *git.Tree, name, in string) report.Result {
	info, err := fs.Stat(tree, in)
	if err != nil {
		return report.Result{Ran: true, Unmet: in + " does not exist"}
	}
	if !info.IsDir() && !lang.Of(in).Parsed {
		return unread(in)
	}
	wanted := strings.TrimPrefix(spellings.Replace("."+name), ".")
	word := []byte(wanted[strings.LastIndexByte(wanted, '.')+1:])
	// A stand-in among the tests is not the product's declaration, unless tests are what the criterion is about.
	testsCount := !info.IsDir() || testName.MatchString(wanted) || lang.RoleOf(path.Join(in, "source.py")) != lang.Product

	var foreign, doubt, broken, inTests string
	readable := false
	for _, file := range tree.Paths() {
		rest, below := strings.CutPrefix(file, in+"/")
		known := lang.Of(file).Parsed
		if !below && in != "." && in != file || borrowed(rest) && in != file ||
			!known && !slices.Contains(unreadSource, strings.ToLower(path.Ext(file))) {
			continue
		}
		readable = readable || known
		if !known {
			foreign = cmp.Or(foreign, file)
		}
		src, _ := tree.ReadFile(file) // a link declares nothing
		if !bytes.Contains(src, word) {
			continue
		}
		counts := testsCount || lang.RoleOf(file) == lang.Product
		switch decls, ok := syntax.Declarations(file, src); {
		case !known && counts && !script(file):
			doubt = cmp.Or(doubt, file)
		case known && counts && !ok:
			broken = cmp.Or(broken, file)
		case !slices.ContainsFunc(decls, func(d syntax.Declaration) bool { return declares(d, wanted) }):
		case counts:
			return report.Result{Ran: true}
		default:
			inTests = cmp.Or(inTests, file)
		}
	}
	switch {
	case doubt != "" || !readable && foreign != "":
		return unread(cmp.Or(doubt, foreign))
	case broken != "":
		return report.Result{Ran: true, Unmet: fmt.Sprintf("%s mentions %s, but cannot be parsed", broken, name)}
	case inTests != "":
		return report.Result{Ran: true, Unmet: fmt.Sprintf("%s is declared only on the test side, in %s", name, inTests)}
	case in != ".":
		return report.Result{Ran: true, Unmet: fmt.Sprintf("%s is not declared in %s", name, in)}
	}
	return report.Result{Ran: true, Unmet: name + " is not declared"}
}

func unread(file string) report.Result {
	return report.Result{Cut: "declarations are read from Go, JavaScript, TypeScript and Python, and " + file + " is none of these"}
}

// script reports whether file is of a kind that names a project's symbols far more often than it declares them.
func script(file string) bool {
	return slices.Contains([]string{".sh", ".bash", ".ps1", ".sql"}, strings.ToLower(path.Ext(file)))
}

// borrowed reports whether a path leads through a copy of other people's code.
func borrowed(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool { return dir == "vendor" || dir == "node_modules" })
}

// declares takes a bare name for a member of any type. Passing on another module's name is no declaration.
func declares(d syntax.Declaration, name string) bool {
	return d.Kind != syntax.Export && (d.Name == name || strings.HasSuffix(d.Name, "."+name))
}
