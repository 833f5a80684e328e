package golang

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// moveModule tidies only a module that was tidy, so that nothing but the bump changes.
// In any other, go list adds the checksums that the new version's imports need.
const moveModule = `export GOWORK=off GOPROXY="$GOPROXY${AUTONOM_GO_LOCAL:+|$AUTONOM_GO_LOCAL}"
go mod tidy -diff >/dev/null 2>&1 && tidy=yes
go get "$AUTONOM_GO_TARGET" || exit
{ [ -n "$tidy" ] && go mod tidy; } || go list -e -mod=mod -deps -test ./... >/dev/null || exit
[ ! -f vendor/modules.txt ] || go mod vendor`

var (
	versionQuery = lazy.Compile(`^\w[\w.+-]*$`)
	bareVersion  = lazy.Compile(`^\d+(\.|$)`)
)

// Apply runs go get in each module that requires name.
func (g *Go) Apply(ctx context.Context, tree *git.Tree, name, version string) ([]git.Edit, error) {
	if bareVersion.MatchString(version) {
		version = "v" + version
	}
	target := name + "@" + version
	var dirs []string
	for _, m := range modules(tree) {
		file := path.Join(m.dir, "go.mod")
		mod := readManifest(tree, file)
		if !slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == name }) {
			continue
		}
		if gomodule.CheckImportPath(name) != nil || !versionQuery.MatchString(version) || version == "none" {
			return nil, &check.Fault{What: fmt.Sprintf("`%s` is not a version of a Go module.", target), Next: "Give one such as `v1.2.3`."}
		}
		if slices.ContainsFunc(mod.Replace, func(r *modfile.Replace) bool { return r.Old.Path == name && r.Old.Version == "" }) {
			return nil, &check.Fault{What: fmt.Sprintf("`%s` replaces `%s`, so another version would change nothing.", file, name),
				Next: "Change that `replace` directive yourself, commit it and run `autonom verify`."}
		}
		dirs = append(dirs, m.dir)
	}
	if len(dirs) == 0 {
		return nil, nil
	}
	if _, err := g.ws.Worktree.Restore(ctx); err != nil {
		return nil, err
	}
	env := append(slices.Clip(g.fetchEnv), "AUTONOM_GO_TARGET="+target)
	for _, dir := range dirs {
		if err := check.Must(ctx, g.ws, workspace.Command{Stage: workspace.Fetch, Shell: moveModule, Dir: dir, Env: env}, check.Fault{
			What: fmt.Sprintf("`go get %s` failed for `%s`.", target, path.Join(dir, "go.mod")),
			Next: fmt.Sprintf("Check that this version exists: `go list -m -versions %s` lists them. A new major version has a path of its own.", name),
		}); err != nil {
			return nil, err
		}
	}
	if _, err := fs.Stat(tree, "go.work"); err == nil {
		if err := check.Must(ctx, g.ws, workspace.Command{Stage: workspace.Fetch, Shell: moveWorkspace}, check.Fault{
			What: fmt.Sprintf("`go.work` could not be brought in line with `%s`.", target), Next: "Commit the bump yourself and run `autonom verify`.",
		}); err != nil {
			return nil, err
		}
		dirs = append(dirs, ".")
	}
	return g.manifestEdits(ctx, tree, dirs)
}

// moveWorkspace raises go.work's go line to that of its modules.
const moveWorkspace = `go work use && { [ ! -f vendor/modules.txt ] || go work vendor; }`

// manifestEdits gives what has changed in the worktree among the files that the go command keeps in dirs.
func (g *Go) manifestEdits(ctx context.Context, tree *git.Tree, dirs []string) (edits []git.Edit, err error) {
	id, err := g.ws.Worktree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := g.ws.Repo.Diff(ctx, tree.ID, id)
	if err != nil {
		return nil, err
	}
	moved, err := g.ws.Repo.Tree(ctx, id) // no file of it is read, so it holds nothing to close
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		for _, file := range slices.Compact([]string{c.BasePath(), c.Path}) {
			if slices.ContainsFunc(dirs, func(dir string) bool {
				return strings.HasPrefix(file, path.Join(dir, "vendor")+"/") ||
					path.Dir(file) == dir && slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, path.Base(file))
			}) {
				edits = append(edits, git.Edit{Path: file, From: moved})
			}
		}
	}
	return edits, nil
}
