package report

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

// MaxDiagnostics is how many of a tool's complaints are kept.
const MaxDiagnostics = 20_000

// A Diagnostic is a compiler's or a linter's complaint about one place.
type Diagnostic struct {
	File    string // from the repository's root
	Line    int
	Message string
}

// Both "file:line:column: message" and "file(line,column): message".
var diagnosticLine = regexp.MustCompile(`^(?:vet: )?([^\s:(][^:(]*\.\w+)(?::(\d+)(?::\d+)?|\((\d+),\d+\)): (.+)`)

// A Place is where a tool ran.
type Place struct {
	Root string // the repository's absolute path, as the tool saw it
	Dir  string // the tool's directory, from Root
}

// Rel gives a path that the tool printed from the repository's root. A path outside the repository stays absolute.
func (p Place) Rel(file string) string {
	file = strings.TrimPrefix(file, "file://")
	if path.IsAbs(file) {
		return strings.TrimPrefix(file, p.Root+"/")
	}
	return path.Join(p.Dir, file)
}

// Diagnostic reads one line of the tool's output.
func (p Place) Diagnostic(line string) (Diagnostic, bool) {
	m := diagnosticLine.FindStringSubmatch(line[:min(len(line), maxName)])
	if m == nil {
		return Diagnostic{}, false
	}
	n, _ := strconv.Atoi(m[2] + m[3])
	return Diagnostic{File: p.Rel(m[1]), Line: n, Message: oneLine(m[4])}, true
}
