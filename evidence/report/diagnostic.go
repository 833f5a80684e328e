package report

import (
	"path"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
)

// MaxDiagnostics is how many of a tool's complaints are kept.
const MaxDiagnostics = 20_000

// A Diagnostic is a compiler's or a linter's complaint about one place.
type Diagnostic struct {
	File    string // from the repository's root
	Line    int
	Message string
	// Fatal is set if it kept the tool from looking at the files.
	Fatal bool
}

var (
	// "file:line:column: message", with or without an end; "file(line,column): message"; and "file: error: message".
	diagnosticLine = lazy.Compile(`^(?:vet: )?([^\s:(][^:]*?\.[A-Za-z]\w*)(?::(\d+)(:\d+(?::\d+:\d+)?)?|\((\d+)(,\d+)\))?: (.+)`)
	colour         = lazy.Compile(`\x1b\[[0-9;]*[A-Za-z]`)
)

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
	line = line[:min(len(line), maxName)]
	if strings.Contains(line, "\x1b") {
		line = colour.ReplaceAllString(line, "")
	}
	if !strings.Contains(line, ": ") {
		return Diagnostic{}, false
	}
	m := diagnosticLine.FindStringSubmatch(line)
	// With spaces and no column it is likelier prose, such as "dial tcp host.test:443: refused".
	if m == nil || strings.Contains(m[1], " ") && m[3]+m[5] == "" {
		return Diagnostic{}, false
	}
	// A note only explains a complaint.
	if strings.HasPrefix(m[6], "note: ") || m[2]+m[4] == "" && !strings.HasPrefix(m[6], "error: ") {
		return Diagnostic{}, false
	}
	n, _ := strconv.Atoi(m[2] + m[4])
	return Diagnostic{File: strings.Clone(p.Rel(m[1])), Line: n, Message: strings.Clone(oneLine(m[6]))}, true
}
