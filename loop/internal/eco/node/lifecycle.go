package node

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/workspace"
)

var (
	// idleScript matches an install script that only sets up a developer's checkout.
	idleScript = lazy.Compile(`^(npx )?(husky|simple-git-hooks|lefthook|only-allow)\b[^&;]*$`)
	runsBuild  = lazy.Compile(`^(npm|pnpm|yarn|bun)( run)? build$`)
)

// ownScripts lists what an install would run of the repository's own scripts and, if the project is tested, its build.
func (pl *plan) ownScripts(tested bool) (scripts []check.Script) {
	add := func(p *project, name string) {
		run := pl.manager.program + " run "
		if pl.manager.manager == npm && name != "build" {
			run += "--ignore-scripts " // or "install" would set off its neighbours again
		}
		scripts = append(scripts, check.Script{
			Name:    fmt.Sprintf("The `%s` script of `%s`", name, path.Join(p.dir, "package.json")),
			Command: workspace.Command{Shell: headers + run + name, Dir: p.dir, Env: offline},
		})
	}
	for _, p := range append(slices.Clone(pl.owner.members), pl.owner) {
		for _, name := range []string{"preinstall", "install", "postinstall", "prepare"} {
			script := p.scripts[name]
			if script != "" && !idleScript.MatchString(script) && (name != "prepare" || pl.manager.manager != berry) {
				add(p, name)
			}
		}
	}
	if tested && pl.needsBuild() {
		add(pl.owner, "build")
	}
	return scripts
}

// needsBuild reports whether the tests count on a build that no script of theirs makes:
// the repository's CI builds before it tests, or a workspace's packages start from files that are not committed.
func (pl *plan) needsBuild() bool {
	root, called := pl.owner, map[string]bool{}
	root.expand([]string{"npm test", "npm run prepare", "npm run postinstall"}, called)
	if root.scripts["build"] == "" || called["build"] {
		return false
	}
	built := false
	for _, c := range workflow.Read(pl.tree).Commands {
		built = built || c.Dir == root.dir && runsBuild.MatchString(c.Text)
		if c.Tests && c.Dir == root.dir {
			return built
		}
	}
	return slices.ContainsFunc(root.members, func(m *project) bool {
		isUsed := slices.ContainsFunc(root.members, func(other *project) bool { return other.spec(m.text("name")) != "" })
		return isUsed && m.startsFromBuild(pl)
	})
}

var entryFile = lazy.Compile(`"([^"*]+\.[cm]?js)"`)

func (p *project) startsFromBuild(pl *plan) bool {
	entries := strings.Join([]string{string(p.fields["main"]), string(p.fields["exports"])}, " ")
	return slices.ContainsFunc(entryFile.FindAllStringSubmatch(entries, -1), func(m []string) bool { return !exists(pl.tree, p.dir, m[1]) })
}
