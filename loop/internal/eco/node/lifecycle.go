package node

import (
	"fmt"
	"path"
	"slices"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// idleScript matches an install script that only sets up a developer's checkout.
var idleScript = lazy.Compile(`^(npx )?(husky|simple-git-hooks|lefthook|only-allow)\b[^&;]*$`)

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
