package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	gomodule "golang.org/x/mod/module"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// askRegistry runs outside any module, where no replace directive or vendor directory has a say.
// The go command reads retractions and deprecations from the latest version's go.mod.
const askRegistry = `cd "$(mktemp -d)" || exit
[ -z "$AUTONOM_GO_WANTED" ] || go mod download $AUTONOM_GO_WANTED >&2
[ -z "$AUTONOM_GO_ASKED" ] || go list -m -e -json -u -retracted -versions $AUTONOM_GO_ASKED`

const registryTime = 3 * time.Minute

// A release is a module's version as "go list -m" prints it.
type release struct {
	Path, Version string
	Versions      []string
	Time          time.Time // of its commit, so it was published no earlier
	Retracted     []string
	Deprecated    string
	Error         *struct{ Err string }
}

// describe adds what the module cache and the registry say of each member.
func (g *Go) describe(ctx context.Context, in check.Inspection, all []check.Inspected) error {
	var wanted, asked []string
	versions := make([][2]gomodule.Version, len(all))
	for i, one := range all {
		was := one.Dependency
		if old, ok := deps.Predecessor(deps.Change{Dependency: evidence.Dependency{Name: one.Name}, File: one.File}, in.Changes); ok && one.To != "" {
			was = old.Dependency
		}
		versions[i] = [2]gomodule.Version{inEffect(in.Base, one.File, was.Name, was.From), inEffect(in.Head, one.File, one.Name, one.To)}
		for side, v := range versions[i] {
			if gomodule.Check(v.Path, v.Version) != nil {
				continue
			}
			if g.cached(v) == nil && one.To != "" {
				wanted = append(wanted, v.String())
			}
			if side == 1 {
				asked = append(asked, v.String())
			}
		}
	}
	var stdout bytes.Buffer
	if _, err := g.ws.Exec(ctx, workspace.Command{
		Stage: workspace.Fetch, Shell: askRegistry, Timeout: registryTime, Stdout: &stdout,
		Env: []string{"GOWORK=off", "AUTONOM_GO_WANTED=" + strings.Join(wanted, " "), "AUTONOM_GO_ASKED=" + strings.Join(asked, " ")},
	}); err != nil {
		return fmt.Errorf("asking the Go module proxy: %w", err)
	}
	known := map[gomodule.Version]release{}
	for dec := json.NewDecoder(&stdout); ; {
		var r release
		if dec.Decode(&r) != nil {
			break
		}
		known[gomodule.Version{Path: r.Path, Version: r.Version}] = r
	}
	for i := range all {
		one, r := &all[i], known[versions[i][1]]
		one.Old, one.New = g.filesOf(in.Base, one.File, versions[i][0]), g.filesOf(in.Head, one.File, versions[i][1])
		one.Published, one.Source = r.Versions, cmp.Or(sourceOf(versions[i][1].Path), g.origin(versions[i][1]))
		one.Released = r.Time
		// The go command reports nothing, and no error, if the proxy has no list.
		answered := r.Error == nil && len(r.Versions) > 0
		one.Retracted, one.Deprecated = observed(answered, strings.Join(r.Retracted, "; ")), observed(answered, r.Deprecated)
		one.WasDeprecated = r.Deprecated != "" && versions[i][0].Path == versions[i][1].Path // it holds for a whole module
		one.Runtime = runtimeShift(in, one)
		if bump.Raised("1.20", one.Runtime.New) { // an older go line is only advice
			one.Promised = goLine(in.Base, one.File)
		}
	}
	return nil
}

func observed(answered bool, complaint string) evidence.Observation {
	if complaint != "" {
		return evidence.Observation{Status: evidence.Failed, Detail: complaint}
	} else if answered {
		return evidence.Observation{Status: evidence.Passed}
	}
	return evidence.Observation{}
}

// inEffect gives the module that stands for a requirement, after replace directives. A directory has no version.
func inEffect(tree *git.Tree, file, name, version string) gomodule.Version {
	name, _, _ = strings.Cut(name, "@")
	if replacement, v, ok := strings.Cut(version, " "); ok {
		return gomodule.Version{Path: replacement, Version: v}
	} else if strings.HasPrefix(version, ".") {
		dir := path.Join(path.Dir(file), version)
		if _, err := fs.Stat(tree, dir); err == nil {
			return gomodule.Version{Path: "./" + dir}
		}
	}
	return gomodule.Version{Path: name, Version: version}
}

// cached gives a version's files in the module cache, or nil.
func (g *Go) cached(v gomodule.Version) fs.FS {
	name, err := gomodule.EscapePath(v.Path)
	version, versionErr := gomodule.EscapeVersion(v.Version)
	if err != nil || versionErr != nil {
		return nil
	}
	files := g.ws.Downloaded("go/" + name + "@" + version)
	if _, err := fs.Stat(files, "."); err != nil {
		return nil
	}
	return files
}

// origin gives the repository from which the proxy took a version, if it says.
func (g *Go) origin(v gomodule.Version) string {
	name, _ := gomodule.EscapePath(v.Path) // a bad path or version names no file
	version, _ := gomodule.EscapeVersion(v.Version)
	text, _ := fs.ReadFile(g.ws.Downloaded("go/cache/download"), name+"/@v/"+version+".info")
	var info struct{ Origin struct{ URL string } }
	_ = json.Unmarshal(text, &info)
	return info.Origin.URL
}

// filesOf gives a version's files from the module cache or else from tree, or nil.
func (g *Go) filesOf(tree *git.Tree, file string, v gomodule.Version) fs.FS {
	if files := g.cached(v); files != nil {
		return files
	}
	dir, local := strings.CutPrefix(v.Path, "./")
	if !local {
		dir = path.Join(path.Dir(file), "vendor", v.Path)
	}
	if _, err := fs.Stat(tree, dir); err != nil || !local && v.Version == "" {
		return nil
	}
	files, _ := fs.Sub(tree, dir) // Stat has accepted the name
	return files
}

// runtimeShift counts a dependency's go line as raised only if it asks for more than the repository did.
func runtimeShift(in check.Inspection, one *check.Inspected) evidence.Shift {
	if one.New == nil {
		return evidence.Shift{}
	}
	shift := evidence.Shift{Known: true, Old: goLine(one.Old, "go.mod"), New: goLine(one.New, "go.mod")}
	before, after := goLine(in.Base, one.File), goLine(in.Head, one.File)
	shift.Changed = bump.Raised(before, shift.New) && (bump.Raised(shift.Old, shift.New) || shift.New == after)
	return shift
}

func goLine(files fs.FS, name string) string {
	if files != nil {
		if f := readManifest(files, name); f.Go != nil {
			return f.Go.Version
		}
	}
	return ""
}

var (
	forge   = lazy.Compile(`^(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/[^/]+/[^/]+`)
	gopkgIn = lazy.Compile(`^gopkg\.in/(?:([^/.]+)/)?([^/.]+)\.v\d+`)
)

// sourceOf gives the address of a module's repository where its path tells it.
func sourceOf(name string) string {
	parts := strings.Split(name, "/")
	if repo := forge.FindString(name); repo != "" {
		return "https://" + repo
	} else if m := gopkgIn.FindStringSubmatch(name); m != nil {
		return "https://github.com/" + cmp.Or(m[1], "go-"+m[2]) + "/" + m[2]
	} else if len(parts) > 2 && slices.Equal(parts[:2], []string{"golang.org", "x"}) {
		return "https://github.com/golang/" + parts[2]
	}
	return ""
}
