package node

import (
	"io"
	"strconv"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

// maxComplaint bounds the bytes of a line that are read as a complaint.
const maxComplaint = 1 << 10

// The formats that report.Place.Diagnostic, which reads tsc's plain one, does not know.
var (
	colour = lazy.Compile(`\x1b\[[0-9;]*[A-Za-z]`)
	// ESLint, XO and tsd name a file, and list its complaints below.
	heading = lazy.Compile(`^(?:(/.+\.\w+)|  (\S+\.\w+)(?::\d+:\d+)?)$`)
	listed  = lazy.Compile(`^\s+(?:(\d+):\d+\s+error|✖\s+(\d+):\d+)\s+(.+)`)
	// tsc with --pretty, and standard.
	located = lazy.Compile(`^(?:(\S.*\.\w+):(\d+):\d+ - (error TS.+)|  (/.+\.\w+):(\d+):\d+: (.+))`)
	// tsc and ESLint, when they cannot start on the files.
	general     = lazy.Compile(`^error TS\d+: .+`)
	crashed     = lazy.Compile(`^ESLint: \d+\.\d+`)
	unformatted = lazy.Compile(`^\[warn\] (\S+\.\w+)$`)
)

// complaints picks errors out of what linters print.
type complaints struct {
	place   report.Place
	file    string // of the last heading
	crashed bool   // the next line says why
	found   []report.Diagnostic
}

// listen reads a command's output as it passes. Call the result once the command has ended.
func listen(inv *check.Invocation) func() []report.Diagnostic {
	c := &complaints{place: inv.Place}
	stdout, stderr := &report.Lines{Each: c.read}, &report.Lines{Each: c.read}
	shared := inv.Stdout == inv.Stderr // then they stay one stream, in order
	inv.Stdout, inv.Stderr = io.MultiWriter(inv.Stdout, stdout), io.MultiWriter(inv.Stderr, stderr)
	if shared {
		inv.Stderr = inv.Stdout
	}
	return func() []report.Diagnostic {
		stdout.Flush()
		stderr.Flush()
		return c.found
	}
}

func (c *complaints) read(raw []byte) {
	line := colour.ReplaceAllString(string(raw[:min(len(raw), maxComplaint)]), "")
	if line == "" || len(c.found) >= report.MaxDiagnostics {
		return
	}
	add := func(file, number, message string) {
		n, _ := strconv.Atoi(number)
		c.found = append(c.found, report.Diagnostic{File: c.place.Rel(file), Line: n, Message: report.LastLine(message)})
	}
	if m := listed.FindStringSubmatch(line); m != nil && c.file != "" {
		add(c.file, m[1]+m[2], m[3])
	} else if m := located.FindStringSubmatch(line); m != nil {
		add(m[1]+m[4], m[2]+m[5], m[3]+m[6])
	} else if m := unformatted.FindStringSubmatch(line); m != nil {
		add(m[1], "", "is not formatted as Prettier would")
	} else if general.MatchString(line) {
		c.found = append(c.found, report.Diagnostic{File: c.place.Rel("tsconfig.json"), Message: report.LastLine(line), Fatal: true})
	} else if c.crashed {
		c.found = append(c.found, report.Diagnostic{File: c.place.Rel("package.json"), Message: "ESLint could not run: " + report.LastLine(line), Fatal: true})
	} else if m := heading.FindStringSubmatch(line); m != nil {
		c.file = m[1] + m[2]
	}
	c.crashed = crashed.MatchString(line)
}
