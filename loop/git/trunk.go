package git

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const remotes = "refs/remotes/"

// DefaultBranch names the copy of the default branch, local or a remote's, that head left last.
// A branch is compared with itself only if no remote has it. Without a default branch, the error is ErrNoRef.
func (c *Checkout) DefaultBranch(ctx context.Context, head string) (string, error) {
	tip, err := c.Resolve(ctx, head)
	if err != nil {
		return "", err
	}
	copies, err := c.defaultBranches(ctx)
	if err != nil {
		return "", err
	}
	if len(copies) > 1 {
		copies = slices.DeleteFunc(copies, func(ref string) bool { return ref == heads+tip.Name || ref == tip.Name })
	}
	nearest, least := "", math.MaxInt
	for _, ref := range copies {
		out, err := c.repo.run(ctx, "rev-list", "--count", tip.Commit, "^"+ref)
		if err != nil {
			return "", err
		}
		if ahead, _ := strconv.Atoi(out); ahead < least {
			nearest, least = ref, ahead
		}
	}
	return c.repo.run(ctx, "rev-parse", "--abbrev-ref", nearest)
}

// defaultBranches lists the refs of the default branch, the remotes' first. Its name is what origin's HEAD says, or else a usual one.
func (c *Checkout) defaultBranches(ctx context.Context) ([]string, error) {
	target, _ := c.repo.run(ctx, "symbolic-ref", "--quiet", remotes+"origin/HEAD") // only a clone has one
	for _, name := range []string{strings.TrimPrefix(target, remotes+"origin/"), "main", "master", "trunk", "develop"} {
		if name == "" {
			continue
		}
		out, err := c.repo.run(ctx, "for-each-ref", "--sort=-refname", "--format=%(refname)", remotes+"origin/"+name, remotes+"upstream/"+name, heads+name)
		refs := slices.DeleteFunc(strings.Fields(out), func(ref string) bool { return !strings.HasSuffix(ref, "/"+name) })
		if err != nil || len(refs) > 0 {
			return refs, err
		}
	}
	out, err := c.repo.run(ctx, "for-each-ref", "--format=%(refname)", heads)
	isOnlyBranch := len(strings.Fields(out)) == 1 && !c.hasRemote(ctx)
	if err != nil || isOnlyBranch {
		return []string{out}, err
	}
	return nil, fmt.Errorf("%w: %s has no default branch, such as origin/HEAD or main; fetch it, or name the branch with --base", ErrNoRef, c.Dir)
}

func (c *Checkout) hasRemote(ctx context.Context) bool {
	urls, err := c.Remotes(ctx)
	return err != nil || len(urls) > 0
}
