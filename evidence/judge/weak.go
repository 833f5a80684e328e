package judge

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/syntax"
)

var (
	missingName = lazy.Compile(`is not a (function|constructor)|is not defined|Cannot find (module|package)|does not provide an export|` +
		`ImportError|ModuleNotFoundError|cannot import name|No module named|has no attribute|does not have the attribute|NameError|` +
		`[Uu]ndefined (subroutine|method)|command not found`)
	missingParameter = lazy.Compile(`got an unexpected keyword argument|takes (from \d+ to )?\d+ positional arguments? but`)
	missingFile      = lazy.Compile(`(?i)no such file|ENOENT|FileNotFound|NoSuchFile`)
	word             = lazy.Compile(`[\w$-]+`)
)

// needsChange reports whether a test failed on the base only for want of a name
// that the change adds. That is a dynamic language's failure to compile.
func (c Case) needsChange(test report.Test) bool {
	if missingParameter.MatchString(test.Message) {
		return test.File == "" || c.Change.Role(test.File) != guard.Product
	}
	if !missingName.MatchString(test.Message) {
		return false
	}
	words := word.FindAllString(test.Message, -1)
	return slices.ContainsFunc(words, func(w string) bool { return c.NewNames()[w] })
}

// mayMissInput reports whether a test failed for want of a file, in a change that adds one beside its edits to source. It may be the test's input.
func (c Case) mayMissInput(test report.Test) bool {
	isCode := func(f evidence.FileChange) bool { return !f.TestSide && lang.Source(f.Path) }
	isNewData := func(f evidence.FileChange) bool { return !f.TestSide && f.OldMode == "" && !lang.Source(f.Path) }
	return missingFile.MatchString(test.Message) && slices.ContainsFunc(c.Change.Files, isCode) && slices.ContainsFunc(c.Change.Files, isNewData)
}

// misfits reports whether a test failed over a name or a parameter, as where new code meets old code that it was not written for.
func misfits(test report.Test) bool {
	return missingName.MatchString(test.Message) || missingParameter.MatchString(test.Message) || strings.Contains(test.Message, "required positional argument")
}

// wasBroken reports whether the base's own suite cannot be built or loaded, in a change that edits no old test. To mend that is proof.
func (c Case) wasBroken(check Check, suite string) bool {
	editsTests := func(f evidence.FileChange) bool { return f.TestSide && f.OldMode != "" }
	return check.Base.Report.Get(report.ID{Suite: suite}).Unloadable && !slices.ContainsFunc(c.Change.Files, editsTests)
}

// NewNames are the names of the product's new files, declarations and exports.
func NewNames(c guard.Change) map[string]bool {
	names := map[string]bool{}
	for _, f := range c.Files {
		if f.TestSide {
			continue
		}
		if f.OldMode == "" || f.OldPath != "" {
			names[strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))] = true
		}
		old := declared(c.Base, f.BasePath())
		for name, exported := range declared(c.Head, f.Path) {
			if was, known := old[name]; !known || exported && !was {
				names[name[strings.LastIndexByte(name, '.')+1:]] = true
			}
		}
	}
	return names
}

// declared maps a file's declarations to whether they are exported.
func declared(tree fs.FS, file string) map[string]bool {
	src, _ := fs.ReadFile(tree, file) // an absent file declares nothing
	decls, _ := syntax.Declarations(file, src)
	names := map[string]bool{}
	for _, d := range decls {
		names[d.Name] = names[d.Name] || d.Exported
	}
	return names
}

var buildFailure = lazy.Compile(`undefined reference to|implicit declaration of|:\d+:\d+: (fatal )?error|No rule to make target|cannot find (symbol|macro)|error\[E\d+\]`)

// turnsByItsTests reports whether a check that has only an exit code passes on the base, so that
// the change's tests are what fails there, and whether they did so by running.
func (c Case) turnsByItsTests(tried Criterion) bool {
	passesOnBase := slices.ContainsFunc(c.Checks, func(check Check) bool {
		return check.Command == tried.Exit && check.Base.OK() && !check.onlyComplains()
	})
	didNotRun := slices.ContainsFunc(tried.Base, func(res report.Result) bool {
		return res.CouldNotStart() || buildFailure.MatchString(res.Log) || missingName.MatchString(res.Log)
	})
	return passesOnBase && !didNotRun
}

// whyUnbuilt gives the compiler's complaint in a run of a runner that reports no suite which fails to build, or "".
func whyUnbuilt(res report.Result) string {
	if res.Selective || res.OK() || res.Cut != "" {
		return ""
	}
	for line := range strings.Lines(res.Log) {
		if buildFailure.MatchString(line) {
			return report.LastLine(line)
		}
	}
	return ""
}
