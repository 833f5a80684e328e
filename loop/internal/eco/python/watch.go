package python

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// Parts of the shims. The host's mypy may stand in for one that the project does not depend on.
const (
	restoreSite = `case $PYTHONPATH: in "$site":*) ;; *) export PYTHONPATH="$site${PYTHONPATH:+:$PYTHONPATH}" ;; esac`
	runPython   = `exec "$venv/bin/python" "$@"`
	runMypy     = `PATH=$venv/bin:$(printf %s "$PATH" | sed "s|${0%/mypy}:||g")
exec mypy --python-executable "$venv/bin/python" --no-pretty "$@"`
)

// launcher stands in for the pytest command, so that it belongs to the chosen Python.
const launcher = `#!/usr/bin/env python3
import importlib.util, runpy, sys
if not importlib.util.find_spec("pytest"):
    print("pytest is not installed in the project's environment", file=sys.stderr)
    sys.exit(127)
if __name__ == "__main__":
    runpy.run_module("pytest", run_name="__main__")
`

// watch reads pytest and unittest wherever the command calls them, and has ruff and mypy print one line for each complaint.
func (e *environment) watch(inv *check.Invocation) func(*report.Result) {
	e.provide(inv)
	readLines := measure(inv)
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
		readLines(res)
	}
}

// provide gives the command its project's Python, with the plugin and the projects on its import path.
func (e *environment) provide(inv *check.Invocation) {
	all, own := e.projects, project{dir: ".", sources: []string{"."}}
	var rows []string
	row := func(dir string, pr project) string {
		fields := []string{dir}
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
		if name := pr.manifest.name(); name != "" { // for importlib.metadata, where it cannot be built
			declare(inv, name, pr.manifest.version())
		}
	}
	slices.Reverse(rows)
	inv.Files[siteDir+"/paths"] = strings.Join(append(rows, row("/", own)), "\n")
	inv.Files[siteDir+"/sitecustomize.py"] = script("sitecustomize.py")
	for _, name := range []string{"autonom_pytest.py", "autonom_canary.py", "autonom_unittest.py", "autonom_lines.py"} {
		inv.Files[siteDir+"/installed/"+name] = script(name)
	}
	inv.Files[declare(inv, "autonom_pytest", "1")+"/entry_points.txt"] = "[pytest11]\nautonom_pytest = autonom_pytest\n"

	// The shims put the site directory back where a script has set its own PYTHONPATH, and follow it into another project.
	site := inv.Workspace.Seen(workspace.In + "/" + siteDir)
	shim := fmt.Sprintf("#!/bin/sh\nsite=%s\n%s\ncase $PWD/ in\n", check.Quote(site), restoreSite)
	for _, v := range slices.Backward(e.venvs) {
		shim += fmt.Sprintf("%s/*) venv=%s ;;\n", check.Quote(path.Join(inv.Place.Root, v.dir)), check.Quote(inv.Workspace.Seen(v.at)))
	}
	shim += fmt.Sprintf("*) venv=%s ;;\nesac\n", check.Quote(inv.Workspace.Seen(e.venvFor(inv.Check.Dir).at)))
	inv.Files["bin/python"], inv.Files["bin/python3"] = shim+runPython, shim+runPython
	inv.Files["bin/mypy"] = shim + runMypy
	inv.Files["bin/pytest"], inv.Files["bin/py.test"] = launcher, launcher

	inv.Prepend("PYTHONPATH", site, ":")
	inv.Env = append(inv.Env, "RUFF_OUTPUT_FORMAT=concise", "RUFF_NO_CACHE=true", "MYPY_CACHE_DIR=/dev/null")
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
