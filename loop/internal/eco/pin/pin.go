// Package pin chooses the version of a toolchain that a repository asks for: one that is installed, or else one that can be fetched.
//
// A repository gives only a range of versions. It never names a path on the host, or a source.
package pin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// A Tool is a program that comes in versions.
type Tool struct {
	Name    string // as people write it
	Program string
	// Homes are patterns of the directories where other versions of Program may be, or of those files. "~" is the user's home.
	Homes []string
	// OffPath is set if only those count, and not the one on PATH.
	OffPath bool
	// Beside are the programs that come with it.
	Beside []string
	// Fetch gives a command that installs a version of a range in an empty directory, with the programs in Bin. It may be nil.
	// The directory is then moved to $AUTONOM_FINAL.
	Fetch func(ctx context.Context, versions string) (workspace.Command, error)
	Bin   string
	// Ask is a command that prints the version of what was fetched, if --version does not.
	Ask string
	// Cheap is set if a version is worth fetching for a hint alone.
	Cheap bool
}

// A Need is what a repository asks of a Tool.
type Need struct {
	// Versions is a range in npm's notation, such as "22" or ">=3.9 <3.13". From names the file that asks for it.
	Versions, From string
	// Hints are the versions that are preferred within that range.
	Hints []string
}

// Chosen is one version of a Tool, ready to be used in the sandbox.
type Chosen struct {
	Name    string
	Version *semver.Version
	File    string
	// Path is the directory to put first on PATH. It is empty for the host's own choice.
	Path []string
}

func (c Chosen) String() string { return c.Name + " " + c.Version.String() }

// A Chooser serves one run.
type Chooser struct {
	ws       *workspace.Workspace
	versions map[string]*semver.Version // by file
	failed   map[string]error           // downloads, by key
	condaURL string
}

// New returns a Chooser.
func New(ws *workspace.Workspace) *Chooser {
	return &Chooser{ws: ws, versions: map[string]*semver.Version{}, failed: map[string]error{}}
}

// Choose gives a version that meets need. If none can be had, the error is a *check.Fault that names it.
func (c *Chooser) Choose(ctx context.Context, tool Tool, need Need) (Chosen, error) {
	allowed, err := semver.NewConstraint(cmp.Or(need.Versions, "*"))
	if err != nil {
		return Chosen{}, &check.Fault{What: fmt.Sprintf("`%s` asks for %s `%.60s`, which is no version.", need.From, tool.Name, need.Versions), Next: "Name a released version there."}
	}
	hints := hinted(need.Hints, allowed)
	if len(hints) > 0 {
		if found, ok := c.installed(ctx, tool, func(v *semver.Version) bool { return allowed.Check(v) && matchesAny(v, hints) }); ok {
			return found, nil
		}
	}
	if len(hints) > 0 && tool.Cheap {
		fetched, err := c.fetch(ctx, tool, hints[0])
		if err == nil && allowed.Check(fetched.Version) {
			return fetched, nil
		}
	}
	if found, ok := c.installed(ctx, tool, allowed.Check); ok {
		return found, nil
	}
	fetched, err := c.fetch(ctx, tool, cmp.Or(need.Versions, "*"))
	fault, failed := errors.AsType[*check.Fault](err)
	if !failed {
		return fetched, err
	}
	what := fmt.Sprintf("This repository needs %s, which is not installed and could not be fetched.", tool.Name)
	if need.Versions != "" {
		what = fmt.Sprintf("`%s` asks for %s %s, which is not installed and could not be fetched.", need.From, tool.Name, need.Versions)
	}
	return Chosen{}, &check.Fault{What: what, Next: strings.TrimSpace("Install it where autonom runs. " + fault.Next), Log: fault.Log}
}

var plainVersion = lazy.Compile(`^v?(\d+(?:\.\d+){0,2})(\.[x*])*$`)

// hinted lists the hints that are allowed, the newest first. One such as "latest" leaves the choice open.
func hinted(hints []string, allowed *semver.Constraints) (usable []string) {
	for _, hint := range hints {
		m := plainVersion.FindStringSubmatch(hint)
		if m == nil {
			continue
		}
		parts := strings.Split(m[1], ".")
		line := strings.Join(parts[:min(len(parts), 2)], ".")
		last, err := semver.NewVersion(line + strings.Repeat(".999", 3-min(len(parts), 2)))
		if err == nil && allowed.Check(last) {
			usable = append(usable, line)
		}
	}
	slices.SortFunc(usable, func(a, b string) int { return semver.MustParse(b).Compare(semver.MustParse(a)) })
	return usable
}

func matchesAny(v *semver.Version, lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(v.String(), line+".") })
}

const versionFile = "version"

// fetch installs a version for all repositories, or finds it installed. Nothing of a repository takes part.
func (c *Chooser) fetch(ctx context.Context, tool Tool, versions string) (Chosen, error) {
	if tool.Fetch == nil {
		return Chosen{}, &check.Fault{}
	}
	key := "toolchain-" + workspace.Key(tool.Program, versions)
	if err := c.failed[key]; err != nil {
		return Chosen{}, err
	}
	in, err := c.ws.Install(ctx, workspace.Recipe{Key: key, Shared: true, Fill: func(fs.FS) error {
		command, err := tool.Fetch(ctx, versions)
		if err != nil {
			return err
		}
		command.Stage = workspace.Install
		command.Env = append(command.Env, "AUTONOM_FINAL="+filepath.Join(c.ws.Shared, key))
		command.Shell += fmt.Sprintf(` && PATH="$PWD/%s:$PATH" %s >%s`, tool.Bin, cmp.Or(tool.Ask, tool.Program+" --version"), versionFile)
		return check.Must(ctx, c.ws, command, check.Fault{})
	}})
	if err != nil {
		c.failed[key] = err
		return Chosen{}, err
	}
	said, _ := fs.ReadFile(in.FS(), versionFile) // then it has no version
	version := parseVersion(string(said))
	if version == nil {
		return Chosen{}, &check.Fault{Log: string(said)}
	}
	bin := c.ws.Show(in.Sub(tool.Bin))
	return Chosen{Name: tool.Name, Version: version, File: bin + "/" + tool.Program, Path: []string{bin}}, nil
}
