package rust

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/bump"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

var (
	crateName    = lazy.Compile(`^\w[\w-]*$`)
	crateVersion = lazy.Compile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
)

// Apply moves a crate in each manifest that asks for it, and has Cargo move it in each lockfile.
func (r *Rust) Apply(ctx context.Context, tree *git.Tree, name, version string) (edits []git.Edit, err error) {
	if !crateName.MatchString(name) || !crateVersion.MatchString(version) {
		return nil, nil
	}
	files := skeleton(tree)
	for _, file := range tree.Named("Cargo.toml") {
		if moved := require(files[file], name, version); moved != files[file] && !asideDir.MatchString(path.Dir(file)) {
			files[file], edits = moved, append(edits, git.Edit{Path: file, Content: []byte(moved)})
		}
	}
	_, roots := manifests(tree)
	for _, root := range roots {
		lock := path.Join(root.dir, lockfile)
		old := readLock(files[lock])
		// Of several versions, the workspace's own is meant.
		versions := slices.Concat(old.versions[name], old.own[name])
		if len(versions) == 0 {
			continue
		}
		text, err := r.update(ctx, tree, root, files, name+"@"+versions[len(versions)-1], version)
		if err != nil {
			return nil, err
		}
		edits = append(edits, git.Edit{Path: lock, Content: text})
	}
	return edits, nil
}

// require rewrites the version in each usual way to ask for a crate, and keeps its operator.
func require(manifest, name, version string) string {
	const number = `"[\^~=]?)\d[\w.+-]*"`
	inList := regexp.MustCompile(`^(\s*` + name + `(?:\.version\s*=\s*|\s*=\s*(?:\{.*?\bversion\s*=\s*)?)` + number)
	inOwnTable := regexp.MustCompile(`^(\s*version\s*=\s*` + number)
	var table, moved string
	for line := range strings.Lines(manifest) {
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "["):
			table, _, _ = strings.Cut(line, "]")
		case strings.HasSuffix(table, "dependencies"):
			line = inList.ReplaceAllString(line, "${1}"+version+`"`)
		case strings.HasSuffix(table, "dependencies."+name):
			line = inOwnTable.ReplaceAllString(line, "${1}"+version+`"`)
		}
		moved += line
	}
	return moved
}

// update gives a workspace's lockfile with one crate moved. Cargo sees no code, as in fetch.
func (r *Rust) update(ctx context.Context, tree *git.Tree, root manifest, files map[string]string, crate, version string) (lock []byte, err error) {
	p := project{dir: root.dir}
	if p.rust, err = r.toolchain(ctx, tree, root); err != nil {
		return nil, err
	}
	if err := r.serve(ctx, p); err != nil {
		return nil, err
	}
	command := "cargo update -p " + check.Quote(crate) + " --precise " + version
	in, err := r.ws.Install(ctx, workspace.Recipe{Key: "cargo-" + workspace.Key(tree.ID, root.dir, command), Files: files, Fill: func(fs.FS) error {
		return check.Must(ctx, r.ws, p.download(command), check.Fault{
			What: fmt.Sprintf("Cargo could not move %s to %s.", bump.Code(crate), bump.Code(version)),
			Next: "Check that the version is published, and that every crate which needs it allows it.",
		})
	}})
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(in.FS(), path.Join(root.dir, lockfile))
}
