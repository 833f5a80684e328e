package publish

// This file decides whether a new commit may start the repository's CI.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"autonom/app/internal/exposure"
	"autonom/app/internal/task"
	"autonom/evidence"
)

// decideHold holds CI if the config says so or, where that says nothing, if unread code could reach anything there.
func (h *handover) decideHold(ctx context.Context) error {
	// A push runs the branch's workflows, and a pull request those of its merge with the base as that is now.
	if err := h.repo.Have(ctx, h.baseTip); err != nil {
		return fmt.Errorf("%w: %w", errGit, err)
	}
	found, err := h.scan(ctx, cmp.Or(h.rec.Commit, h.origin()), h.baseTip)
	if err != nil {
		return err
	}
	p := &h.rec.Permission
	p.CIRisk = riskOf(found)
	p.CIHarmless = p.CIRisk == nil && (found.OnPush || found.OnPull)
	// A bump brings a stranger's code, so it is also kept from any service that leaves no file in the repository.
	p.HeldCI = p.CIRisk != nil || h.run.Kind == task.ForBump && !p.CIHarmless
	rules, _ := h.repo.ConfigAt(ctx, h.run.Policy, h.run.Defaults) // A bad config leaves the default.
	if rules.HoldCI != nil {
		p.HeldCI = *rules.HoldCI
	}
	h.Task.ExpectsCI = found.OnPull
	if h.repo.StartsCI() {
		h.Task.ExpectsCI = found.OnPull || found.OnPush || len(found.Unread) > 0
	}
	return nil
}

func (h *handover) scan(ctx context.Context, commits ...string) (all exposure.Result, err error) {
	target := exposure.Target{Branch: h.Task.Branch, Base: h.run.Base.Name, Ready: h.PullIsOpen() && !h.Pull.Draft}
	for _, commit := range commits {
		tree, err := h.repo.Mirror.Tree(ctx, commit)
		if err != nil {
			return all, err
		}
		found := exposure.Scan(tree, target)
		if err := tree.Close(); err != nil {
			return all, err
		}
		all.Jobs, all.Unread = append(all.Jobs, found.Jobs...), append(all.Unread, found.Unread...)
		all.OnPush, all.OnPull = all.OnPush || found.OnPush, all.OnPull || found.OnPull
	}
	return all, nil
}

// riskOf picks the one risk that the card names: first one that no marker can hold, and last one that a line of YAML ends.
func riskOf(found exposure.Result) *evidence.CIRisk {
	rank := func(j exposure.Job) int {
		switch {
		case !j.Holdable:
			return 0
		case !slices.Equal(j.Gives, []string{exposure.DefaultToken}):
			return 1
		}
		return 2
	}
	switch {
	case len(found.Jobs) > 0:
		job := slices.MinFunc(found.Jobs, func(a, b exposure.Job) int { return rank(a) - rank(b) })
		risk := &evidence.CIRisk{File: job.File, Gives: strings.Join(job.Gives[:min(len(job.Gives), 3)], ", ")}
		if !job.Holdable {
			risk.Unheld = job.Event
		}
		return risk
	case len(found.Unread) > 0:
		return &evidence.CIRisk{File: found.Unread[0].File}
	}
	return nil
}

// readHold takes from a commit that an earlier attempt pushed whether it holds CI.
func (h *handover) readHold(ctx context.Context, commit string) error {
	if err := h.repo.Have(ctx, commit); err != nil {
		return fmt.Errorf("%w: %w", errGit, err)
	}
	if err := h.decideHold(ctx); err != nil {
		return err
	}
	message, err := h.repo.Mirror.Message(ctx, commit)
	h.rec.Permission.HeldCI = strings.Contains(message, "[skip ci]")
	return err
}
