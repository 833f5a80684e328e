package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autonom/evidence"
)

// The reasons why a directory cannot serve as a Checkout.
var (
	ErrNotRepository = errors.New("not a git repository")
	ErrNoCommits     = errors.New("no commits")
)

// A Checkout is the user's own repository. Only AddBranch writes to it.
type Checkout struct {
	// Dir is the top level of the files, or the git directory of a bare repository.
	Dir string

	repo      repo
	commonDir string // the git directory that linked worktrees share
}

// OpenCheckout opens the repository that holds dir, whoever owns it.
func OpenCheckout(ctx context.Context, dir string) (*Checkout, error) {
	c, err := discover(dir)
	if err != nil {
		return nil, err
	}
	out, err := repo{gitDir: c.repo.gitDir}.run(ctx, "rev-parse",
		"--is-bare-repository", "--show-object-format", "--path-format=absolute", "--git-common-dir")
	if exited(err, 128) {
		return nil, fmt.Errorf("%s is %w that can be read: %w", c.Dir, ErrNotRepository, err)
	} else if err != nil {
		return nil, err
	}
	bare, out, _ := strings.Cut(out, "\n")
	format, common, _ := strings.Cut(out, "\n")
	if format != "sha1" {
		return nil, fmt.Errorf("%s names its objects by %s: use a repository in the sha1 format", c.Dir, format)
	}
	if bare == "true" {
		c.repo.workTree = ""
	}
	c.commonDir = common
	if _, err := c.repo.resolve(ctx, "HEAD", "commit"); errors.Is(err, ErrNoRef) {
		return nil, fmt.Errorf("%s has %w on its current branch: commit something first", c.Dir, ErrNoCommits)
	} else if err != nil {
		return nil, err
	}
	return c, nil
}

// discover looks for a git directory in start and the directories above it.
func discover(start string) (*Checkout, error) {
	dir, err := filepath.Abs(start)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w: %w", start, ErrNotRepository, err)
	}
	for start = dir; ; dir = filepath.Dir(dir) {
		has := func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		}
		switch {
		case has(".git"):
			return &Checkout{Dir: dir, repo: repo{gitDir: filepath.Join(dir, ".git"), workTree: dir}}, nil
		case filepath.Base(dir) != ".git" && has("HEAD") && has("objects") && has("refs"):
			return &Checkout{Dir: dir, repo: repo{gitDir: dir}}, nil
		case dir == filepath.Dir(dir):
			return nil, fmt.Errorf("%s is %w: name a directory inside one, or run git init", start, ErrNotRepository)
		}
	}
}

// TopLevel returns the directory of the files of the repository that holds dir. It need not have a commit.
func TopLevel(dir string) (string, error) {
	c, err := discover(dir)
	if err != nil {
		return "", err
	}
	if c.repo.workTree == "" {
		return "", fmt.Errorf("%s is %w with files: it is bare, so use a clone of it", c.Dir, ErrNotRepository)
	}
	return c.Dir, nil
}

// Key identifies the repository on this machine, and is safe as a file name.
// Linked worktrees share it.
func (c *Checkout) Key() string {
	sum := sha256.Sum256([]byte(c.commonDir))
	return fmt.Sprintf("local-%x", sum[:10])
}

// Resolve finds the commit that rev names, or gives ErrNoRef. The name is the
// current branch for HEAD, empty for a hash, and otherwise rev as typed.
func (c *Checkout) Resolve(ctx context.Context, rev string) (evidence.Revision, error) {
	commit, err := c.repo.resolve(ctx, rev, "commit")
	if err != nil {
		return evidence.Revision{}, err
	}
	name := rev
	switch {
	case rev == "HEAD" || rev == "@":
		ref, err := c.repo.run(ctx, "symbolic-ref", "--quiet", "HEAD")
		if err != nil && !exited(err, 1) { // 1 means detached
			return evidence.Revision{}, err
		}
		name = strings.TrimPrefix(ref, heads)
	case len(rev) >= 4 && strings.HasPrefix(commit, strings.ToLower(rev)):
		name = ""
	}
	return evidence.Revision{Name: name, Commit: commit}, nil
}

// Remotes lists the addresses of the remotes, origin's first. An address may hold a password.
func (c *Checkout) Remotes(ctx context.Context) (urls []string, err error) {
	out, err := c.repo.run(ctx, "config", "--null", "--get-regexp", `^remote\..*\.url$`)
	if err != nil && !exited(err, 1) { // 1 means none
		return nil, err
	}
	for _, entry := range splitNUL(out) {
		if key, url, _ := strings.Cut(entry, "\n"); key == "remote.origin.url" {
			urls = slices.Insert(urls, 0, url)
		} else {
			urls = append(urls, url)
		}
	}
	return urls, nil
}
