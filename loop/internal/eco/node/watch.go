package node

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// home is where the scripts go under workspace.In. Runners neither transform nor measure what is under node_modules.
const home = "node_modules/autonom"

// nodeShim stands in for node, so that a script which sets NODE_OPTIONS is still watched.
const nodeShim = `
case $AUTONOM_NODE_NESTED:$NODE_OPTIONS in 1:* | *"$preload"*) ;; *) export NODE_OPTIONS="$preload $NODE_OPTIONS" ;; esac
case " $* " in *" --test "* | *" --test-update-snapshots "*)
	for arg; do shift; [ "$arg" = --test-update-snapshots ] || [ "$arg" = --watch ] || set -- "$@" "$arg"; done ;;
esac
exec "$(PATH=${PATH##*"${0%/node}":} command -v node)" "$@"
`

// offline makes npm fail at once where it would download, and task runners ignore their caches.
var offline = []string{"npm_config_offline=true", "TURBO_FORCE=true", "NX_SKIP_NX_CACHE=true"}

// settings are what the scripts read. events.cjs describes them.
type settings struct {
	Root     string      `json:"root"`
	Events   string      `json:"events"`
	Canary   string      `json:"canary"`
	Coverage string      `json:"coverage"`
	Cover    []string    `json:"cover"`
	Only     []string    `json:"only"`
	Alone    []report.ID `json:"alone"`
	Skip     []report.ID `json:"skip"`
	Audits   []string    `json:"audits"`
	testScript
}

// watch reads the test runners, tsc and ESLint wherever the command calls them.
func (n *Node) watch(inv *check.Invocation, env *environment) func(*report.Result) {
	if pl := env.planFor(inv.Check.Dir); pl != nil && pl.node.Version.Major() < oldestWatched {
		return func(*report.Result) {}
	}
	out := inv.Workspace.Seen(workspace.Out)
	s := settings{
		Root: inv.Place.Root, Events: path.Join(out, eventsFile), Canary: inv.Select.Canary, Skip: inv.Select.Skip,
		testScript: n.detected[[2]string{path.Clean(inv.Check.Dir), inv.Check.Run}],
	}
	for _, id := range inv.Select.Only {
		s.Only = append(s.Only, id.Suite)
	}
	s.Only, s.Alone = slices.Compact(s.Only), inv.Select.Only
	p := readProject(inv.Tree, path.Clean(inv.Check.Dir))
	s.Audits = p.audits(inv.Check.Run)
	inv.Steps = slices.DeleteFunc(p.expand(inv.Steps, map[string]bool{}), func(step string) bool {
		runsApart := slices.ContainsFunc(s.Linters, func(l scriptStep) bool { return l.Text == step })
		return runsApart || auditStep.MatchString(step)
	})
	cover := slices.DeleteFunc(slices.Clone(inv.Select.Cover), func(file string) bool { return !javaScript.MatchString(file) })
	if len(cover) > 0 && !onlyComplains(inv.Check.Run) {
		s.Coverage, s.Cover = path.Join(out, coverageDir), cover
		inv.Env = append(inv.Env, "NODE_V8_COVERAGE="+s.Coverage)
	}

	entries, _ := scripts.ReadDir("js") // they are embedded
	for _, entry := range entries {
		text, _ := fs.ReadFile(scripts, "js/"+entry.Name())
		inv.Files[path.Join(home, entry.Name())] = string(text)
	}
	encoded, _ := json.Marshal(s) // strings cannot fail
	inv.Files[path.Join(home, "settings.json")] = string(encoded)
	preload := "--require=" + strconv.Quote(path.Join(inv.Workspace.Seen(workspace.In), home, "preload.cjs"))
	inv.Files["bin/node"] = "#!/bin/sh\npreload=" + check.Quote(preload) + nodeShim
	inv.Env = append(inv.Env, offline...)
	inv.Prepend("NODE_OPTIONS", preload, " ")

	complaints, readBun := listen(inv), func(*report.Result) {}
	if strings.Contains(strings.Join(env.Tools, " "), bun.name) || strings.Contains(inv.Check.Run, "bun test") {
		readBun = watchBun(inv)
	}
	return func(res *report.Result) {
		readBun(res)
		res.Diagnostics = append(res.Diagnostics, complaints()...)
		var own report.Result // of the JavaScript runners alone
		measured := readEventsFile(inv.Workspace, &own)
		res.Cut = cmp.Or(own.Cut, res.Cut)
		res.FailedSteps = own.FailedSteps
		if len(own.FailedSteps) > 0 && res.Exit == 0 {
			res.Exit, res.RestPassed = 1, true
		}
		if own.Challenge != evidence.NotRun {
			res.Challenged(own.Challenge == evidence.Passed)
		}
		if own.Report != nil {
			res.Add(own.Report)
			res.Selective = true
		}
		if measured && s.Coverage != "" {
			res.Coverage.Merge(readCoverage(inv, env.Attach, cover))
		} else if own.Report != nil {
			res.Unmeasured = append(res.Unmeasured, cover...)
		}
	}
}

// onlyComplains reports whether a command is a linter or the type checker alone.
func onlyComplains(shell string) bool {
	_, argv, plain := check.Plain(shell)
	for len(argv) > 0 && slices.Contains([]string{"npx", "pnpm", "yarn", "bun", "exec", "run"}, argv[0]) {
		argv = argv[1:]
	}
	return plain && len(argv) > 0 && (argv[0] == "tsc" || slices.Contains(linterPrograms, argv[0]))
}
