package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"autonom/evidence/report"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/toolchain"
	"autonom/loop/internal/workspace"
)

const (
	// installFormat changes whenever the same plan would be installed differently.
	installFormat = "1"
	// installTimeout bounds a download, and the install scripts after it.
	installTimeout = 15 * time.Minute
	// maxLockfile bounds the lockfile that npm writes.
	maxLockfile = 64 << 20
	// unbuilt is the file of an installation that lists the packages whose install script failed.
	unbuilt = ".unbuilt"
)

// download gives way on peer dependencies that conflict, as other package managers do.
const download = `get() {
	node "$AUTONOM_DOWNLOAD" install --ignore-scripts --git=false --include=dev --install-links=false --lockfile-version=3 --loglevel=error "$@" 2>&1
}
log=$(get) || case $log in *ERESOLVE*) log=$(get --legacy-peer-deps) ;; *) false ;; esac
status=$?
printf '%s\n' "$log"
exit $status`

// headers lets node-gyp compile without a download.
const headers = `prefix=$(node -p 'path.resolve(process.execPath, "../..")')
[ ! -d "$prefix/include/node" ] || export npm_config_nodedir="$prefix"
`

var (
	javaScript = regexp.MustCompile(`\.[cm]?[jt]sx?$|(^|/)package\.json$`)
	// idleScript matches an install script that only sets up a developer's checkout.
	idleScript = regexp.MustCompile(`^(npx )?(husky|simple-git-hooks|lefthook|only-allow)\b[^&;]*$`)
)

// isJavaScript is javaScript for every path of a large tree, most of which it rules out by their last letter.
func isJavaScript(file string) bool {
	return strings.ContainsAny(file[len(file)-1:], "sxn") && javaScript.MatchString(path.Base(file))
}

// Install installs each project's dependencies, or finds them installed, to show as its node_modules.
func (n *Node) Install(ctx context.Context, _ string, tree *git.Tree) (check.Installed, error) {
	if !slices.ContainsFunc(tree.Paths(), isJavaScript) || !onHost("node") || !n.ws.Use(ctx, "node") {
		return check.Installed{}, nil
	}
	owners := slices.DeleteFunc(projects(tree), func(p *project) bool { return p.owner != p })
	all := check.Installed{Attach: map[string]string{}}
	all.Watch = func(inv *check.Invocation) func(*report.Result) { return n.watch(inv, all.Attach) }
	if len(owners) > maxProjects {
		all.Gaps = append(all.Gaps, fmt.Sprintf("Dependencies were installed for only %d of %d JavaScript projects.", maxProjects, len(owners)))
		owners = owners[:maxProjects]
	}
	for _, p := range owners {
		err := n.provide(ctx, tree, p, &all)
		// A project with no tests, such as one that only holds a formatter, stops nothing.
		tested := func(p *project) bool { return p.testCommand(tree) != "" }
		if fault, ok := errors.AsType[*check.Fault](err); ok && !tested(p) && !slices.ContainsFunc(p.members, tested) {
			all.Gaps = append(all.Gaps, fault.What)
		} else if err != nil {
			return check.Installed{}, err
		}
	}
	return all, nil
}

// provide adds one project and its workspaces to env.
func (n *Node) provide(ctx context.Context, tree *git.Tree, p *project, env *check.Installed) error {
	if err := n.setUp(ctx); err != nil {
		return err
	}
	packages := append(slices.Clone(p.members), p)
	for _, m := range packages {
		for _, name := range slices.Sorted(maps.Keys(m.scripts)) {
			n.ws.Use(ctx, slices.DeleteFunc(toolchain.Programs(m.scripts[name]), m.declares)...)
		}
	}
	pl := newPlan(tree, p)
	env.Key = workspace.Key(env.Key, pl.key())
	installed := ""
	if !pl.committed() || !exists(tree, p.dir, "node_modules") {
		env.Gaps = append(env.Gaps, pl.gaps...)
	}
	if !pl.committed() {
		var err error
		if installed, err = n.install(ctx, pl); err != nil {
			return err
		}
		if names, _ := n.ws.ReadInstalled(installed, unbuilt, 4<<10); len(names) > 0 {
			env.Gaps = append(env.Gaps, fmt.Sprintf("The install scripts of `%s` failed; they run without a network.", strings.Join(strings.Fields(string(names)), "`, `")))
		}
	}
	for _, dir := range pl.dirs {
		env.Attach[path.Join(dir, "node_modules")] = installed
	}
	env.Scripts = append(env.Scripts, ownScripts(packages)...)
	return nil
}

// install returns the key of the installation that a plan gives.
func (n *Node) install(ctx context.Context, pl *plan) (string, error) {
	dir := pl.owner.dir
	key := n.keyOf(pl)
	if first, ok := n.first[dir]; !ok {
		n.first[dir] = key
		// The base's results hold only for the versions that it got.
		defer func() {
			lock, _ := n.ws.ReadInstalled(key, pl.lockfile(), maxLockfile)
			n.ws.DependOn(workspace.Key(string(lock)))
		}()
	} else if first != key && !pl.locked {
		// Whatever the change leaves alone keeps the version that the base got.
		if lock, err := n.ws.ReadInstalled(first, pl.lockfile(), maxLockfile); err == nil {
			pl.files[pl.lockfile()] = string(lock)
		}
	}
	return n.installAlone(ctx, pl)
}

func (n *Node) keyOf(pl *plan) string {
	return "npm-" + workspace.Key(installFormat, n.host.versions, pl.key())
}

// npm is a command of the fetch stage that may call download.cjs. It runs in dir.
func (n *Node) npm(ctx context.Context, shell, dir string) (workspace.Command, error) {
	err := n.serveRegistries(ctx)
	script, _ := scripts.ReadFile("js/download.cjs") // it is embedded
	return workspace.Command{
		Stage: workspace.Fetch, Shell: shell, Dir: dir, Timeout: installTimeout, Files: map[string]string{"download.cjs": string(script)},
		Env: []string{
			"AUTONOM_DOWNLOAD=" + workspace.In + "/download.cjs", "AUTONOM_NPM_REGISTRIES=" + n.host.registries,
			"npm_config_cache=" + workspace.Downloads + "/npm", "npm_config_fetch_retries=2", "npm_config_fetch_retry_mintimeout=500", "npm_config_fetch_retry_factor=3",
		},
	}, err
}

// installAlone is install with no regard to what other commits got.
func (n *Node) installAlone(ctx context.Context, pl *plan) (string, error) {
	dir, key := pl.owner.dir, n.keyOf(pl)
	if err := n.failed[key]; err != nil {
		return "", err
	}
	err := n.ws.Install(ctx, key, pl.files, func(staged fs.FS) error {
		manifest := path.Join(dir, "package.json")
		c, err := n.npm(ctx, download, dir)
		if err != nil {
			return err
		}
		err = check.Must(ctx, n.ws, c, check.Fault{
			What: fmt.Sprintf("`npm install` failed for `%s`.", manifest),
			Next: "Check that file and its lockfile, and that the registry in the host's npm settings serves their packages. Packages are never fetched from git or from other addresses.",
		})
		if err != nil {
			return err
		}
		lock, _ := fs.ReadFile(staged, pl.lockfile()) // without one, there is nothing to build
		names := withInstallScripts(lock)
		if len(names) == 0 {
			return nil
		}
		// One at a time, since npm gives up at the first that fails. No script of the repository runs, so any tree may share the outcome.
		return check.Must(ctx, n.ws, workspace.Command{
			Shell: headers + "for name in " + check.Quote(names...) + `; do npm rebuild -- "$name" || echo "$name" >>"$AUTONOM_UNBUILT"; done`,
			Dir:   dir, Timeout: installTimeout, Programs: []string{"make", "c++", "python3"},
			Env: []string{
				"AUTONOM_UNBUILT=" + path.Join(workspace.Root, unbuilt), "npm_config_cache=/tmp/npm",
				"npm_config_offline=true", "npm_config_dangerously_allow_all_scripts=true",
			},
		}, check.Fault{
			What: fmt.Sprintf("The install scripts of the packages in `%s` did not end within %v.", manifest, installTimeout),
			Next: "They run without a network. Replace the package that waits for one.",
		})
	})
	if _, ok := errors.AsType[*check.Fault](err); ok {
		n.failed[key] = err
	}
	return key, err
}

// withInstallScripts lists the packages of a lockfile that have an install script.
func withInstallScripts(lockfile []byte) (names []string) {
	var lock struct {
		Packages map[string]struct {
			HasInstallScript bool
			OS               []string
		}
	}
	_ = json.Unmarshal(lockfile, &lock) // npm has just written it
	for place, p := range lock.Packages {
		const folder = "node_modules/"
		if i := strings.LastIndex(place, folder); i >= 0 && p.HasInstallScript && (len(p.OS) == 0 || slices.Contains(p.OS, runtime.GOOS) || strings.HasPrefix(p.OS[0], "!")) {
			names = append(names, place[i+len(folder):])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ownScripts lists what "npm install" would run of the repository's own scripts.
func ownScripts(packages []*project) (scripts []check.Script) {
	for _, p := range packages {
		for _, name := range []string{"preinstall", "install", "postinstall", "prepare"} {
			if script := p.scripts[name]; script == "" || idleScript.MatchString(script) {
				continue
			}
			c := workspace.Command{Shell: headers + "npm run --ignore-scripts " + name, Dir: p.dir, Timeout: installTimeout, Env: offline, Files: map[string]string{}}
			standInForManagers(c.Files)
			gap := fmt.Sprintf("The `%s` script of `%s` failed; it runs without a network.", name, path.Join(p.dir, "package.json"))
			scripts = append(scripts, check.Script{Command: c, Gap: gap})
		}
	}
	return scripts
}
