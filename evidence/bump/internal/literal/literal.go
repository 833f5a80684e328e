// Package literal tells the edits of values from those of logic, by the text of the changed lines.
//
// A test that runs a line with a new value need not depend on that value, so its coverage is no evidence.
package literal

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

const value = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|-?\b\d[\w.]*|\b(?:true|false)\b`

var (
	values  = lazy.Compile(value)
	setting = lazy.Compile(`^(?:(?:var|let|const) +)?[\w.$\[\]"']+ *(?::=|:|=) *(?:` + value + `)[,;]? *(?://.*)?$`)
	pattern = lazy.Compile(`(?:^|[=(,:!&|?]|return) */[^/* ].*/|RegExp\(|regexp\.`)
)

// Changed reports whether the lines that come in place of those that went set a value, hold a pattern, or differ only in values.
func Changed(went, came []string) bool {
	shapes := map[string]bool{}
	for _, line := range went {
		shapes[shape(line)] = true
	}
	valued := func(line string) bool {
		return setting.MatchString(strings.TrimSpace(line)) || pattern.MatchString(line)
	}
	reshaped := func(line string) bool { return values.MatchString(line) && shapes[shape(line)] }
	return slices.ContainsFunc(slices.Concat(went, came), valued) || slices.ContainsFunc(came, reshaped)
}

func shape(line string) string {
	return strings.Join(strings.Fields(values.ReplaceAllString(line, "0")), "")
}
