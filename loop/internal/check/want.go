package check

import (
	"errors"
	"path"
	"slices"
	"strings"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/toolchain"
)

// A Want is a commit to install, and the checks that will run on it.
type Want struct {
	Commit string
	Tree   *git.Tree
	Checks []config.Check
	// Detected is set if no config asked for the checks.
	Detected bool
}

// Calling lists the checks that call one of the programs for the project in dir.
func (w Want) Calling(dir string, programs ...string) []config.Check {
	return slices.DeleteFunc(slices.Clone(w.Checks), func(c config.Check) bool {
		there := Within(path.Clean(c.Dir), dir) || strings.Contains(c.Run, dir)
		calls := slices.ContainsFunc(toolchain.Programs(c.Run), func(name string) bool { return slices.Contains(programs, path.Base(name)) })
		return !there || !calls
	})
}

// Excuse turns the Fault of a project's installation into a gap, unless a check that the run needs calls one of its programs there.
// So a manifest that no check uses blocks nothing. If a script there may use it, a change must not be what breaks it.
func (w Want) Excuse(err error, env *Installed, dir string, programs ...string) error {
	fault, ok := errors.AsType[*Fault](err)
	if !ok {
		return err
	}
	calling := w.Calling(dir, programs...)
	if len(calling) > 0 && !w.standsAside(dir, calling) {
		return err
	}
	gap := fault.What
	if dir != "." && !strings.Contains(gap, "`"+dir) {
		gap = strings.TrimSuffix(gap, ".") + ", for `" + dir + "`."
	}
	env.Gaps, env.Unready = append(env.Gaps, gap), append(env.Unready, calling...)
	mayCall := func(c config.Check) bool {
		return path.Clean(c.Dir) == dir && len(toolchain.Likely(c.Run)) > len(toolchain.Programs(c.Run))
	}
	if len(calling) > 0 || slices.ContainsFunc(w.Checks, mayCall) {
		env.Failed = append(env.Failed, *fault)
	}
	return nil
}

// standsAside reports whether the run can go on without the project in dir, and the checks that call it.
// It can if those are only guessed, and the root has tests of its own.
func (w Want) standsAside(dir string, calling []config.Check) bool {
	outside := func(c config.Check) bool { return !Within(path.Clean(c.Dir), dir) }
	testsRoot := func(c config.Check) bool { return c.Name == "test" }
	return w.Detected && dir != "." && !slices.ContainsFunc(calling, outside) && slices.ContainsFunc(w.Checks, testsRoot)
}

// Within reports whether name is dir, or lies below it. Both are clean paths from the repository's root.
func Within(name, dir string) bool { return dir == "." || strings.HasPrefix(name+"/", dir+"/") }

// Guess makes a detected check of the project in dir.
func Guess(name, run, dir string) config.Check {
	if dir == "." {
		return config.Check{Name: name, Run: run}
	}
	return config.Check{Name: name + " in " + dir, Run: run, Dir: dir}
}
