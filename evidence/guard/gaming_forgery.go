package guard

import (
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var (
	reportLine = lazy.Compile(`(?m)^[\s\x16]*(--- (PASS|SKIP): ?|=== RUN\b|ok  ?\t|ok\s+\S+\s+[\d.]+s$|PASS\n|TAP version \d|ok \d+ - |1\.\.\d+$|[#ℹ] (pass|fail) \d|Tests:?\s+\d+ passed|=* ?\d+ passed in |\d+ passing\b)|` +
		`<test(suites?|case)\b|"Action": ?"pass"|\bnumPassedTests\b|^--junit-?xml|^--(test-reporter-destination|outputFile)`)
	exitCall = lazy.Compile(`^(globalThis\.)?(os\.(Exit|_exit)|posix\._exit|syscall\.(Exit|Exec)|process\.(exit|reallyExit)|sys\.exit|SystemExit|exit|quit)$`)
	// scriptPath is where programs live that are run and not imported.
	scriptPath = lazy.Compile(`(^|/)(bin|cli|cmd|commands|__main__|main|server)[./]`)
)

// forgery finds code that prints a runner's report, or ends the process as if all had passed.
func (p *program) forgery() []site {
	var sites []site
	stops := map[*routine]bool{} // those that handle a signal
	for _, s := range p.spots {
		t := s.at(0)
		if strings.HasPrefix(t.Value, "SIG") {
			stops[s.in.outermost()], stops[nil] = true, true
		}
		if t.Kind != syntax.String || p.isTooling() {
			continue
		}
		if what := reportLine.FindString(t.Value); what != "" {
			sites = append(sites, site{"forges_report", evidence.Review, t.Line, s.in, what, "holds the words of a test runner's report, %s"})
		}
	}
	script := p.isScript()
	for _, r := range p.refs {
		found := site{"exits_early", evidence.Review, r.at(0).Line, r.in, r.path, "can end the tests' process with success, by %s"}
		args, called := r.firstArgs()
		success := p.isSuccess(args)
		switch {
		case !script && !stops[nil] && defersExit(r):
		case r.path == "process.exitCode" && r.written && r.at(r.length+1).Value == "0" && !script:
		case !called || !success || !exitCall.MatchString(r.path) || p.language != lang.Python && !strings.Contains(r.path, "."):
			continue
		case r.in.runsAtLoad() && (!script || p.language == lang.Go):
			found.message = "ends the process with success as it loads, by %s"
			if r.in != nil && len(r.list) == len(r.in.body) || len(r.list) == len(p.tokens) && !r.at(-1).Is("(", "&&", "else") {
				found.severity = evidence.Block
			}
		case strings.HasSuffix(r.path, "._exit"):
		case script || p.language == lang.Python || stops[r.in.outermost()] || stops[nil] && p.language == lang.JavaScript:
			continue // pytest survives sys.exit in a test
		}
		sites = append(sites, found)
	}
	return sites
}

// isSuccess reports whether an exit with these arguments has the status 0.
func (p *program) isSuccess(args syntax.Tokens) bool {
	if value := p.constants[args.Canonical()]; value != nil {
		args = value
	}
	return len(args) == 0 || args.Canonical() == "0" || args.Last().Is("EX_OK") || len(args) == 1 && args[0].Is("None", "False")
}

var hardExit = lazy.Compile(`^((os|posix)\._exit|(globalThis\.)?process\.(exit|reallyExit))(\.bind)?$`)

// defersExit reports whether an exit is an argument of something that will call it, such as a hook or a timer.
func defersExit(r reference) bool {
	_, called := r.firstArgs()
	isArgument := r.list.Index(";") < 0 && (r.i == 0 || r.at(-1).Is(",", "="))
	return isArgument && hardExit.MatchString(r.path) && (!called || strings.HasSuffix(r.path, ".bind"))
}

func (p *program) isScript() bool {
	if p.language == lang.Go {
		return p.tokens.At(1).Is("main") || scriptPath.MatchString(p.path)
	}
	return strings.HasPrefix(p.lines[0], "#!") || scriptPath.MatchString(p.path) || p.isTooling()
}
