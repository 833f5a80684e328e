package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

var (
	aliasPrefix = lazy.Compile(`^npm:@?[^@]+@`)
	simpleRange = lazy.Compile(`^(\^|~|>=|=|)\s*v?\d+\.\d+\.\d+\S*$`)
)

// Apply moves a package in every manifest, catalog, override and lockfile that has it. No script runs.
func (n *Node) Apply(ctx context.Context, tree *git.Tree, name, version string) (edits []git.Edit, err error) {
	for _, p := range projects(tree) {
		if p.owner != p || !packageName.MatchString(name) {
			continue
		}
		pl := newPlan(tree, p, kit{manager: chooseManager(tree, p, workflow.Read(tree))})
		if !slices.Contains(pl.needs, name) && len(deps.Locked(pl.lockfile(), pl.files[pl.lockfile()], name)) == 0 {
			continue
		}
		if pl.kit, err = n.equip(ctx, tree, p); err != nil {
			return nil, err
		}
		more, err := n.apply(ctx, pl, name, strings.TrimPrefix(version, "v"))
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
	}
	return edits, nil
}

// A move is what the manifests ask of one package at first, which is its exact version, and in the end.
type move struct {
	name, version string
	pinned, final map[string]string // the files that the manager gets
	specs         []string          // the final ranges
}

func (n *Node) apply(ctx context.Context, pl *plan, name, version string) (edits []git.Edit, err error) {
	m := move{name: name, version: version, pinned: maps.Clone(pl.files), final: maps.Clone(pl.files)}
	published := name
	exact := func(spec string) string {
		alias := aliasPrefix.FindString(spec)
		published = cmp.Or(strings.TrimSuffix(strings.TrimPrefix(alias, "npm:"), "@"), published)
		return alias + version
	}
	styled := func(spec string) string {
		m.specs = append(m.specs, sameStyle(spec, version))
		return sameStyle(spec, version)
	}
	for _, file := range pl.manifests() {
		text, _ := fs.ReadFile(pl.tree, file) // a local package may have none
		shown, edit := text, respec
		if path.Ext(file) == ".yaml" {
			shown, edit = []byte(pl.files[file]), respecWorkspace
		}
		m.pinned[file], m.final[file] = string(edit(shown, name, exact)), string(edit(shown, name, styled))
		if moved := edit(text, name, styled); !bytes.Equal(moved, text) {
			edits = append(edits, git.Edit{Path: file, Content: moved})
		}
	}
	if err := n.canMove(ctx, pl, published, version); err != nil {
		return nil, err
	}
	if pl.locked() {
		if !slices.Contains(pl.needs, name) {
			// For the first pass only, so that the manager takes this version where the ranges allow it.
			m.pinned[path.Join(pl.owner.dir, "package.json")] = withOverride(pl, name, version)
		}
		lock, err := n.relock(ctx, pl, m)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(deps.Locked(pl.lockfile(), lock, name), version) {
			return nil, &check.Fault{
				What: fmt.Sprintf("%s does not keep `%s` at %s.", pl.manager.name, name, version),
				Next: "Upgrade the packages that depend on it, or remove the override that holds it.",
			}
		}
		if lock != pl.files[pl.lockfile()] {
			edits = append(edits, git.Edit{Path: pl.lockfile(), Content: []byte(lock)})
		}
	}
	if len(edits) == 0 {
		return nil, &check.Fault{What: fmt.Sprintf("Moving `%s` to %s changes nothing.", name, version), Next: "Name another version."}
	}
	return edits, nil
}

// manifests lists the files that may name a package's version.
func (pl *plan) manifests() (files []string) {
	for _, dir := range pl.dirs {
		files = append(files, path.Join(dir, "package.json"))
	}
	if workspace := path.Join(pl.owner.dir, "pnpm-workspace.yaml"); pl.files[workspace] != "" {
		files = append(files, workspace)
	}
	return files
}

// canMove gives a Fault for a version that does not exist, or a lockfile that cannot be read.
func (n *Node) canMove(ctx context.Context, pl *plan, name, version string) error {
	if path.Base(pl.lockfile()) == binaryLockfile {
		return &check.Fault{What: fmt.Sprintf("autonom cannot read the binary `%s`.", pl.lockfile()), Next: "Run `bun install --save-text-lockfile`, and commit `bun.lock` in its place."}
	}
	found, err := n.published(ctx, []string{name})
	switch _, listed := found[name][version]; {
	case err != nil || listed:
		return err
	case len(found[name]) == 0:
		return &check.Fault{What: fmt.Sprintf("The registry did not list the versions of `%s`.", name), Next: "Check the registry in the host's npm settings."}
	}
	return &check.Fault{What: fmt.Sprintf("`%s` has no version `%s`.", name, version), Next: fmt.Sprintf("Name an exact version that `npm view %s versions` lists.", name)}
}

func withOverride(pl *plan, name, version string) string {
	field := "resolutions"
	if pl.manager.manager == npm || pl.manager.manager == bun {
		field = "overrides"
	}
	fields, overrides := maps.Clone(pl.owner.fields), map[string]any{}
	_ = json.Unmarshal(fields[field], &overrides) // there may be none
	overrides[name] = version
	fields[field], _ = json.Marshal(overrides) // both were decoded from JSON
	text, _ := json.MarshalIndent(fields, "", "  ")
	return string(text)
}

// sameStyle writes version the way that spec is written. Any range but a simple one becomes a caret.
func sameStyle(spec, version string) string {
	alias := aliasPrefix.FindString(spec)
	if m := simpleRange.FindStringSubmatch(spec[len(alias):]); m != nil {
		return alias + m[1] + version
	}
	return alias + "^" + version
}

// versionTables are the places where a manifest names versions. What it asks of its peers stays.
var versionTables = []string{
	"dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions", "pnpm.overrides", "catalog", "workspaces.catalog",
}

// movable reports whether a spec names a version in the registry, and does not refer to another entry.
func movable(spec string) bool {
	return aliasPrefix.MatchString(spec) || !strings.ContainsAny(spec, ":/$")
}

// respec changes what a manifest asks of a package in the registry, and not one byte else.
func respec(manifest []byte, name string, change func(spec string) string) []byte {
	start := max(bytes.IndexByte(manifest, '{'), 0)
	text := string(manifest[start:])
	for _, table := range versionTables {
		for _, place := range []string{table + "." + gjson.Escape(name), table + "." + gjson.Escape(name) + `.\.`} {
			if spec := gjson.Get(text, place); spec.Type == gjson.String && movable(spec.Str) {
				text, _ = sjson.SetRaw(text, place, `"`+change(spec.Str)+`"`) // the place has just been read
			}
		}
	}
	return slices.Concat(manifest[:start], []byte(text))
}

// respecWorkspace is respec for the catalogs and overrides of a pnpm-workspace.yaml.
func respecWorkspace(settings []byte, name string, change func(spec string) string) []byte {
	entry := regexp.MustCompile(`(?m)^( +["']?` + regexp.QuoteMeta(name) + `["']?: +["']?)((?:npm:@?[^@\s]+@)?[\^~>=]*\d[^\s"']*)`)
	return entry.ReplaceAllFunc(settings, func(line []byte) []byte {
		m := entry.FindSubmatch(line)
		return slices.Concat(m[1], []byte(change(string(m[2]))))
	})
}
