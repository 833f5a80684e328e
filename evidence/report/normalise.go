package report

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// noise is what differs between two runs of the same failure.
var noise = []struct {
	pattern *lazy.Regexp
	with    string
}{
	{lazy.Compile(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[-+]\d\d:?\d\d( [A-Z]+)?)?( m=[-+][\d.]+)?`), "TIME"},
	{lazy.Compile(`\b\d\d:\d\d:\d\d(\.\d+)?`), "TIME"},
	// A bare duration may be an asserted value. One in brackets, after a word
	// for time or with a fraction is a measurement.
	{lazy.Compile(`\(\d[\d.]* ?(ns|µs|us|ms|s)\)|\b(\d+m)?\d+\.\d{2,} ?(ns|µs|us|ms|s)\b`), "TIME"},
	{lazy.Compile(`(?i)\b(in|after|took|elapsed|time|duration(_ms)?):? +\d[\dhm.]* ?(ns|µs|us|ms|s|seconds)\b`), "$1 TIME"},
	// An address has 9 to 12 digits, padding aside. A longer number is a value, such as a hash.
	{lazy.Compile(`(\+|\b(pc|sp|fp|gp|mp)=)0x[0-9a-f]+|\b0x0*[0-9a-f]{9,12}\b\??`), "ADDR"},
	// So Java and Python's mocks tell one object from another.
	{lazy.Compile(`(\b[A-Z][\w$]*@)[0-9a-f]{6,8}\b|(Mock\b[^<>]* id=')\d+`), "${1}${2}ADDR"},
	// The arguments of a frame in Go's stack trace move with every build. A trace that a test logs is indented.
	{lazy.Compile(`^(\S+|\s+\S+\.\S+)\([{}, .?_]*(0x[0-9a-f]+|ADDR)([{}, .?_]|0x[0-9a-f]+|ADDR)*\)\s*$`), "$1"},
	{lazy.Compile(`(localhost|\d+\.\d+\.\d+\.\d+|\]|\b(tcp|udp)[46]? ):\d{2,5}\b`), "$1:PORT"},
	{lazy.Compile(`\b(unix\w*) @[0-9a-f]{5}\b`), "$1 PORT"}, // the name that Linux gives a socket which has none
	{lazy.Compile(`(^|[^\w.-])(/private)?/(tmp|var/tmp|var/folders)/[^\s:"'()]+`), "${1}TMP"},
	{lazy.Compile(`(\.[A-Za-z]+)(?::\d+(?::\d+)?([^\]}\d]|$)|\(\d+,\d+\)(:))`), "$1$2$3"},
	// A version that is made from git's tags names the commit.
	{lazy.Compile(`(\.dev\d+\+|-\d+-)g[0-9a-f]{7,40}\b`), "COMMIT"},
	{lazy.Compile(`(\d)\.dev\d{1,4}\b`), "${1}COMMIT"},
	{lazy.Compile(`^\[\d+ bytes left out\]`), ""},
	// How far Cargo or CMake has got depends on the cache, and on which job was quicker.
	{lazy.Compile(`^( +(Compiling|Checking) \S+ v\d| +Blocking waiting |warning: build failed, waiting |\[ *\d+%\] (Building|Linking|Built) ).*`), ""},
	{lazy.Compile(`\b(goroutine|line|pid) \d+`), "$1 N"},
	{lazy.Compile(`^\s*>? *\d+ \|`), "|"},
}

// asserted finds a value that a test compares, though it has the look of noise.
// A reading of the clock has a long fraction, so such a time is still dropped.
var asserted = lazy.Compile(`(?i)(?:\b(?:got|want|wanted|expected|actual)\b| =)[\s:="']*(` +
	`(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[^.\d]|$)|(?:\d+m)?\d+\.\d{1,3}m?s\b|line \d+)`)

// Normalise returns the distinct lines of a failure, sorted, without times,
// addresses, ports, temporary paths and line numbers. Asserted values stay.
func Normalise(text string) []string {
	const mark = "\x00"
	var lines []string
	for line := range strings.Lines(text) {
		line = colour.ReplaceAllString(line, "")
		// An asserted value is hidden from the patterns behind a mark, and put back.
		var values []string
		line = asserted.ReplaceAllStringFunc(strings.ReplaceAll(line, mark, ""), func(value string) string {
			values = append(values, value)
			return mark
		})
		for _, n := range noise {
			line = n.pattern.ReplaceAllString(line, n.with)
		}
		for _, value := range values {
			line = strings.Replace(line, mark, value, 1)
		}
		line = strings.Join(strings.Fields(line), " ")
		if line != "" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
