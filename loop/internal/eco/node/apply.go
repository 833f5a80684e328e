package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/workspace"
)

// relock writes the lockfile twice: with the exact version, and then with the manifests as they will be, which keeps it.
const relock = `get() { npm install --package-lock-only --ignore-scripts --git=false --loglevel=error $AUTONOM_FLAGS "$@"; }
lock() { get || get --legacy-peer-deps; }
lock && cp -R "$AUTONOM_FINAL/." "$AUTONOM_ROOT" && lock`

var (
	aliasPrefix = regexp.MustCompile(`^npm:@?[^@]+@`)
	simpleRange = regexp.MustCompile(`^(\^|~|>=|=|)\s*v?\d+\.\d+\.\d+\S*$`)
	// errStaged ends an installation that is not worth keeping.
	errStaged = errors.New("only staged")
)

// Apply moves a package in every manifest and lockfile of npm's that has it. No script runs.
func (n *Node) Apply(ctx context.Context, tree *git.Tree, name, version string) (edits []git.Edit, err error) {
	for _, p := range projects(tree) {
		if p.owner != p || !packageName.MatchString(name) {
			continue
		}
		pl := newPlan(tree, p, kit{manager: chooseManager(tree, p, workflow.Read(tree))})
		more, err := n.apply(ctx, pl, name, strings.TrimPrefix(version, "v"))
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
	}
	return edits, nil
}

func (n *Node) apply(ctx context.Context, pl *plan, name, version string) (edits []git.Edit, err error) {
	lock := pl.files[pl.lockfile()]
	if !slices.Contains(pl.needs, name) && len(lockedVersions(lock, name)) == 0 {
		return nil, nil
	}
	pinned, final, published := maps.Clone(pl.files), map[string]string{}, name
	for _, dir := range pl.dirs {
		file := path.Join(dir, "package.json")
		text, _ := fs.ReadFile(pl.tree, file) // a local package may have none
		pinned[file] = string(respec(text, name, func(spec string) string {
			alias := aliasPrefix.FindString(spec)
			published = cmp.Or(strings.TrimSuffix(strings.TrimPrefix(alias, "npm:"), "@"), published)
			return alias + version
		}))
		moved := respec(text, name, func(spec string) string { return sameStyle(spec, version) })
		if final[file] = string(moved); !bytes.Equal(moved, text) {
			edits = append(edits, git.Edit{Path: file, Content: moved})
		}
	}
	if err := n.canMove(ctx, pl, published, version); err != nil {
		return nil, err
	}
	if pl.locked() {
		if !slices.Contains(pl.needs, name) {
			// For the first pass only, so that npm takes this version where the ranges allow it.
			file := path.Join(pl.owner.dir, "package.json")
			pinned[file] = withOverride(pl.owner, name, version)
		}
		relocked, err := n.relock(ctx, pl, pinned, final)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(lockedVersions(relocked, name), version) {
			return nil, &check.Fault{What: fmt.Sprintf("npm does not keep `%s` at %s.", name, version), Next: "Upgrade the packages that depend on it, or remove the override that holds it."}
		}
		if relocked != lock {
			edits = append(edits, git.Edit{Path: pl.lockfile(), Content: []byte(relocked)})
		}
	}
	if len(edits) == 0 {
		return nil, &check.Fault{What: fmt.Sprintf("Moving `%s` to %s changes nothing.", name, version), Next: "Name another version."}
	}
	return edits, nil
}

// canMove gives a Fault for a version that does not exist, or a lockfile that npm cannot write.
func (n *Node) canMove(ctx context.Context, pl *plan, name, version string) error {
	if pl.locked() && pl.manager.manager != npm {
		return &check.Fault{What: fmt.Sprintf("autonom cannot write `%s`.", pl.lockfile()), Next: "Upgrade with your package manager, commit, and run `autonom verify`."}
	}
	if err := n.setUp(ctx); err != nil {
		return err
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

func (n *Node) relock(ctx context.Context, pl *plan, pinned, final map[string]string) (string, error) {
	old := pl.files[pl.lockfile()]
	var head struct {
		Name            string
		LockfileVersion int
	}
	_ = json.Unmarshal([]byte(old), &head) // npm says what is wrong with it
	flags := fmt.Sprintf("--lockfile-version=%d --omit-lockfile-registry-resolved=%t", max(head.LockfileVersion, 1), !tarballAddress.MatchString(old))
	c, err := n.download(ctx, relock, pl.owner.dir)
	if err != nil {
		return "", err
	}
	c.Env = append(c.Env, "AUTONOM_FLAGS="+flags, "AUTONOM_FINAL="+workspace.In+"/final")
	for file, text := range final {
		c.Offer(path.Join("final", file), text)
	}
	var lock []byte
	_, err = n.ws.Install(ctx, workspace.Recipe{Key: "npm-relock", Files: pinned, Fill: func(staged fs.FS) (err error) {
		if err = check.Must(ctx, n.ws, c, check.Fault{
			What: fmt.Sprintf("npm could not update `%s`.", pl.lockfile()), Next: "Upgrade by hand, commit, and run `autonom verify`.",
		}); err == nil {
			lock, err = fs.ReadFile(staged, pl.lockfile())
		}
		return cmp.Or(err, errStaged)
	}})
	if !errors.Is(err, errStaged) {
		return "", err
	}
	text := sameRegistry(old, string(lock))
	if pl.owner.fields["name"] == nil { // npm names such a project after its directory
		text = strings.Replace(text, ownName.FindString(text), ownName.FindString(old), 1)
	}
	return text, nil
}

var (
	ownName        = regexp.MustCompile(`^\s*\{\s*"name": "[^"]*"`)
	tarballAddress = regexp.MustCompile(`"resolved": ?"(https?://[^"]*?)/((@[^/"]+)/)?[^/"]+/-/[^"]+"`)
)

// sameRegistry gives the new addresses of a lockfile the registry that it had, in place of the host's mirror or the proxy.
func sameRegistry(old, lock string) string {
	known, registries := map[string]bool{}, map[string]string{} // by scope
	for _, m := range tarballAddress.FindAllStringSubmatch(old, -1) {
		known[m[0]], registries[m[3]], registries["*"] = true, m[1], m[1]
	}
	return tarballAddress.ReplaceAllStringFunc(lock, func(entry string) string {
		if known[entry] {
			return entry
		}
		m := tarballAddress.FindStringSubmatch(entry)
		return strings.Replace(entry, m[1], cmp.Or(registries[m[3]], registries[""], registries["*"]), 1)
	})
}

func lockedVersions(lock, name string) (versions []string) {
	type entries map[string]struct{ Version string }
	var all struct{ Packages, Dependencies entries }
	_ = json.Unmarshal([]byte(lock), &all) // then it has none
	for _, table := range []entries{all.Packages, all.Dependencies} {
		for place, p := range table {
			if strings.HasSuffix("/"+place, "/"+modules+name) || place == name && all.Packages == nil {
				versions = append(versions, p.Version)
			}
		}
	}
	return versions
}

func withOverride(p *project, name, version string) string {
	fields, overrides := maps.Clone(p.fields), map[string]any{}
	_ = json.Unmarshal(fields["overrides"], &overrides) // there may be none
	overrides[name] = version
	fields["overrides"], _ = json.Marshal(overrides) // both were decoded from JSON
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

// respec changes what a manifest asks of a package in the registry, and not one byte else. What it asks of its peers stays.
func respec(manifest []byte, name string, change func(spec string) string) []byte {
	start := max(bytes.IndexByte(manifest, '{'), 0)
	entry := regexp.MustCompile(`("` + regexp.QuoteMeta(name) + `"\s*:\s*")([^"]*)"`)
	d := json.NewDecoder(bytes.NewReader(manifest[start:]))
	_, _ = d.Token() // the brace
	var out []byte
	done := 0
	for d.More() {
		key, _ := d.Token()
		var value json.RawMessage
		if d.Decode(&value) != nil {
			break
		}
		from := start + int(d.InputOffset()) - len(value)
		m := entry.FindSubmatchIndex(value)
		if field, _ := key.(string); m == nil || field == "peerDependencies" || !slices.Contains(dependencyFields, field) {
			continue
		}
		if spec := string(value[m[4]:m[5]]); aliasPrefix.MatchString(spec) || !strings.ContainsAny(spec, ":/") {
			out, done = append(append(out, manifest[done:from+m[4]]...), change(spec)...), from+m[5]
		}
	}
	return append(out, manifest[done:]...)
}
