package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// errStaged ends an installation that is not worth keeping.
var errStaged = errors.New("only staged")

// relock writes the lockfile twice: with the exact version, and then with the manifests as they will be, which keeps it.
func (n *Node) relock(ctx context.Context, pl *plan, m move) (string, error) {
	old := pl.files[pl.lockfile()]
	lock, err := n.lock(ctx, *pl, m.pinned)
	if err != nil {
		return "", err
	}
	if pl.manager.program == "yarn" {
		lock = withRanges(lock, m, pl.manager.manager == berry)
	}
	m.final[pl.lockfile()] = lock
	if lock, err = n.lock(ctx, *pl, m.final); err != nil {
		return "", err
	}
	if pl.owner.fields["name"] == nil { // npm names such a project after its directory
		lock = strings.Replace(lock, ownName.FindString(lock), ownName.FindString(old), 1)
	}
	return lock, nil
}

// lock has the manager bring the lockfile among files up to date.
func (n *Node) lock(ctx context.Context, pl plan, files map[string]string) (string, error) {
	old := pl.files[pl.lockfile()]
	command := pl.manager.loose + " " + pl.manager.noScripts
	switch pl.manager.manager {
	case npm:
		command += fmt.Sprintf(" --package-lock-only --git=false --lockfile-version=%d --omit-lockfile-registry-resolved=%t",
			max(gjson.Get(old, "lockfileVersion").Int(), 1), !tarballAddress.MatchString(old))
	case pnpm, bun:
		command += " --lockfile-only"
	}
	fault := check.Fault{
		What: fmt.Sprintf("%s could not update `%s`.", pl.manager.name, pl.lockfile()), Next: "Upgrade by hand, commit, and run `autonom verify`.",
	}
	pl.files = files
	var lock []byte
	_, err := n.ws.Install(ctx, workspace.Recipe{Key: "npm-relock", Files: files, Fill: func(staged fs.FS) error {
		err := n.runManager(ctx, &pl, command, 0, fault)
		if err == nil {
			lock, err = fs.ReadFile(staged, pl.lockfile())
		}
		return cmp.Or(err, errStaged)
	}})
	if !errors.Is(err, errStaged) {
		return "", err
	}
	namesEach := pl.manager.manager == npm || pl.manager.manager == yarn
	return sameRegistry(old, string(lock), namesEach), nil
}

// withRanges gives Yarn an entry for each final range, since it would resolve an unknown one to the latest version.
func withRanges(lock string, m move, isBerry bool) string {
	descriptor := func(spec string) string {
		if isBerry && !strings.HasPrefix(spec, "npm:") {
			spec = "npm:" + spec
		}
		return m.name + "@" + spec
	}
	entry := func(spec string) []string {
		return regexp.MustCompile(`(?m)^(?:.*, )?"?` + regexp.QuoteMeta(descriptor(spec)) + `"?(?:, .*)?:\r?\n((?:  .*\n)+)`).FindStringSubmatch(lock)
	}
	for _, spec := range slices.Compact(slices.Sorted(slices.Values(m.specs))) {
		if exact := entry(aliasPrefix.FindString(spec) + m.version); exact != nil && entry(spec) == nil {
			lock += fmt.Sprintf("\n%q:\n%s", descriptor(spec), exact[1])
		}
	}
	return lock
}

var (
	ownName = lazy.Compile(`^\s*\{\s*"name": "[^"]*"`)
	// tarballAddress has the registry, the path in it, and the scope.
	tarballAddress = lazy.Compile(`(https?://[^"'\s,}]*?)(/(?:(@[^/"\s]+)/)?[^/"\s]+/-/[^"'\s,}#]+)`)
	noTarball      = lazy.Compile(`, tarball: ('')?\}`)
)

// sameRegistry gives the addresses of a lockfile the registry that it had, in place of the host's mirror or the proxy.
// Unless the lockfile names each package's address, one of the default registry has none.
func sameRegistry(old, lock string, namesEach bool) string {
	known, registries := map[string]string{}, map[string]string{} // by path, and by scope
	for _, m := range tarballAddress.FindAllStringSubmatch(old, -1) {
		known[m[2]], registries[m[3]] = m[1], m[1]
		if namesEach {
			registries["*"] = m[1]
		}
	}
	lock = tarballAddress.ReplaceAllStringFunc(lock, func(address string) string {
		m := tarballAddress.FindStringSubmatch(address)
		if registry := cmp.Or(known[m[2]], registries[m[3]], registries[""], registries["*"]); registry != "" {
			return registry + m[2]
		}
		return ""
	})
	return noTarball.ReplaceAllString(lock, "}")
}
