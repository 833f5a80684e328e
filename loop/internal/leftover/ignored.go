package leftover

// This file tells which ignored files nobody will miss. It may be bolder than litter.go, since it drops nothing.

import (
	"bytes"
	"path"
	"strings"

	"autonom/evidence/lang"
)

// generated reports whether an ignored file looks like a tool's.
func (s sorter) generated(file string) bool {
	for _, dir := range ancestors(file) {
		if s.generatedIn(dir, file) && !s.tracked(dir) {
			return true
		}
	}
	if lang.Vendored(file) || s.transpiled(file, true) || s.exists(file, ".map") {
		return true
	}
	start := head(s.After, file, headSize)
	minified := emittedExt.MatchString(file) && len(start) == headSize && !bytes.Contains(start, []byte("\n"))
	return minified || generatedMark.Match(start)
}

// generatedIn reports whether the name of dir explains a file below it.
func (s sorter) generatedIn(dir, file string) bool {
	name := path.Base(dir)
	switch {
	case strings.HasPrefix(name, ".") || scratchDir.MatchString(name):
		return true
	case !usualOutput.MatchString(name) || sourceDir.MatchString(dir):
		return false
	}
	return !s.writtenIn(dir, file)
}

// writtenIn reports whether a file in what looks like a directory of output may be a person's, since people
// also call a package "build" or "dist". Tools put the code that they write deeper, or mark it, unless it is for the web.
func (s sorter) writtenIn(dir, file string) bool {
	if path.Dir(file) != dir || emittedExt.MatchString(file) {
		return false
	}
	return s.source(file) && !generatedMark.Match(head(s.After, file, headSize))
}

// source reports whether a file is something that a person writes for a program to run or compile.
func (s sorter) source(file string) bool {
	return lang.Source(file) || otherSource.MatchString(file) || bytes.HasPrefix(head(s.After, file, headSize), []byte("#!"))
}
