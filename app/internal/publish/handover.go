package publish

// This file publishes a finished run. Start at HandOver.

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"autonom/app/internal/checkpoint"
	"autonom/app/internal/gh"
	"autonom/app/internal/retry"
	"autonom/app/internal/task"
	"autonom/app/internal/thread"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/lazy"
	"autonom/loop/git"
)

// gitAttempts is how often a push is tried, over two minutes, before a card reports a failure that is no outage.
const gitAttempts = 8

// A handover is one attempt to publish one run. It fills in the record and the task as it goes.
type handover struct {
	writer
	task.View
	run *task.Run
	rec *evidence.Record
	try retry.Attempt
	// changes is set when the run changes some file, beyond what it started from.
	changes bool
	// baseTip is where the branch that the draft is for stands now.
	baseTip string
	// mayPush is set when the App has the permission to.
	mayPush bool
}

// HandOver shows a finished run on GitHub and closes it. It never runs anything again.
func (s *Service) HandOver(ctx context.Context, id string, try retry.Attempt) error {
	run, err := s.Store.Run(ctx, id)
	if err != nil || run.State != task.Finished {
		return err
	}
	return s.Store.Holding(ctx, run.Task().String(), func(ctx context.Context) (err error) {
		h := &handover{writer: writer{Service: s}, try: try}
		if h.Runs, err = s.Store.Runs(ctx, run.Task()); err != nil {
			return err
		}
		if h.Task, err = s.Store.Task(ctx, run.Task()); err != nil {
			return err
		}
		h.run = h.Runs[run.Number-1]
		if h.run.State != task.Finished { // Another process was faster.
			return nil
		}
		return h.close(ctx)
	})
}

func (h *handover) close(ctx context.Context) (err error) {
	run := h.run
	h.rec = run.Record
	h.rec.Branch = "" // until something is pushed
	if run.Kind == task.ForBump {
		// The run may have ended before the loop had read the bump.
		h.rec.Bump = cmp.Or(h.rec.Bump, &evidence.Upgrade{Commit: run.Bump.Head})
	}
	h.rec.Publication.Kind = evidence.Shadowed // until the card is somewhere
	switch {
	case run.Shadow || h.rec.Idle:
	case run.Kind == task.ForInquiry:
		err = h.toAnswer(ctx)
	case run.Kind.OnlyChecks():
		err = h.toCheck(ctx)
	case h.try.Crashing:
		err = h.reportCrash(ctx)
	default:
		err = h.show(ctx)
	}
	if err == nil {
		err = h.endProgress(ctx)
	}
	if h.try.Hopeless(err) {
		// Closing the run even so lets the issue have another.
		h.Log.Error("giving up on publishing", "run", run.ID, "error", err)
		h.rec.Publication.Problem = h.refusal("GitHub did not take the card.", gh.Reason(err))
	} else if err != nil {
		return fmt.Errorf("publishing run %s: %w", run.ID, err)
	}
	if err := h.CI.FollowBump(ctx, run, nil); err != nil {
		return err
	}
	if err := h.Store.CloseRun(ctx, run, h.rec, h.Task); err != nil {
		return err
	}
	h.Closed(h.rec)
	h.Metrics.Publications.WithLabelValues(string(h.rec.Publication.Kind)).Inc()
	h.Log.Info("run closed", "run", run.ID, "repo", run.Repo.String(), "issue", run.Issue.Number, "card", h.rec.Publication.Kind)
	return nil
}

// show puts the card in the task's draft if it can, and otherwise in a comment.
func (h *handover) show(ctx context.Context) error {
	if err := h.restore(ctx); err != nil {
		return err
	}
	problem, err := h.connect(ctx)
	if err != nil {
		return err
	}
	wanted, err := h.readSource(ctx)
	if err != nil || !wanted {
		return err
	}
	if problem != nil {
		return h.toComment(ctx, problem)
	}
	if h.Pull, err = h.repo.PullOf(ctx, h.Task); err != nil {
		return err
	}
	if err := h.ReadReplies(ctx, h.repo, &h.View, &h.writer); err != nil {
		return err
	}
	if err := h.applyAccepted(ctx); err != nil {
		return err
	}
	if problem, err = h.toDraft(ctx); err != nil {
		return err
	}
	if h.rec.Publication.Kind != evidence.Draft {
		return h.toComment(ctx, problem)
	}
	return h.announce(ctx)
}

func (h *handover) applyAccepted(ctx context.Context) error {
	if len(h.Task.Accepted) == 0 || h.rec.Commit == "" {
		return nil
	}
	code, err := h.repo.CodeOf(ctx, h.rec)
	if err == nil {
		h.Task.ApplyAccepted(h.rec, code)
	}
	return err
}

// restore brings the run's commits to this machine, and finds out whether they change anything.
func (h *handover) restore(ctx context.Context) error {
	keeper, err := checkpoint.Restore(ctx, h.Store, h.Repos, h.run)
	if err != nil || h.rec.Commit == "" {
		return err
	}
	files, err := keeper.Mirror.Diff(ctx, h.origin(), h.rec.Commit)
	h.changes = len(files) > 0
	return err
}

// connect opens the repository. If the App may only comment there, it returns that as a problem.
func (h *handover) connect(ctx context.Context) (problem *evidence.Problem, err error) {
	h.repo, err = h.Repos.Open(ctx, h.run.Repo, gh.ToPublish)
	h.mayPush = err == nil
	if gh.Refused(err) {
		problem = h.refusal("The App may not push or open pull requests here.", gh.Reason(err))
		toComment := gh.ToReply
		if h.run.Kind == task.ForBump {
			toComment = gh.ToFollow
		}
		h.repo, err = h.Repos.Open(ctx, h.run.Repo, toComment)
	}
	if err != nil {
		return nil, err
	}
	current, err := h.repo.Repository(ctx) // It may have been renamed.
	if err == nil {
		h.run.Repo = current
	}
	return problem, err
}

// readSource reads the task's issue or bump, and reports whether the run still has something to say.
func (h *handover) readSource(ctx context.Context) (wanted bool, err error) {
	switch h.run.Kind {
	case task.ForBump:
		return h.readBump(ctx)
	case task.ForIssue:
		h.Issue, err = h.repo.Issue(ctx, h.run.Issue.Number)
		text := func(i task.Issue) string { return h.Redactor.String(i.Title) + "\n" + h.Redactor.String(i.Body) }
		h.rec.Source.Edited = text(h.Issue) != text(h.run.Issue)
		if err == nil && !h.run.Round.ProofOnly {
			err = thread.NoteMissed(ctx, h.repo.Session, h.Issue, &h.rec.Source.Reading)
		}
	}
	return true, err
}

// readBump finds that a run whose bump has ended or moved on has nothing to say, unless that bump was merged without its repair.
func (h *handover) readBump(ctx context.Context) (wanted bool, err error) {
	push, err := h.Store.Write(ctx, h.pusher().name)
	if err != nil || push.Tried { // What may have been pushed must be accounted for.
		return true, err
	}
	bump, err := h.repo.Pull(ctx, h.run.Issue.Number)
	if err != nil {
		return false, err
	}
	h.Issue = bump.Issue
	superseded := h.run.Cancelled && !h.run.Round.Continues
	return bump.Open && !superseded || bump.Merged && h.changes, nil
}

// reportCrash says that a card cannot be published. It reads nothing of the run, in case that is what crashes.
func (h *handover) reportCrash(ctx context.Context) (err error) {
	h.rec.StopReason, h.rec.Problem = evidence.StopEnvironment, &task.Crashing
	h.rec.Verdict, h.rec.Gate = evidence.Blocked, evidence.GateFail
	number := cmp.Or(h.Task.Pull, h.run.Issue.Number)
	if number == 0 {
		return nil
	}
	if h.repo, err = h.Repos.Open(ctx, h.run.Repo, gh.ToTalk); err != nil {
		return err
	}
	return h.Comment(ctx, number, h.run.ID+"/defeat",
		"**Blocked.** autonom crashed each time that it tried to publish run "+card.Code(h.run.ID)+". "+task.Crashing.Next)
}

// announce makes the writes that go with a card in the draft.
func (h *handover) announce(ctx context.Context) error {
	if h.run.Kind == task.ForBump && !h.run.Round.OnBranch() {
		if err := h.tellBump(ctx, fmt.Sprintf("autonom's card for this bump is in draft #%d.", h.Pull.Number)); err != nil {
			return err
		}
	}
	if err := h.UpdateCheck(ctx, &h.View, h.rec); err != nil {
		return err
	}
	if err := h.answerThreads(ctx); err != nil {
		return err
	}
	// Nobody is needed for what they have been told already, or for red CI that is about to get its repair.
	notice, earlier := card.Notice(h.rec), h.Runs.OnDraft()
	toldAlready := h.rec.Round.ProofOnly && earlier != nil && earlier.Record.Verdict == h.rec.Verdict
	if notice == "" || toldAlready || h.Task.WantsRepair(h.rec) {
		return nil
	}
	return h.Comment(ctx, h.Pull.Number, h.run.ID+"/notice", notice)
}

// toComment puts the card where the task is talked about, with the patch of any work that is on no branch.
func (h *handover) toComment(ctx context.Context, problem *evidence.Problem) error {
	rec, number := h.rec, h.run.Issue.Number
	rec.Publication.Problem = problem
	if h.run.Round.Continues && h.Pull != nil {
		number = h.Pull.Number
	}
	if number == 0 || h.staysSilent() {
		h.Log.Info("the card has no place on GitHub", "run", rec.ID, "problem", problem)
		return nil
	}
	// No patch can stand for a merge.
	if h.changes && rec.Publication.Pushed == 0 && h.run.Round.Merge == nil {
		if err := h.offerPatch(ctx); err != nil {
			return err
		}
	}
	rec.Publication.Kind = evidence.Commented
	if h.run.Kind == task.ForBump && number == h.run.Issue.Number {
		return h.tellBump(ctx, h.Render(rec))
	}
	return h.Comment(ctx, number, h.run.ID+"/card", h.Render(rec))
}

// staysSilent reports whether a later round has lost no work and its draft is gone, or is ready and nobody asked.
func (h *handover) staysSilent() bool {
	gone := h.Pull != nil && !h.Pull.Open
	ready := h.PullIsOpen() && !h.Pull.Draft
	unasked := h.run.Round.By == ""
	return h.run.Round.Continues && (gone && !h.changes || ready && unasked)
}

// problemOf turns an error that trying again will not cure into a problem for the card.
// It returns any other error as it is.
func (h *handover) problemOf(what string, err error) (*evidence.Problem, error) {
	if rejected, ok := errors.AsType[*git.RejectedError](err); ok {
		return h.refusal(what, rejected.Output), nil
	}
	if gh.Refused(err) || errors.Is(err, errGit) && h.try.Number >= h.gitPatience(err) {
		return h.refusal(what, gh.Reason(err)), nil
	}
	return nil, err
}

// gitOutage matches git's words for a server that is down, busy or out of reach.
var gitOutage = lazy.Compile(`(?i)(error:|HTTP) (5\d\d|429)|could not resolve|(failed to|couldn't|could not) connect|timed out|timeout|fatal error in commit_refs|too slow|empty reply|reset by peer`)

// gitPatience is the attempt at which a card reports that git fails.
func (h *handover) gitPatience(err error) int {
	if !h.ShortLived && gitOutage.MatchString(err.Error()) {
		return retry.MaxAttempts
	}
	return gitAttempts
}

func (h *handover) refusal(what, log string) *evidence.Problem {
	return &evidence.Problem{
		What: what,
		Next: "Read GitHub's answer in the log. Check the App's permissions and the repository's rules, then " + task.ReplyRetry + ".",
		Log:  h.Redactor.String(log),
	}
}
