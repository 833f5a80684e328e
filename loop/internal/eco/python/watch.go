package python

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	siteDir    = "python" // under workspace.In
	eventsFile = "pytest.jsonl"
	// maxEvents bounds, in bytes, what the plugin may write in one check.
	maxEvents = 512 << 20
	// noTests is pytest's exit code when it finds none.
	noTests = 5
)

// launcher stands in for the pytest command, so that it belongs to the chosen Python.
const launcher = `#!/usr/bin/env python3
import importlib.util, runpy, sys
if not importlib.util.find_spec("pytest"):
    print("pytest is not installed, and could not be downloaded", file=sys.stderr)
    sys.exit(127)
if __name__ == "__main__":
    runpy.run_module("pytest", run_name="__main__")
`

// watch reads pytest wherever the command calls it, and has ruff and mypy print one line for each complaint.
// installs holds each project's dependencies, by its directory.
func (p *Python) watch(inv *check.Invocation, all []project, installs map[string]install) func(*report.Result) {
	p.provide(inv, all, installs)
	settings, _ := json.Marshal(map[string]any{ // plain values cannot fail
		"Root": inv.Place.Root, "Events": inv.Workspace.Seen(workspace.Out + "/" + eventsFile),
		"Only": inv.Select.Only, "Skip": inv.Select.Skip, "Canary": inv.Select.Canary,
	})
	inv.Files[siteDir+"/settings.json"] = string(settings)
	inv.Env = append(inv.Env, "AUTONOM_PYTEST="+path.Join(workspace.In, siteDir, "settings.json"))

	return func(res *report.Result) {
		events := newEvents(inv.Tree.Paths(), inv.Select.Canary, res)
		err := inv.Workspace.ReadOut(eventsFile, maxEvents, func(r io.Reader) error {
			_, err := io.Copy(events, r)
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			res.Cut = "left no readable results of pytest: " + err.Error()
		}
		tests := events.finish()
		if _, argv, plain := check.Plain(inv.Check.Run); plain && argv[0] == "pytest" && tests != nil && res.Exit == noTests {
			res.Exit = 0 // the empty report says it
		}
		res.Add(tests)
		res.Selective = res.Selective || tests != nil
	}
}

// provide gives the command the chosen Python, with the plugin and the projects on its import path.
func (p *Python) provide(inv *check.Invocation, all []project, installs map[string]install) {
	own := project{dir: ".", sources: []string{"."}}
	var rows []string
	row := func(dir string, pr project) string {
		fields := []string{dir, p.python.Prefix, inv.Workspace.Seen(installs[pr.dir].dir)}
		for _, source := range importPath(pr, all) {
			fields = append(fields, path.Join(inv.Place.Root, source))
		}
		return strings.Join(fields, "\x00")
	}
	for _, pr := range all {
		rows = append(rows, row(path.Join(inv.Place.Root, pr.dir)+"/", pr))
		if dir := path.Clean(inv.Check.Dir); dir == pr.dir || within(dir, pr.dir) {
			own = pr
		}
		if name := pr.manifest.name(); name != "" { // for importlib.metadata
			declare(inv, name, pr.manifest.version())
		}
	}
	slices.Reverse(rows)
	inv.Files[siteDir+"/paths"] = strings.Join(append(rows, row("/", own)), "\n")
	inv.Files[siteDir+"/sitecustomize.py"] = script("sitecustomize.py")
	for _, name := range []string{"autonom_pytest.py", "autonom_canary.py"} {
		inv.Files[siteDir+"/installed/"+name] = script(name)
	}
	inv.Files[declare(inv, "autonom_pytest", "1")+"/entry_points.txt"] = "[pytest11]\nautonom_pytest = autonom_pytest\n"

	// The shims put the site directory back where a script has set its own PYTHONPATH.
	site := inv.Workspace.Seen(workspace.In + "/" + siteDir)
	shim := func(command string) string {
		return fmt.Sprintf("#!/bin/sh\nsite=%s\ncase $PYTHONPATH: in \"$site\":*) ;; *) export PYTHONPATH=\"$site${PYTHONPATH:+:$PYTHONPATH}\" ;; esac\n%s \"$@\"\n", check.Quote(site), command)
	}
	in := installs[own.dir]
	mypy := `PATH=$(printf %s "$PATH" | sed "s|${0%/mypy}:||g")` + "\nexec mypy"
	for _, name := range in.programs {
		run := "exec " + check.Quote(inv.Workspace.Seen(in.dir+"/bin/"+name))
		if name == "mypy" {
			mypy = run
		} else if _, taken := inv.Files["bin/"+name]; !taken && plainName.MatchString(name) {
			inv.Files["bin/"+name] = shim(run)
		}
	}
	// The host's mypy may belong to another Python than the one that has the project's dependencies.
	mypy += " --python-executable " + check.Quote(p.python.Executable) + " --no-pretty"
	if in.fault != "" || len(in.leftOut) > 0 {
		mypy += " --ignore-missing-imports"
	}
	python := shim("exec " + check.Quote(p.python.Executable))
	inv.Files["bin/python"], inv.Files["bin/python3"] = python, python
	if _, err := exec.LookPath("mypy"); err == nil || slices.Contains(in.programs, "mypy") {
		inv.Files["bin/mypy"] = shim(mypy)
	}
	inv.Files["bin/pytest"], inv.Files["bin/py.test"] = launcher, launcher

	pythonPath := site
	for _, entry := range inv.Env {
		if value, ok := strings.CutPrefix(entry, "PYTHONPATH="); ok {
			pythonPath = site + ":" + value
		}
	}
	inv.Env = append(inv.Env, "PYTHONPATH="+pythonPath, "RUFF_OUTPUT_FORMAT=concise", "RUFF_NO_CACHE=true", "MYPY_CACHE_DIR=/dev/null")
	if slices.ContainsFunc(inv.Tree.Paths(), func(file string) bool { return path.Base(path.Dir(file)) == "__pycache__" }) {
		// Committed bytecode need not match its source. Looking elsewhere is slow, so it is not the rule.
		inv.Env = append(inv.Env, "PYTHONPYCACHEPREFIX="+site+"/none")
	}
}

// declare lists a distribution as installed, and returns the directory of its metadata.
func declare(inv *check.Invocation, name, version string) string {
	dir := fmt.Sprintf("%s/installed/%s-%s.dist-info", siteDir, strings.ReplaceAll(canonical(name), "-", "_"), version)
	inv.Files[dir+"/METADATA"] = fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version)
	return dir
}
