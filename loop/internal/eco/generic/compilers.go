package generic

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// This file reads the errors of javac and rustc, where one test that does not compile keeps all others from running.

var (
	// mavenError is how Maven words javac's errors. Gradle leaves them in a form that every check reads.
	mavenError = lazy.Compile(`(?m)^\[ERROR\] (?P<file>/.+\.java):\[(?P<line>\d+),\d+\] (?P<message>.+)`)
	rustError  = lazy.Compile(`(?m)^(?P<message>error(?:\[E\d+\])?: .+)\n *--> (?P<file>.+\.rs):(?P<line>\d+):`)
)

// compileErrors lists each error in a log once.
func compileErrors(place report.Place, log string) (errors []report.Diagnostic) {
	for _, format := range []*lazy.Regexp{mavenError, rustError} {
		for _, m := range format.FindAllStringSubmatch(log, report.MaxDiagnostics) {
			line, _ := strconv.Atoi(m[format.SubexpIndex("line")]) // it is all digits
			d := report.Diagnostic{File: place.Rel(m[format.SubexpIndex("file")]), Line: line, Message: report.LastLine(m[format.SubexpIndex("message")])}
			if !slices.Contains(errors, d) {
				errors = append(errors, d)
			}
		}
	}
	return errors
}

var (
	testMark   = lazy.Compile(`^\s*(@(Parameterized|Repeated)?Test\b|#\[(\w+::)*test\b)`)
	annotation = lazy.Compile(`^\s*(@\w|#\[)`)
	importLine = lazy.Compile(`^\s*(import|use) [^;]+;\s*$`)
)

// prune takes out the tests and the imports that do not compile.
// Set-up code stays, since a test could fail for want of it alone.
func prune(res report.Result, read func(file string) []byte) map[string]string {
	files := map[string]string{}
	for _, d := range res.Diagnostics {
		isCompiled := path.Ext(d.File) == ".java" || path.Ext(d.File) == ".rs"
		if res.OK() || !isCompiled || strings.HasPrefix(d.Message, "warning") {
			continue
		}
		text, begun := files[d.File]
		if !begun {
			text = string(read(d.File))
		}
		lines := strings.Split(text, "\n")
		if from, to := dispensable(lines, d.Line-1); from < to {
			clear(lines[from:to]) // the other lines keep their numbers
			files[d.File] = strings.Join(lines, "\n")
		}
	}
	return files
}

// dispensable gives the lines of the import or the test that holds line at, or an empty range.
// A test ends at the first closing brace that is indented like its mark.
func dispensable(lines []string, at int) (from, to int) {
	if at < 0 || at >= len(lines) {
		return 0, 0
	}
	if importLine.MatchString(lines[at]) {
		return at, at + 1
	}
	from = at
	for from >= 0 && !testMark.MatchString(lines[from]) {
		from--
	}
	if from < 0 {
		return 0, 0
	}
	indent := lines[from][:len(lines[from])-len(strings.TrimLeft(lines[from], " \t"))]
	length := 1 + slices.IndexFunc(lines[from:], func(line string) bool {
		rest, aligned := strings.CutPrefix(strings.TrimRight(line, " \r"), indent)
		return aligned && strings.HasSuffix(rest, "}") && strings.TrimSpace(rest) == rest
	})
	to = from + length
	if to <= at {
		return 0, 0
	}
	for from > 0 && annotation.MatchString(lines[from-1]) && !strings.HasSuffix(lines[from-1], "}") {
		from--
	}
	return from, to
}
