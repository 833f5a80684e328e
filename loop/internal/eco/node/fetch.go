package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/toolchain"
	"autonom/loop/internal/workspace"
)

const (
	// installFormat changes whenever the same plan would be installed differently.
	installFormat = "2"
	// unbuilt is the file of an installation that lists the packages whose install script failed.
	unbuilt = ".unbuilt"
	// byOlderNpm marks an installation that npm 10 made.
	byOlderNpm = ".npm10"
	// dated marks one that has no version from after its plan's day.
	dated = ".dated"
	// registryMark stands for the registry in a lockfile, until a command knows the proxy's port.
	registryMark = "http://registry.invalid"
)

// scriptTime bounds the first try of an installation, and then each package's install script.
// One that cannot download its binary may compile it instead, for hours.
var scriptTime = 4 * time.Minute

// headers lets node-gyp compile without a download, and on every core.
const headers = `export JOBS=max
prefix=$(node -p 'path.resolve(process.execPath, "../..")')
[ ! -d "$prefix/include/node" ] || export npm_config_nodedir="$prefix"
`

var (
	javaScript = lazy.Compile(`\.[cm]?[jt]sx?$|(^|/)package\.json$`)
	// callers are the programs by which a check is known to need a project's packages.
	callers = []string{"node", "npm", "npx", "pnpm", "yarn", "bun", "bunx"}
)

// isJavaScript is javaScript for every path of a large tree, most of which it rules out by their last letter.
func isJavaScript(file string) bool {
	return strings.ContainsAny(file[len(file)-1:], "sxn") && javaScript.MatchString(path.Base(file))
}

// An environment is the JavaScript projects of one commit, installed.
type environment struct {
	check.Installed
	// plans are those of the projects that could be equipped, shallowest first.
	plans []*plan
}

// Install installs each project's dependencies with its own package manager, or finds them installed.
func (n *Node) Install(ctx context.Context, want check.Want) (check.Installed, error) {
	if !slices.ContainsFunc(want.Tree.Paths(), isJavaScript) || !onHost("node") || !n.ws.Use(ctx, "node") {
		return check.Installed{}, nil
	}
	env := &environment{Installed: check.Installed{Attach: map[string]workspace.Installation{}}}
	for _, p := range projects(want.Tree) {
		if p.owner != p {
			continue
		}
		if err := want.Excuse(n.provide(ctx, want, p, env), &env.Installed, p.dir, callers...); err != nil {
			return check.Installed{}, err
		}
	}
	env.Watch = func(inv *check.Invocation) func(*report.Result) { return n.watch(inv, env) }
	env.Enter = func(c *workspace.Command) {
		if pl := env.planFor(c.Dir); pl != nil {
			pl.enter(c)
			if c.Registries {
				n.letDownload(pl, c)
			}
		}
	}
	return env.Installed, nil
}

// planFor gives the project that holds dir or, for a command outside all of them, the first. It is nil if there is none.
func (e *environment) planFor(dir string) *plan {
	for i, pl := range slices.Backward(e.plans) {
		if i == 0 || check.Within(path.Clean(dir), pl.owner.dir) {
			return pl
		}
	}
	return nil
}

// provide adds one project and its workspaces to env.
func (n *Node) provide(ctx context.Context, want check.Want, p *project, env *environment) error {
	k, err := n.equip(ctx, want.Tree, p)
	if err != nil {
		return err
	}
	for _, m := range append(slices.Clone(p.members), p) {
		for _, name := range slices.Sorted(maps.Keys(m.scripts)) {
			n.ws.Use(ctx, slices.DeleteFunc(toolchain.Programs(m.scripts[name]), m.declares)...)
		}
	}
	pl := newPlan(want.Tree, p, k)
	env.Key, env.plans, env.Tools = workspace.Key(env.Key, pl.key()), append(env.plans, pl), append(env.Tools, k.names...)
	if !pl.committed() || !exists(want.Tree, p.dir, "node_modules") {
		env.Gaps = append(env.Gaps, pl.gaps...)
	}
	var in workspace.Installation
	if !pl.committed() {
		if in, err = n.install(ctx, pl); err != nil {
			return err
		}
		env.Gaps = append(env.Gaps, trimmedGaps(in.FS(), pl)...)
		if _, err := fs.Stat(in.FS(), byOlderNpm); err == nil {
			env.Tools = append(env.Tools, "npm 10 to install `"+pl.lockfile()+"`")
		}
		if _, err := fs.Stat(in.FS(), dated); err == nil {
			const gap = "`%s` has no lockfile, so npm was asked for the packages of %s, the day of the change."
			env.Gaps = append(env.Gaps, fmt.Sprintf(gap, path.Join(p.dir, "package.json"), n.ws.Day.Format(time.DateOnly)))
		}
		if names, _ := fs.ReadFile(in.FS(), unbuilt); len(names) > 0 {
			listed := report.Clip(strings.Join(strings.Fields(string(names)), "`, `"), 4<<10)
			env.Gaps = append(env.Gaps, fmt.Sprintf("The install scripts of `%s` failed or took too long; they reach nothing but the registries.", listed))
		}
	}
	for _, dir := range pl.dirs {
		env.Attach[path.Join(dir, "node_modules")] = in.Sub(path.Join(dir, "node_modules"))
	}
	if pl.manager.manager == berry {
		env.Attach[path.Join(p.dir, ".yarn")] = in.Sub(path.Join(p.dir, ".yarn"))
		env.Scripts = append(env.Scripts, check.Script{Command: workspace.Command{Shell: "cp -R .yarn/root/. .", Dir: p.dir}})
	}
	for _, c := range want.Calling(p.dir, callers...) {
		for _, step := range readProject(want.Tree, path.Clean(c.Dir)).audits(c.Run) {
			env.Gaps = append(env.Gaps, fmt.Sprintf("`%s` was left out of `%s`, since checks have no network.", step, c.Name))
		}
	}
	env.Scripts = append(env.Scripts, pl.ownScripts(len(want.Calling(p.dir, callers...)) > 0)...)
	return nil
}

// install gives a plan's installation. Without a lockfile, whatever a change leaves alone keeps the version that the base got.
func (n *Node) install(ctx context.Context, pl *plan) (workspace.Installation, error) {
	first, begun := n.first[pl.owner.dir]
	if begun && first.key != pl.key() && !pl.locked() && first.lock != "" {
		pl.files[pl.lockfile()] = first.lock
	}
	in, err := n.installAlone(ctx, pl)
	if !begun && err == nil {
		lock, _ := fs.ReadFile(in.FS(), pl.lockfile()) // a setting may have turned it off
		n.first[pl.owner.dir] = firstInstall{pl.key(), string(lock)}
		n.ws.DependOn(workspace.Key(string(lock))) // the base's results hold only for the versions that it got
	}
	return in, err
}

// installAlone is install with no regard to what other commits got.
func (n *Node) installAlone(ctx context.Context, pl *plan) (workspace.Installation, error) {
	key := pl.key()
	if err := n.failed[key]; err != nil {
		return workspace.Installation{}, err
	}
	in, err := n.ws.Install(ctx, workspace.Recipe{Key: key, Files: pl.files, Fill: func(staged fs.FS) error { return n.fill(ctx, pl, staged) }})
	if _, ok := errors.AsType[*check.Fault](err); ok {
		n.failed[key] = err
	}
	return in, err
}

// fill runs the manager. If that fails, and works without install scripts, they are run one by one to learn which is at fault.
func (n *Node) fill(ctx context.Context, pl *plan, staged fs.FS) error {
	fault := check.Fault{
		What: fmt.Sprintf("`%s` failed for `%s`.", pl.command(), path.Join(pl.owner.dir, "package.json")),
		Next: "Check that its lockfile agrees with it, and that the registry in the host's npm settings serves their packages.",
	}
	if pl.flat {
		return n.runManager(ctx, pl, pl.command()+" "+pl.manager.noScripts, 0, fault)
	}
	err := n.runManager(ctx, pl, pl.command(), scriptTime, fault)
	if _, failed := errors.AsType[*check.Fault](err); !failed {
		return err
	}
	err = n.runManager(ctx, pl, pl.command()+" "+pl.manager.noScripts, 0, fault)
	canTrim := !pl.trimmed && (!pl.locked() || pl.manager.manager == npm)
	if again, failed := errors.AsType[*check.Fault](err); failed && canTrim && wantsRemote.MatchString(again.Log) {
		pl.trimmed = true
		return n.fill(ctx, pl, staged)
	}
	if err != nil {
		return nameAbsent(err)
	}
	var script strings.Builder
	fmt.Fprintf(&script, "! command -v timeout >/dev/null || limited='timeout -s KILL %.0f'\n", scriptTime.Seconds())
	for _, p := range allInstalled(staged, pl) {
		if p.installScript() == "" {
			continue
		}
		home := p.dir[:strings.LastIndex(p.dir, modules)]
		fmt.Fprintf(&script, "$limited npm rebuild --prefix \"$AUTONOM_ROOT\"/%s -- %s || echo %[2]s >>\"$AUTONOM_ROOT/%s\"\n",
			check.Quote(home), check.Quote(p.dir[len(home+modules):]), unbuilt)
	}
	c, err := n.download(ctx, headers+script.String(), ".")
	if err != nil {
		return err
	}
	pl.enter(&c)
	return check.Must(ctx, n.ws, c, fault)
}

// withStores lists the directories that hold a plan's packages, also those in the stores of pnpm, Bun and Yarn.
func withStores(staged fs.FS, pl *plan) []string {
	dirs := slices.Clone(pl.dirs)
	for _, pattern := range []string{"node_modules/.pnpm/*", "node_modules/.bun/*", ".yarn/unplugged/*"} {
		stored, _ := fs.Glob(staged, path.Join(pl.owner.dir, pattern)) // a directory with an odd name has none
		dirs = append(dirs, stored...)
	}
	return dirs
}

func allInstalled(staged fs.FS, pl *plan) (found []*installed) {
	packages := list(staged, withStores(staged, pl)).packages
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		found = append(found, packages[name]...)
	}
	return found
}

// npmScript runs npm. As other managers do, it gives way on peer dependencies that conflict.
// npm 11 misses optional packages in lockfiles that npm 10 wrote and accepts, so that gets a turn if mayGoBack is set.
func npmScript(command string, mayGoBack bool) string {
	script := fmt.Sprintf("log=$(%s 2>&1) || case $log in\n*ERESOLVE*) %[1]s --legacy-peer-deps ;;\n", command)
	const fail = `printf '%s\n' "$log" | sed '/Clean install a project/,$d' && false`
	if mayGoBack {
		older := "npx --yes npm@10" + strings.TrimPrefix(command, "npm")
		script += fmt.Sprintf(`*Missing:*) { %s && : >"$AUTONOM_ROOT/%s"; } >/dev/null 2>&1 || { %s; } ;;`+"\n", older, byOlderNpm, fail)
	}
	return script + "*) " + fail + " ;;\nesac"
}

// runManager runs an install command on a lockfile whose addresses lead to the proxy. A limit of 0 is the usual one.
func (n *Node) runManager(ctx context.Context, pl *plan, command string, limit time.Duration, fault check.Fault) error {
	c, err := n.download(ctx, headers, pl.owner.dir)
	if err != nil {
		return err
	}
	c.Timeout = limit
	name := path.Base(pl.lockfile())
	if name == binaryLockfile {
		command = throughText(command)
	} else if lock := pl.files[pl.lockfile()]; lock != "" {
		if pl.trimmed && pl.manager.manager == npm {
			lock = trimLockfile(lock)
		}
		c.Offer("lockfile", n.registry.MoveTarballs(lock, registryMark))
		c.Shell += fmt.Sprintf("sed \"s|%s|${npm_config_registry%%/}|g\" %s/lockfile >%s\n", registryMark, workspace.In, name)
	}
	switch pl.manager.manager {
	case npm:
		script := npmScript(command, pl.newerNpm)
		if pl.before != "" { // The registry may no longer have what fitted then.
			c.Shell += fmt.Sprintf("(export npm_config_before=%s\n%s) >/dev/null 2>&1 && : >\"$AUTONOM_ROOT/%s\" && exit\n", pl.before, script, dated)
		}
		c.Shell += script
	case berry: // what it writes beside .yarn is copied into each checkout
		c.Shell += command + " && mkdir -p .yarn/root && find . -maxdepth 1 -name '.pnp.*' -exec cp {} .yarn/root ';'"
		if !pl.locked() {
			c.Shell += " && cp yarn.lock .yarn/root"
		}
	default:
		c.Shell += command
	}
	pl.enter(&c)
	c.Path = slices.Concat(pl.installerPath, c.Path)
	registry := ownRegistry
	if pl.trimmed {
		registry, c.Shell = trimmedRegistry, `: >"$AUTONOM_ROOT/`+trimmed+`"`+"\n"+c.Shell
	}
	c.Env = append(c.Env, pl.manager.registrySettings(registry)...)
	return check.Must(ctx, n.ws, c, fault)
}
