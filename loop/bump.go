package loop

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/deps"
	"autonom/evidence/spec"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/prove"
)

// applyBump makes the commit of a bump that is given by name and version.
func (r *run) applyBump(ctx context.Context) error {
	b := r.job.Bump
	if b == nil || r.job.Head != "" {
		return nil
	}
	r.progress("moving %s to %s", b.Name, b.Version)
	r.rec.Spec = evidence.Spec{Kind: evidence.Bump, Goal: fmt.Sprintf("Upgrade %s to %s", b.Name, b.Version)}
	tree, err := r.prover.Apply(ctx, b.Name, b.Version)
	if err == nil {
		r.job.Head, err = r.job.Repo.Commit(ctx, tree, []string{r.job.Base.Commit}, card.CommitMessage(r.redacted()), r.job.Author)
	}
	return err
}

// bumpSpec is the spec of a bump. Criteria that a task wrote down stay.
func bumpSpec(written *evidence.Spec, moved []evidence.Dependency) evidence.Spec {
	s := evidence.Spec{Kind: evidence.Bump, Goal: "Upgrade dependencies"}
	if written != nil {
		s.Origin, s.Done = written.Origin, slices.DeleteFunc(slices.Clone(written.Done), func(c evidence.Criterion) bool { return c.NewTest })
	}
	if direct := slices.DeleteFunc(slices.Clone(moved), func(d evidence.Dependency) bool { return !d.Direct }); len(direct) > 0 {
		moved = direct
	}
	switch {
	case len(moved) == 2 && moved[0].To == "" && moved[1].From == "" && strings.HasPrefix(moved[1].Name, path.Dir(moved[0].Name)):
		s.Goal = fmt.Sprintf("Upgrade %s to %s %s", moved[0].Name, moved[1].Name, moved[1].To)
	case len(moved) == 1 && moved[0].From != "" && moved[0].To != "":
		s.Goal = fmt.Sprintf("%s %s from %s to %s", deps.Verb(moved[0]), moved[0].Name, moved[0].From, moved[0].To)
	case len(moved) > 1:
		s.Goal = fmt.Sprintf("Upgrade %s and %d more", moved[0].Name, len(moved)-1)
	}
	return s
}

// nameReleases words the goal of the bump of an action by the releases that its pins turned out to be.
func (r *run) nameReleases(members []evidence.Member) {
	if r.rec.Spec.Kind == evidence.Bump && len(members) == 1 && members[0].IsAction() {
		r.rec.Spec.Goal = bumpSpec(nil, []evidence.Dependency{members[0].Dependency}).Goal
	}
}

func (r *run) hints() (h prove.Hints) {
	if b := r.job.Bump; b != nil {
		h.Title, h.Body = b.Title, b.Body
	}
	h.Forge = r.job.Forge
	return h
}

// probe has the builder write probes where code that the repository reaches has changed.
// A stable difference is a question. No difference clears nothing.
func (r *run) probe(ctx context.Context) error {
	if !slices.ContainsFunc(r.best.Members, func(m evidence.Member) bool {
		return slices.ContainsFunc(m.Uses, func(u evidence.Use) bool { return u.Shipped() && !u.Tested })
	}) {
		return nil
	}
	probes, err := r.writeProbes(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		r.rec.Gaps = append(r.rec.Gaps, "No probe was run: "+strings.TrimSuffix(err.Error(), ".")+".")
		return nil
	}
	r.rec.Bump.Probes = probes
	if i := slices.IndexFunc(probes, func(p evidence.Probe) bool { return p.Differs }); i >= 0 {
		r.ask(evidence.Question{
			Text:    fmt.Sprintf("Keep the old behaviour of `%s`?", strings.ReplaceAll(probes[i].Name, "`", "'")),
			Options: []string{"Yes: adapt the code, and keep the probe as a test.", "No: accept the new behaviour, and record it in a test.", "Stay on the old version."},
			Drop:    3,
		})
	}
	return nil
}

func (r *run) writeProbes(ctx context.Context) ([]evidence.Probe, error) {
	switch {
	case r.builder == nil:
		return nil, errors.New("no builder is set up")
	case r.ws.Proxy.Exhausted():
		return nil, errors.New("the budget is used up")
	}
	r.progress("writing probes")
	res, err := r.call(ctx, r.job.Head, builder.Task{Phase: builder.Probe})
	if err != nil {
		return nil, err
	}
	probes, err := spec.Probes([]byte(res.Report))
	if err != nil || len(probes) == 0 {
		return nil, errors.New("the builder reported none")
	}
	r.progress("running the probes on both versions")
	return probes, r.prover.Probe(ctx, r.job.Head, res.Tree, probes)
}
