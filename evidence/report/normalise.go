package report

import (
	"regexp"
	"slices"
	"strings"
)

// noise is what differs between two runs of the same failure.
var noise = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`), ""},
	{regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[-+]\d\d:?\d\d( [A-Z]+)?)?( m=[-+][\d.]+)?`), "TIME"},
	{regexp.MustCompile(`\b\d\d:\d\d:\d\d(\.\d+)?`), "TIME"},
	// A bare duration may be an asserted value. One in brackets, after a word
	// for time or with a fraction is a measurement.
	{regexp.MustCompile(`\(\d[\d.]* ?(ns|µs|us|ms|s)\)|\b(\d+m)?\d+\.\d{2,} ?(ns|µs|us|ms|s)\b`), "TIME"},
	{regexp.MustCompile(`(?i)\b(in|after|took|elapsed|time|duration(_ms)?):? +\d[\dhm.]* ?(ns|µs|us|ms|s|seconds)\b`), "$1 TIME"},
	{regexp.MustCompile(`\+0x[0-9a-f]+|\b0x[0-9a-f]{9,}\??`), "ADDR"},
	{regexp.MustCompile(`(localhost|\d+\.\d+\.\d+\.\d+|\]):\d{2,5}\b`), "$1:PORT"},
	{regexp.MustCompile(`(/private)?/(tmp|var/folders)/[^\s:"'()]+`), "TMP"},
	{regexp.MustCompile(`(\.[A-Za-z]+)(:\d+(:\d+)?|\(\d+,\d+\))`), "$1"},
	{regexp.MustCompile(`\b(goroutine|line|pid) \d+`), "$1 N"},
	{regexp.MustCompile(`^\s*>? *\d+ \|`), "|"},
}

// Normalise returns the distinct lines of a failure, sorted, without times,
// addresses, ports, temporary paths and line numbers. Asserted values stay.
func Normalise(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		for _, n := range noise {
			line = n.pattern.ReplaceAllString(line, n.with)
		}
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
