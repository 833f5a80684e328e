package golang

import (
	"path"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

var testName = lazy.Compile(`(?m)^func ((?:Test|Example|Fuzz)\w*)\(`)

// testsIn lists the tests that a file declares.
func testsIn(mods []module, file, text string) (ids []report.ID) {
	if !strings.HasSuffix(file, "_test.go") {
		return nil
	}
	for _, m := range testName.FindAllStringSubmatch(text, -1) {
		if m[1] != "TestMain" {
			ids = append(ids, report.ID{Suite: importPath(mods, path.Dir(file)), Name: m[1]})
		}
	}
	return ids
}
