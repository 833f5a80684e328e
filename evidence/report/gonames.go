package report

import (
	"strings"

	"autonom/evidence/lazy"
)

// GoNames gives the tests in a stream of "go test -json" the names by which a Report knows them.
//
// A test of a framework may run others through testing.RunTests, under any name. Those become its subtests.
// An address or the present time in a subtest's name is left out, since it differs from run to run.
type GoNames struct {
	hosts map[string]*goHost // by package
}

// A goHost is the test at the top that is running. No other of its package starts before it ends or pauses.
type goHost struct {
	name string
	// guests counts the running tests that it has started under its own name.
	guests int
}

var goAddress = lazy.Compile(`\)\(0x[0-9a-f]+\)|\b0x[0-9a-f]{10,12}\b`)

// goClock matches how time.Now() prints: with a reading of the monotonic clock, or as Go code with nanoseconds in the local zone.
var goClock = lazy.Compile(`\d{4}-\d\d-\d\d_[\d:.]+_[+-]\d{4}_[\w+-]+_m=[+-][\d.]+|time\.Date\([^()]*,_\d{5,9},_time\.Local\)`)

// Of takes each event in turn, and names its test.
func (n *GoNames) Of(pkg, action, test string) string {
	if test == "" {
		if action != "output" {
			delete(n.hosts, pkg)
		}
		return ""
	}
	if strings.Contains(test, "0x") {
		test = goAddress.ReplaceAllStringFunc(test, withoutDigits)
	}
	if strings.Contains(test, "_m=") || strings.Contains(test, "time.Local") {
		test = goClock.ReplaceAllString(test, "(now)")
	}
	top, _, isSubtest := strings.Cut(test, "/")
	ends := action == "pass" || action == "fail" || action == "skip"
	host := n.hosts[pkg]
	switch {
	case host == nil:
		if action == "run" && !isSubtest {
			n.begin(pkg, test)
		}
		return test
	case top != host.name:
		return host.name + "/" + test
	case isSubtest:
		return test
	case action == "run":
		host.guests++
	case host.guests == 0:
		if ends || action == "pause" {
			delete(n.hosts, pkg)
		}
		return test
	case ends:
		host.guests--
	}
	return host.name + "/" + test
}

func (n *GoNames) begin(pkg, test string) {
	if n.hosts == nil {
		n.hosts = map[string]*goHost{}
	}
	if len(n.hosts) < maxOpenOutputs && len(pkg)+len(test) <= maxName {
		n.hosts[pkg] = &goHost{name: test}
	}
}

func withoutDigits(address string) string {
	if strings.HasPrefix(address, ")") {
		return ")(0x…)"
	}
	return "0x…"
}
