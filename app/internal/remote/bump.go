package remote

// This file tells which pull requests are bumps, and which change each holds.

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
)

// maxFingerprinted bounds, in bytes, the part of a diff that tells one bump from another.
const maxFingerprinted = 16 << 20

// renovateConfig matches all that Renovate's onboarding and migration pull requests change.
var renovateConfig = lazy.Compile(`(^|/)\.?renovate(rc)?(\.json[5c]?)?$`)

// MakesBumps reports whether an account's pull requests are bumps.
func (p Policy) MakesBumps(author string) bool { return names(p.BumpAccounts, author) }

// PinBump points a request at an open pull request. It reports false if that is no bump, or has been pushed again
// since it was read. The policy must have been read after the pull request, so that it holds whatever that was rebased on.
func (r *Repo) PinBump(ctx context.Context, policy Policy, pull *task.Pull, req *task.Request) (isBump bool, err error) {
	if pull.Fork || pull.Author == r.Self || !policy.MakesBumps(pull.Author) {
		return false, nil
	}
	policy.Pin(req)
	req.Kind, req.Issue, req.Bump = task.ForBump, pull.Issue, task.Bump{}
	err = r.readBump(ctx, pull, req)
	if errors.Is(err, git.ErrNoRef) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading the bump %s#%d: %w", req.Repo, pull.Number, err)
	}
	return req.Bump.Fingerprint != "", nil
}

func (r *Repo) readBump(ctx context.Context, pull *task.Pull, req *task.Request) (err error) {
	req.Bump.Head = pull.Head
	if req.Base, err = r.forkPoint(ctx, req.Base, pull); err != nil {
		return err
	}
	req.Bump.Fingerprint, err = fingerprint(ctx, r.Mirror, req.Base.Commit, req.Bump.Head)
	return err
}

// fingerprint identifies a bump's change across rebases. It is empty for a change that is no bump.
func fingerprint(ctx context.Context, mirror *git.Mirror, base, head string) (_ string, err error) {
	files, err := mirror.Diff(ctx, base, head)
	if err != nil || !slices.ContainsFunc(files, func(f evidence.FileChange) bool { return !renovateConfig.MatchString(f.Path) }) {
		return "", err
	}
	before, err := mirror.Tree(ctx, base)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, before.Close()) }()
	after, err := mirror.Tree(ctx, head)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, after.Close()) }()
	if moved := deps.Diff(before, after, files); len(moved) > 0 {
		return "versions " + deps.Fingerprint(moved), nil
	}
	// In a manifest that we cannot read, the changed lines stand for the versions.
	patch, err := mirror.Patch(ctx, base, head, maxFingerprinted)
	sum := sha256.New()
	for line := range strings.Lines(patch) {
		if line[0] == '+' || line[0] == '-' {
			sum.Write([]byte(line))
		}
	}
	return fmt.Sprintf("lines %x", sum.Sum(nil)), err
}
