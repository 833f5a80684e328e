package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"autonom/loop/internal/flock"
)

// verbatim outranks every .gitattributes file: no conversion, filter or diff driver applies.
const verbatim = "* -text !eol -ident !filter !working-tree-encoding !diff\n"

// Each commit that enters a mirror is kept alive by a ref under one of these.
const (
	importedRefs = "refs/autonom/imported/"
	keptRefs     = "refs/autonom/kept/"
)

// A Mirror is a bare repository that the host owns. Goroutines and processes may share one:
// its directory is locked while it is made, imported or fetched into, or swept.
type Mirror struct {
	repo   repo
	listed atomic.Pointer[listing] // the latest
	peeled sync.Map                // see peel
}

// peel is repo.resolve, which it calls only once for a hash, since what a hash names never changes.
func (m *Mirror) peel(ctx context.Context, rev, kind string) (string, error) {
	key := [2]string{rev, kind}
	if known, ok := m.peeled.Load(key); ok {
		return known.(string), nil
	}
	id, err := m.repo.resolve(ctx, rev, kind)
	if err == nil && isHash(rev) {
		m.peeled.Store(key, id)
	}
	return id, err
}

// OpenMirror opens the mirror in dir, and creates it if need be.
func OpenMirror(ctx context.Context, dir string) (*Mirror, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// The sandbox reads the objects as another user, so the umask must not count.
	m := &Mirror{repo: repo{gitDir: dir}.with(setting{"core.sharedRepository", "0644"})}
	if err := m.create(ctx); err != nil {
		return nil, fmt.Errorf("opening the mirror in %s: %w", dir, err)
	}
	return m, nil
}

func (m *Mirror) create(ctx context.Context) error {
	// The attributes are written last, so they mark a finished mirror.
	attributes := m.path("info/attributes")
	finished := func() bool {
		text, _ := os.ReadFile(attributes)
		return string(text) == verbatim
	}
	if finished() {
		return nil
	}
	if err := os.MkdirAll(m.path("info"), 0o755); err != nil {
		return err
	}
	lock, err := flock.Own(ctx, m.repo.gitDir)
	if err != nil {
		return err
	}
	defer lock.Release()
	if finished() {
		return nil
	}
	if _, err := m.repo.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		return err
	}
	for _, dir := range []string{".", "objects", "objects/pack", "objects/info"} {
		if err := os.Chmod(m.path(dir), 0o755); err != nil {
			return err
		}
	}
	return replaceFile(attributes, verbatim)
}

// ObjectsDir is the directory that a sandbox mounts read-only at Worktree.ObjectsPath.
func (m *Mirror) ObjectsDir() string { return m.path("objects") }

func (m *Mirror) path(name string) string { return filepath.Join(m.repo.gitDir, name) }

func (m *Mirror) keep(ctx context.Context, namespace, commit string) error {
	_, err := m.repo.run(ctx, "update-ref", namespace+commit, commit)
	return err
}

// MergeBase gives the best common ancestor of two commits.
func (m *Mirror) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := m.repo.run(ctx, "merge-base", "--end-of-options", a, b)
	if exited(err, 1) {
		return "", fmt.Errorf("%s and %s share no history: if the clone is shallow, run git fetch --unshallow", a, b)
	}
	return base, err
}

// Message gives a commit's whole message, without the newlines that end it.
func (m *Mirror) Message(ctx context.Context, commit string) (string, error) {
	out, err := m.repo.run(ctx, "log", "-1", "--format=%B", "--end-of-options", commit+"^{commit}", "--")
	return strings.TrimRight(out, "\n"), err
}

// Time gives the time at which a commit was committed.
func (m *Mirror) Time(ctx context.Context, commit string) (time.Time, error) {
	out, err := m.repo.run(ctx, "log", "-1", "--format=%cI", "--end-of-options", commit+"^{commit}", "--")
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, strings.TrimSpace(out))
}

// An Author is the author and the committer of a commit.
type Author struct{ Name, Email string }

// Commit makes a commit, which a ref of the mirror keeps alive.
func (m *Mirror) Commit(ctx context.Context, tree string, parents []string, message string, by Author) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", ""), "\uFFFD")
	commit, err := m.repo.withEnv(
		"GIT_AUTHOR_NAME="+by.Name, "GIT_AUTHOR_EMAIL="+by.Email,
		"GIT_COMMITTER_NAME="+by.Name, "GIT_COMMITTER_EMAIL="+by.Email,
	).feed(ctx, strings.TrimRight(message, "\n")+"\n", append(args, "--end-of-options", tree)...)
	if err != nil {
		return "", fmt.Errorf("committing tree %s: %w", tree, err)
	}
	return commit, m.keep(ctx, keptRefs, commit)
}

// replaceFile writes a file in one step. The caller holds the mirror's lock.
func replaceFile(name, text string) error {
	if err := os.WriteFile(name+".new", []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
