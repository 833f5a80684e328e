package annotate

import (
	"fmt"
	"strings"
)

// maxBrief is how many annotations Brief spells out.
const maxBrief = 6

// Brief gives the first few annotations as "file:line - what broke - what to do", a line each.
func Brief(list []Annotation) string {
	var out strings.Builder
	for _, a := range list[:min(len(list), maxBrief)] {
		if a.Placed {
			fmt.Fprintf(&out, "%s:%d - ", oneLine(a.File), a.Line)
		}
		fmt.Fprintln(&out, strings.ReplaceAll(a.Text(), "\n", " - "))
	}
	if more := len(list) - maxBrief; more > 0 {
		fmt.Fprintf(&out, "And %d more.\n", more)
	}
	return out.String()
}

// maxCommands is how many annotations of one level GitHub shows for a step.
const maxCommands = 10

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Commands gives the workflow commands that make a job of GitHub Actions show the errors. No text can start another command.
func Commands(list []Annotation) string {
	var out strings.Builder
	errors := Errors(list)
	for _, a := range errors[:min(len(errors), maxCommands)] {
		place := ""
		if a.Placed {
			place = fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(a.File), a.Line)
		}
		fmt.Fprintf(&out, "::error %stitle=%s::%s\n", place, escapeProperty.Replace(a.Title()), escapeMessage.Replace(a.Text()))
	}
	return out.String()
}
