package node

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/toolchain"
	"autonom/loop/internal/workspace"
)

// The first releases of Node.js that run our scripts, that run npm 10, and that come with npm 11.
const oldestWatched, oldestUsual, firstWithNpm11 = 16, 18, 24

var (
	nodeHomes = append(pin.Managed("nodejs", "node"), "~/.nvm/versions/node/*/bin", "~/.nodenv/versions/*/bin",
		"~/.local/share/fnm/node-versions/*/installation/bin", "~/.volta/tools/image/node/*/bin", "/opt/hostedtoolcache/node/*/*/bin")
	nodePackage   = "node-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	longTermNames = map[string]string{
		"lts/erbium": "12", "lts/fermium": "14", "lts/gallium": "16", "lts/hydrogen": "18", "lts/iron": "20", "lts/jod": "22", "lts/krypton": "24",
	}
)

// crashesOnNode20 holds the releases of pnpm that cannot download on Node.js 20 or later.
var crashesOnNode20, _ = semver.NewConstraint("<7.32.1 || >=8 <8.3.1")

// A kit is the programs that one project runs on.
type kit struct {
	node    pin.Chosen
	manager choice
	path    []string
	names   []string // for the card
	env     []string
	// installerPath is set where the chosen manager cannot install the lockfile, and a later release does.
	installerPath []string
	// newerNpm is set if nothing pins npm, and the host's is newer than the npm 10 that comes with the chosen Node.js.
	newerNpm bool
	// before, if set, is the time after which npm takes no version. It stands in for a missing lockfile.
	before string
}

// equip chooses Node.js and the package manager, and any other manager that the tests call.
func (n *Node) equip(ctx context.Context, tree *git.Tree, p *project) (k kit, err error) {
	if err := n.setUp(ctx); err != nil {
		return k, err
	}
	ci := workflow.Read(tree)
	k.manager = chooseManager(tree, p, ci)
	tool := pin.Tool{Name: "Node.js", Program: "node", Homes: nodeHomes, Fetch: n.fetchNode, Bin: modules + nodePackage + "/bin", Cheap: true}
	if k.node, err = n.pins.Choose(ctx, tool, nodeNeed(tree, p, k.manager, ci)); err != nil {
		return k, err
	}
	if release := lastNpmFor(k.node.Version.Major()); k.manager.manager == npm && release != "" {
		k.manager.need.Hints = []string{release}
	}
	chosen, err := n.pins.Choose(ctx, n.managerTool(k.manager.manager, k.node), k.manager.need)
	if err != nil {
		return k, err
	}
	k.path, k.names = slices.Concat(chosen.Path, k.node.Path), []string{k.node.String(), chosen.String() + k.manager.note}
	unpinnedNpm := k.manager.manager == npm && k.manager.need.Versions == ""
	k.newerNpm = unpinnedNpm && chosen.Version.Major() > 10 && k.node.Version.Major() < firstWithNpm11
	if k.manager.manager == npm && k.manager.lockfile == "" && !n.ws.Day.IsZero() {
		k.before = n.ws.Day.Format(time.RFC3339)
	}
	if path.Base(k.manager.lockfile) == binaryLockfile && chosen.Version.LessThan(firstWithText) {
		need := pin.Need{Versions: ">=" + firstWithText.String(), From: k.manager.lockfile}
		installer, err := n.pins.Choose(ctx, n.managerTool(bun, k.node), need)
		if err != nil {
			return k, err
		}
		k.installerPath, k.names = []string{path.Dir(installer.File)}, append(k.names, installer.String()+" to install `"+binaryLockfile+"`")
	}
	k.env = slices.Concat(k.manager.env, unsetTokens(tree, p.dir))

	called := toolchain.Programs(strings.Join(p.expand([]string{"npm test"}, map[string]bool{}), "\n"))
	for _, m := range managers[1:] {
		if m.program == k.manager.program || !slices.Contains(called, m.program) || p.declares(m.program) {
			continue
		}
		other := choice{manager: m}
		other.fitTo("", false)
		if chosen, err = n.pins.Choose(ctx, n.managerTool(m, k.node), other.need); err != nil {
			return k, err
		}
		k.path, k.names = append(k.path, chosen.Path...), append(k.names, chosen.String())
	}
	return k, nil
}

// lastNpmFor gives the release of npm for a Node.js that today's does not support, or "".
func lastNpmFor(node uint64) string {
	switch {
	case node < oldestUsual:
		return "8"
	case node < 20:
		return "10"
	}
	return ""
}

func (k kit) enter(c *workspace.Command) {
	c.Path = slices.Concat(k.path, c.Path)
	c.Default(k.env...)
}

func nodeNeed(tree *git.Tree, p *project, m choice, ci workflow.Hints) pin.Need {
	need := pin.Read(tree, p.dir, []string{".nvmrc", ".node-version"}, "nodejs", "node")
	need.Versions = cmp.Or(longTermNames[strings.ToLower(need.Versions)], need.Versions)
	need = need.Numbered()
	if need.Versions != "" {
		return need
	}
	need = pin.Need{Versions: cmp.Or(p.table("volta")["node"], p.table("engines")["node"]), From: path.Join(p.dir, "package.json")}
	if _, err := semver.NewConstraint(need.Versions); err != nil {
		need.Versions = "" // npm passes over it too
	}
	for _, hint := range ci.Versions["node"] {
		v, err := semver.NewVersion(strings.TrimRight(hint, ".x"))
		if err == nil && v.Major() >= oldestUsual {
			need.Hints = append(need.Hints, fmt.Sprint(v.Major()))
		}
	}
	// From release 11 on, pnpm does not start on an older Node.js.
	v, err := semver.NewVersion(m.need.Versions)
	if m.manager == pnpm && err == nil && v.Major() == 11 {
		need.Versions = ">=22.13"
	}
	if m.manager == pnpm && err == nil && crashesOnNode20.Check(v) {
		need.Versions, need.Hints = fmt.Sprint(oldestUsual), nil
	}
	return need
}

// fetchNode takes the first long-term release in an open range, which is nearer to what its author used than the latest.
func (n *Node) fetchNode(ctx context.Context, versions string) (workspace.Command, error) {
	allowed, err := semver.NewConstraint(versions)
	for major := uint64(oldestUsual); err == nil && major < 100; major += 2 {
		if allowed.Check(semver.New(major, 999, 0, "", "")) {
			versions = fmt.Sprint(major)
			break
		}
	}
	return n.fetchPackage(ctx, nodePackage, versions)
}

func (n *Node) managerTool(m *manager, node pin.Chosen) pin.Tool {
	fetch := func(ctx context.Context, versions string) (workspace.Command, error) {
		name := m.program
		if m == berry {
			name = "@yarnpkg/cli-dist"
		}
		d, err := n.fetchPackage(ctx, name, versions)
		// The host's npm may not start on the chosen Node.js, which only the manager itself needs.
		for _, dir := range slices.Backward(node.Path) {
			d.Shell += " && PATH=" + check.Quote(dir) + ":$PATH"
		}
		return d, err
	}
	return pin.Tool{Name: m.name, Program: m.program, Homes: pin.Managed(m.program), Fetch: fetch, Bin: modules + ".bin", Cheap: true}
}

// fetchPackage has the host's npm install a program from the host's registry.
func (n *Node) fetchPackage(ctx context.Context, name, versions string) (workspace.Command, error) {
	return n.download(ctx, "npm install --prefix . --no-save --no-package-lock --loglevel=error -- "+check.Quote(name+"@"+versions), ".")
}
