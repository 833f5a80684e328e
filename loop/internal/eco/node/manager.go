package node

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/workspace"
)

// A manager is a package manager, and how it is called.
type manager struct {
	name, program string
	lockfiles     []string
	// frozen installs exactly what the lockfile says, and loose may bring that up to date first.
	frozen, loose string
	// noScripts and flat are added to either. flat gives a plain tree of node_modules.
	noScripts, flat string
	// test runs the test script, and exec a dependency's program.
	test, exec string
	env        []string
}

var (
	npm = &manager{
		name: "npm", program: "npm", lockfiles: []string{"npm-shrinkwrap.json", "package-lock.json"},
		frozen: "npm ci", loose: "npm install", noScripts: "--ignore-scripts", test: "npm test", exec: "npx",
	}
	pnpm = &manager{
		name: "pnpm", program: "pnpm", lockfiles: []string{"pnpm-lock.yaml"},
		frozen: "pnpm install --frozen-lockfile", loose: "pnpm install --no-frozen-lockfile",
		noScripts: "--ignore-scripts", flat: "--config.node-linker=hoisted", test: "pnpm test", exec: "pnpm exec",
		env: []string{
			"pnpm_config_verify_deps_before_run=false", "npm_config_verify_deps_before_run=false", "pnpm_config_update_notifier=false",
			"PNPM_HOME=" + workspace.Cache + "/pnpm", // its store must be in the same place for every command
		},
	}
	yarn = &manager{
		name: "Yarn", program: "yarn", lockfiles: []string{"yarn.lock"},
		frozen: "yarn install --frozen-lockfile", loose: "yarn install", noScripts: "--ignore-scripts", test: "yarn test", exec: "npx",
		env: []string{"YARN_IGNORE_ENGINES=true"},
	}
	berry = &manager{
		name: "Yarn", program: "yarn", lockfiles: []string{"yarn.lock"},
		frozen: "yarn install --immutable", loose: "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
		noScripts: "--mode=skip-build", test: "yarn test", exec: "yarn",
		env: []string{"YARN_ENABLE_GLOBAL_CACHE=false", "YARN_ENABLE_TELEMETRY=false", "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1"},
	}
	bun = &manager{
		name: "Bun", program: "bun", lockfiles: []string{"bun.lock", binaryLockfile},
		frozen: "bun install --frozen-lockfile", loose: "bun install", noScripts: "--ignore-scripts", flat: "--linker=hoisted",
		test: "bun run test", exec: "bun run",
	}
	managers = []*manager{npm, pnpm, yarn, bun}
)

// A choice is the manager that installs a project.
type choice struct {
	*manager
	need     pin.Need
	lockfile string // its own, by its path in the repository; empty if there is none
	note     string // on the lockfiles that were passed over
	// lenient is set if the repository's CI lets the manager bring a lockfile up to date.
	lenient bool
}

var lenientInstall = lazy.Compile(`^(npm (i|install)( +--?[\w=-]+)*|yarn( install)?)$|^pnpm i(nstall)? .*--no-frozen-lockfile`)

// chooseManager goes by the repository's CI, then by the packageManager field, and then by the lockfile.
func chooseManager(tree *git.Tree, p *project, ci workflow.Hints) choice {
	if len(ci.Commands) == 0 { // its tests may run under a name such as "verify"
		ci.Commands = ci.Others
	}
	locked := slices.DeleteFunc(slices.Clone(managers), func(m *manager) bool { return m.lockfileIn(tree, p.dir) == "" })
	named, version, _ := strings.Cut(p.text("packageManager"), "@")
	version, _, _ = strings.Cut(version, "+")

	c, why := choice{manager: npm}, "as `packageManager` says"
	inCI := slices.IndexFunc(locked, func(m *manager) bool { return ci.Find(p.dir, m.installs()) != "" })
	byName := slices.IndexFunc(managers, func(m *manager) bool { return m.program == named })
	switch {
	case len(locked) > 1 && inCI >= 0:
		c.manager, why = locked[inCI], "as the repository's CI does"
	case byName >= 0:
		c.manager = managers[byName]
	case exists(tree, p.dir, "pnpm-workspace.yaml"):
		c.manager, why = pnpm, "for `pnpm-workspace.yaml`"
	case len(locked) > 0:
		c.manager, why = locked[0], "since neither CI nor `packageManager` says which counts"
	}
	c.lockfile = c.lockfileIn(tree, p.dir)
	if others := slices.DeleteFunc(locked, func(m *manager) bool { return m == c.manager }); len(others) > 0 {
		c.note = fmt.Sprintf(" (%s; `%s` was not used)", why, others[0].lockfileIn(tree, p.dir))
	}

	c.need = pin.Need{Versions: p.table("engines")[c.program], From: path.Join(p.dir, "package.json"), Hints: ci.Versions[c.program]}
	if named == c.program && version != "" {
		c.need.Versions = version
	} else if pinned := pin.Read(tree, p.dir, []string{"." + c.program + "-version"}, c.program).Numbered(); pinned.Versions != "" {
		c.need = pinned
	}
	// Any Yarn hands over to a release that the repository holds, and the registry lacks some of those.
	if release := committedYarn(tree, p.dir); release != "" && c.manager == yarn {
		c.need.Versions, c.note = ">=2", c.note+" to start `"+release+"`"
	}
	lock, _ := fs.ReadFile(tree, c.lockfile) // there may be none
	c.fitTo(string(lock[:min(len(lock), 1<<10)]), exists(tree, p.dir, ".yarnrc.yml"))
	c.lenient = c.manager != berry && strings.HasPrefix(ci.Find(p.dir, lenientInstall), c.program)
	return c
}

var yarnPath = lazy.Compile(`(?m)^yarnPath: *["']?([\w./@+-]+)`)

// committedYarn gives the file that a project's settings name as its own Yarn, or "".
func committedYarn(tree *git.Tree, dir string) string {
	settings, _ := fs.ReadFile(tree, path.Join(dir, ".yarnrc.yml")) // there may be none
	m := yarnPath.FindStringSubmatch(string(settings))
	if m == nil || !exists(tree, dir, m[1]) {
		return ""
	}
	return path.Join(dir, m[1])
}

var (
	lockVersion = lazy.Compile(`(?:lockfileVersion:|__metadata:\s+version:) '?([\d.]+)`)
	// The releases that write each version of a lockfile.
	pnpmWriters  = map[string]string{"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8"}
	berryWriters = map[string]string{"4": "2", "5": "3", "6": "3"}
	laterYarn    = lazy.Compile(`^\D*[2-9]`)
	namesVersion = lazy.Compile(`^[\s<>=^~v]*\d`)
)

// fitTo picks, where the repository names no version, the release that wrote the lockfile which starts with head.
func (c *choice) fitTo(head string, hasBerrySettings bool) {
	format := ""
	if m := lockVersion.FindStringSubmatch(head); m != nil {
		format = m[1]
	}
	if !namesVersion.MatchString(c.need.Versions) { // such as "please-use-yarn"
		c.need.Versions = ""
	}
	pinned, writer := exactVersion.MatchString(c.need.Versions), ""
	switch {
	case c.manager == pnpm && len(c.need.Hints) == 0:
		writer = cmp.Or(pnpmWriters[format], "10")
	case c.manager == yarn && (format != "" || laterYarn.MatchString(c.need.Versions) || hasBerrySettings && head == ""):
		c.manager, writer = berry, cmp.Or(berryWriters[format], "4")
		c.need.Versions = cmp.Or(c.need.Versions, ">=2")
	case c.manager == yarn && !pinned:
		c.need.Versions = "1"
	}
	if writer != "" && !pinned {
		c.need.Hints = []string{writer}
	}
}

func (m *manager) lockfileIn(tree *git.Tree, dir string) string {
	for _, name := range m.lockfiles {
		if exists(tree, dir, name) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// installs matches a command with which the manager installs a project's own dependencies.
func (m *manager) installs() *regexp.Regexp {
	return regexp.MustCompile(`^` + m.program + `( (ci|i|install))?( +--?[\w=-]+)*$`)
}
