package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	heads = "refs/heads/"
	// Our branches begin with prefix, or with flatPrefix where a branch named autonom is in the way.
	prefix     = "autonom/"
	flatPrefix = "autonom-"
)

// AddBranch copies commit from the mirror, creates one new branch at it and
// returns the branch's name. It never moves a branch: a name that is taken gains
// -2, -3 and so on, and "autonom/" becomes "autonom-" if a branch named autonom exists.
func (c *Checkout) AddBranch(ctx context.Context, from *Mirror, commit, branch string) (string, error) {
	if err := c.repo.checkRef(ctx, heads+branch); err != nil {
		return "", err
	}
	commit, err := from.repo.resolve(ctx, commit, "commit")
	if err != nil {
		return "", err
	}
	shared, err := from.sharedWith(ctx, c)
	if err != nil {
		return "", err
	}
	pack, err := copyObjects(ctx, from.repo, c.repo, []string{commit}, shared)
	if err != nil {
		return "", fmt.Errorf("copying %s to %s: %w", commit, c.Dir, err)
	}
	name, err := c.createBranch(ctx, commit, branch)
	if err != nil {
		return "", fmt.Errorf("creating branch %s in %s: %w", branch, c.Dir, err)
	}
	pack = "objects/pack/pack-" + pack
	return name, c.handOver(pack+".pack", pack+".idx", pack+".rev", heads+name, "logs/"+heads+name)
}

func (c *Checkout) createBranch(ctx context.Context, commit, branch string) (string, error) {
	var tried string
	var failure error
	for {
		refs, err := c.repo.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", heads)
		if err != nil {
			return "", err
		}
		name := freeName(strings.Split(refs, "\n"), branch)
		if name == tried { // the failure was not a race for the name
			return "", failure
		}
		_, failure = c.repo.run(ctx, "update-ref", "--no-deref", "-m", "autonom", heads+name, commit, "")
		if failure == nil {
			return name, nil
		}
		tried = name
	}
}

// freeName gives the first variant of branch that clashes with no existing branch.
func freeName(existing []string, branch string) string {
	if rest, ok := strings.CutPrefix(branch, prefix); ok && slices.Contains(existing, path.Clean(prefix)) {
		branch = flatPrefix + rest
	}
	name := branch
	clashes := func(other string) bool { return strings.HasPrefix(other+"/", name+"/") }
	for n := 2; slices.ContainsFunc(existing, clashes); n++ {
		name = fmt.Sprintf("%s-%d", branch, n)
	}
	return name
}

// handOver gives the files that root wrote, and their directories, to the
// repository's owner, who could otherwise neither move nor delete the branch.
func (c *Checkout) handOver(files ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	root, err := os.OpenRoot(c.commonDir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(".")
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	for _, file := range files {
		for ; owner.Uid != 0 && file != "."; file = path.Dir(file) {
			if err := root.Lchown(file, int(owner.Uid), int(owner.Gid)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("giving the new branch to the owner of %s: %w", c.Dir, err)
			}
		}
	}
	return nil
}

// IsRefName reports whether git takes ref as the full name of one.
func (m *Mirror) IsRefName(ctx context.Context, ref string) bool {
	return m.repo.checkRef(ctx, ref) == nil
}

// checkRef accepts a full ref, which can be neither an option nor a pattern.
func (r repo) checkRef(ctx context.Context, ref string) error {
	if strings.HasPrefix(ref, "refs/") {
		if _, err := r.run(ctx, "check-ref-format", ref); !exited(err, 1) {
			return err
		}
	}
	return fmt.Errorf("%q is not a valid full ref, such as refs/heads/main", ref)
}
