package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/workspace"
)

const (
	// installFormat changes whenever the same requirements would be installed differently.
	installFormat = "1"
	nextForIndex  = "Check the project's requirements, and that the index in the host's pip settings serves them."
)

// callers are the programs by which a check is known to need a project's packages.
var callers = []string{"python", "python3", "pytest", "py.test", "uv", "poetry", "tox", "coverage"}

// A venv is the virtual environment of a project, and of those inside it that have no needs of their own.
type venv struct {
	project
	at   string   // under workspace.Envs
	path []string // its programs, and then its manager's
}

func venvPath(dir string) string { return path.Join(workspace.Envs, "python-"+workspace.Key(dir)[:8]) }

// An environment is the Python projects of one commit, installed.
type environment struct {
	check.Installed
	projects []project
	venvs    []venv // shallowest first
}

// Install gives each project a clean virtual environment. The project itself is installed there on each checkout.
func (p *Python) Install(ctx context.Context, want check.Want) (check.Installed, error) {
	env := &environment{projects: findProjects(want.Tree)}
	if len(env.projects) == 0 {
		return check.Installed{}, nil
	}
	p.setUp()
	env.Attach = map[string]workspace.Installation{}
	ci := workflow.Read(want.Tree)
	for _, pr := range env.projects {
		if err := want.Excuse(p.provide(ctx, want, pr, ci, env), &env.Installed, pr.dir, callers...); err != nil {
			return check.Installed{}, err
		}
	}
	if len(env.venvs) > 0 {
		env.Enter, env.Watch = env.enter, env.watch
	}
	return env.Installed, nil
}

// venvFor gives the environment for commands in dir: that of the project which holds it, or else the first.
func (e *environment) venvFor(dir string) venv {
	for _, v := range slices.Backward(e.venvs) {
		if check.Within(path.Clean(dir), v.dir) {
			return v
		}
	}
	return e.venvs[0]
}

func (e *environment) enter(c *workspace.Command) {
	v := e.venvFor(c.Dir)
	var sources []string
	for _, dir := range importPath(v.project, e.projects) {
		sources = append(sources, path.Join(workspace.Root, dir))
	}
	c.Path = slices.Concat(v.path, c.Path)
	c.Default("VIRTUAL_ENV="+v.at, "UV_PROJECT_ENVIRONMENT="+v.at, "PYTHONPATH="+strings.Join(sources, ":"))
	if !c.Registries {
		c.Default("UV_NO_SYNC=1", "UV_OFFLINE=1")
	}
}

// provide adds one project's environment to env.
func (p *Python) provide(ctx context.Context, want check.Want, pr project, ci workflow.Hints, env *environment) error {
	r := resolution{want: want, project: pr, all: env.projects}
	var note string
	r.lock, note = chooseLock(want, pr, ci)
	full, least := selections(want.Tree, pr, ci)
	r.selection = full
	if r.lock == "" {
		r.selection = full.with(undeclared(want.Tree, pr, ci))
	}
	hasNeeds := r.lock != "" || len(r.inputs())+len(r.groups) > 0
	if len(env.venvs) > 0 {
		outer := env.venvFor(pr.dir)
		isMember := r.lock == "" && lockOf(want.Tree, outer.project) == "uv.lock" && outer.manifest.hasMember(outer.dir, pr.dir)
		if check.Within(pr.dir, outer.dir) && (!hasNeeds || isMember) {
			return nil
		}
	}
	var err error
	if r.python, err = p.interpreter(ctx, pythonNeed(want.Tree, pr, ci)); err != nil {
		return err
	}

	r.base = p.baselines[pr.dir]
	if r.base == nil {
		r.base = &baseline{staleLock: p.lockIsStale(ctx, r, ci)}
		p.baselines[pr.dir] = r.base
	}
	r.relock = r.base.staleLock && r.lock == "uv.lock"
	if r.relock {
		gap := "`%s` was out of date, so uv was allowed to update it for the installation. The repository's CI does not check it."
		env.Gaps = append(env.Gaps, fmt.Sprintf(gap, path.Join(pr.dir, r.lock)))
	}

	v := venv{project: pr, at: venvPath(pr.dir)}
	got, err := p.installLoadable(ctx, &r, least, hasNeeds, env)
	r.base.met = true
	if err != nil {
		return err
	}
	if len(got.remote) > 0 {
		env.Gaps = append(env.Gaps, remoteGap(got.remote))
	}

	v.path, env.Tools = []string{v.at + "/bin"}, append(env.Tools, r.python.String()+note)
	if hasNeeds {
		if v.path, err = p.withManagers(ctx, r, v.path); err != nil {
			return err
		}
	}
	ruff := hookedRuff(want.Tree, pr, ci)
	if ruff != "" && len(want.Calling(pr.dir, "ruff")) > 0 {
		if v.path, err = p.withRuff(ctx, ruff, v.path); err != nil {
			return err
		}
	}
	installed, _ := fs.ReadFile(got.FS(), installedFile) // an empty environment has none
	env.Key = workspace.Key(env.Key, string(installed), strings.Join(got.local, "\n"), ruff)
	env.Attach[v.at], env.venvs = got.Installation, append(env.venvs, v)
	for _, place := range got.local {
		env.Scripts = append(env.Scripts, v.installOwn(want.Tree, place))
	}
	return nil
}

// installMost asks for less each time that the base cannot be installed, and says so in a gap.
func (p *Python) installMost(ctx context.Context, r *resolution, least selection, hasNeeds bool, env *environment) (got installation, err error) {
	steps := []struct {
		selection
		unbuilt bool
		gap     string
	}{
		{r.selection, false, ""},
		{least, false, "Only the dependencies that the tests of `%s` need were installed, since the others failed: %s"},
		{least, true, "The package in `%s` was not installed, and its own dependencies may be missing, since its build failed: %s"},
	}
	from, settled := r.base.step, r.base.installed
	var first *check.Fault
	for i, step := range steps[from:] {
		r.selection, r.unbuilt = step.selection, step.unbuilt
		got, err = p.install(ctx, *r, hasNeeds)
		fault, failed := errors.AsType[*check.Fault](err)
		if !failed || settled {
			if err == nil && first != nil {
				env.Gaps = append(env.Gaps, fmt.Sprintf(step.gap, r.project.dir, strings.ReplaceAll(report.LastLine(first.Log), "`", "'")))
			}
			r.base.step, r.base.installed = from+i, true
			return got, err
		}
		first = cmp.Or(first, fault)
		// Leaving the package out helps only if its own build code was at fault, and not one of its dependencies.
		ownFault := r.lock == "" && strings.Contains(fault.Log, "for_build_editable")
		if i > 0 && !ownFault {
			break
		}
	}
	return got, first
}

// withManagers adds the directories of uv and, if the project uses it, of Poetry.
func (p *Python) withManagers(ctx context.Context, r resolution, dirs []string) ([]string, error) {
	uv, err := p.installer(ctx, r.python)
	if err != nil || r.lock != "poetry.lock" {
		return append(dirs, uv.Path...), err
	}
	poetry, err := p.poetry(ctx)
	return slices.Concat(dirs, uv.Path, []string{poetry}), err
}

var (
	usesPoetry = lazy.Compile(`^poetry `)
	usesUV     = lazy.Compile(`^uv (sync|run)\b`)
)

// chooseLock gives the lockfile that counts, and what the card says of it. Of two, that is the one which CI uses.
func chooseLock(want check.Want, pr project, ci workflow.Hints) (lock, note string) {
	lock = lockOf(want.Tree, pr)
	switch {
	case lock == "" || pr.manifest == nil:
		return "", ""
	case lock == "poetry.lock" || want.Tree.ObjectID(path.Join(pr.dir, "poetry.lock")) == "":
		return lock, " with `" + lock + "`"
	case ci.Find(pr.dir, usesPoetry) != "":
		return "poetry.lock", " with `poetry.lock` (as the repository's CI does; `uv.lock` was not used)"
	case ci.Find(pr.dir, usesUV) != "":
		return lock, " with `uv.lock` (as the repository's CI does; `poetry.lock` was not used)"
	}
	return lock, " with `uv.lock` (`poetry.lock` was not used)"
}

// An installation is the environment for a resolution.
type installation struct {
	workspace.Installation
	local  []string // the repository's own packages that belong in it
	remote []string // the requirements that were left out
}

func (p *Python) install(ctx context.Context, r resolution, hasNeeds bool) (got installation, err error) {
	var all contents
	if needsPytest(r) {
		all.tools = []string{"pytest"}
	}
	if hasNeeds {
		// Without a lockfile, whatever a change leaves alone keeps the version that the base got.
		key := r.key()
		if r.base.key != key && r.lock == "" {
			r.preferred = r.base.pinned
		}
		if r.preferred != "" {
			r.day = time.Time{} // What the change asks for may be newer.
		}
		pinned, err := p.resolve(ctx, r)
		if err != nil {
			return got, err
		}
		pinned, got.local = splitLocal(pinned, r.project.dir)
		all.pinned, got.remote = splitRemote(pinned)
		_, unresolved := r.requirementFiles()
		got.remote = append(got.remote, unresolved...)
		if r.base.key == "" {
			r.base.key, r.base.pinned = key, all.pinned
		}
	}
	if r.lock == "poetry.lock" && r.project.manifest.installable() {
		got.local = append(got.local, r.project.dir)
	}
	for _, place := range got.local {
		all.build = append(all.build, manifestIn(r.want.Tree, place).buildRequirements()...)
	}
	got.Installation, err = p.makeEnv(ctx, r.python, all)
	return got, err
}

// needsPytest reports whether a check calls pytest, or may do so through a script.
func needsPytest(r resolution) bool {
	mentions := func(name string) bool {
		return slices.ContainsFunc(r.want.Checks, func(c config.Check) bool { return strings.Contains(c.Run, name) })
	}
	return mentions("pytest") || len(r.project.tests) > 0 && !mentions("unittest")
}

// contents are what goes into a virtual environment.
type contents struct {
	pinned string   // a requirements file that is installed as it is
	tools  []string // added in any version, unless that file has them
	build  []string // kept apart, in buildDir
}

const (
	buildDir = "build"
	// installedFile lists the versions in an environment.
	installedFile = "installed.txt"
)

// makeEnv makes a virtual environment that sees none of the host's packages, and that can be moved.
func (p *Python) makeEnv(ctx context.Context, python pin.Chosen, all contents) (workspace.Installation, error) {
	const plainInstall = "\nuv pip install --no-config --quiet "
	const install = plainInstall + "--compile-bytecode "
	shell := check.Quote(python.File) + " -I -m venv --without-pip . && echo 'relocatable = true' >>pyvenv.cfg"
	files := map[string]string{}
	if strings.TrimSpace(all.pinned) != "" {
		files["pinned.txt"] = all.pinned
		shell += install + "--no-deps -r pinned.txt"
	}
	if len(all.tools) > 0 {
		shell += install + "-- " + check.Quote(all.tools...)
	}
	if files["pinned.txt"] != "" {
		// Few checks call pip, and compiling it takes longer than most of the rest. So it comes last.
		shell += plainInstall + "pip || true"
	}
	if pinsPlugin.MatchString(all.pinned) {
		shell += probePlugins
	}
	if len(all.build) > 0 {
		files["build.txt"] = strings.Join(all.build, "\n")
		shell += install + "--target " + buildDir + " -r build.txt"
	}
	key := "python-" + workspace.Key(installFormat, python.File, python.String(), shell, files["pinned.txt"], files["build.txt"])
	if err := p.failed[key]; err != nil {
		return workspace.Installation{}, err
	}
	in, err := p.ws.Install(ctx, workspace.Recipe{Key: key, Shared: len(files) == 0, Files: files, Fill: func(fs.FS) error {
		c := workspace.Command{Shell: shell}
		if len(files)+len(all.tools) > 0 {
			uv, err := p.installer(ctx, python)
			if err != nil {
				return err
			}
			c = p.download(ctx, shell+"\nuv pip freeze --no-config >"+installedFile)
			c.Path, c.Env = uv.Path, []string{"VIRTUAL_ENV=" + workspace.Root}
		}
		return check.Must(ctx, p.ws, c, check.Fault{What: "The Python packages could not be installed.", Next: nextForIndex})
	}})
	if err != nil {
		p.failed[key] = err
	}
	return in, err
}

// installOwn builds one of the repository's packages in place, with its generated files and extensions.
func (v venv) installOwn(tree fs.FS, place string) check.Script {
	target := "--editable "
	if info, err := fs.Stat(tree, place); err == nil && !info.IsDir() {
		target = "" // a wheel
	}
	s := check.Script{Command: workspace.Command{
		Shell: `PATH=$PATH:$PYTHONPATH/bin uv pip install --no-config --no-cache --quiet --no-deps --no-build-isolation ` + target + `"$AUTONOM_ROOT"/` + check.Quote(place),
		Dir:   v.dir, Env: []string{"PYTHONPATH=" + path.Join(v.at, buildDir), "AUTONOM_ROOT=" + workspace.Root},
	}}
	// A project that names no way to build it may never have been meant to be.
	if manifestIn(tree, place).declaresBuild() {
		s.Name = fmt.Sprintf("The build of the Python package in `%s`", place)
	}
	return s
}
