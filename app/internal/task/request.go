package task

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/spec"
)

const (
	// RedSeries is the series of the tasks that red CI starts.
	RedSeries = "ci"
	// SchedulePrefix and a schedule's name make the series of that schedule's tasks.
	SchedulePrefix = "schedule-"
)

// A Request is what a person approved or a bot proposed, and the rules under which they did.
type Request struct {
	Kind Kind       `json:"kind"`
	Repo Repository `json:"repo"`
	// Issue is the source as it stood when it was labelled. A task with no source has only a Body.
	Issue Issue `json:"issue"`
	// Base has no Commit if the repository has none. For a bump it is where that forked.
	Base      evidence.Revision `json:"base"`
	Fetched   time.Time         `json:"fetched"`          // when Policy was the default branch's tip
	Policy    string            `json:"policy,omitempty"` // the commit whose config applies
	Label     string            `json:"label"`
	Requester string            `json:"requester"`

	Defaults Defaults `json:"defaults,omitzero"`
	// UsualBase is the config's choice of a branch to start from, and NoBase says why Base has no Commit.
	UsualBase string            `json:"usual_base,omitempty"`
	NoBase    *evidence.Problem `json:"no_base,omitempty"`

	Shadow           bool `json:"shadow,omitempty"`
	Forget           bool `json:"forget,omitempty"`
	CommentUnchanged bool `json:"comment_unchanged,omitempty"`

	// Bump is for the kind ForBump.
	Bump Bump `json:"bump,omitzero"`
	// Check is for the kinds ForPull and ForQueue.
	Check Check `json:"check,omitzero"`
	// Inquiry is for the kind ForInquiry.
	Inquiry Inquiry `json:"inquiry,omitzero"`
	// Name and Series are for a task that has no source. Name ends its branch's name,
	// and of one Series at most one draft is open.
	Name   string `json:"name,omitempty"`
	Series string `json:"series,omitempty"`

	Round Round `json:"round,omitzero"`
}

// Defaults are the config file of the repository's owner, if it has one.
type Defaults struct {
	Repo string `json:"repo"`
	File string `json:"file"`
	Text string `json:"text"`
}

// UnmarshalJSON also reads a request that was stored without its kind.
func (r *Request) UnmarshalJSON(data []byte) error {
	type fields Request
	if err := json.Unmarshal(data, (*fields)(r)); err != nil || r.Kind != "" {
		return err
	}
	switch {
	case r.Bump.Head != "":
		r.Kind = ForBump
	case r.Series == RedSeries:
		r.Kind, r.Issue.Number = ForRedCI, 0
	case r.Series != "":
		r.Kind, r.Issue.Number = ForSchedule, 0
	default:
		r.Kind = ForIssue
	}
	return nil
}

// A Round is what a run takes over from its task's conversation.
type Round struct {
	evidence.Round
	Grants []evidence.Grant   `json:"grants,omitempty"`
	Spec   *evidence.Spec     `json:"spec,omitempty"`
	RedCI  []evidence.Failure `json:"red_ci,omitempty"`
	Cycles int                `json:"cycles,omitempty"`

	// Continues is set when the run builds on the task's branch even if no person has added to it.
	Continues bool `json:"continues,omitempty"`
	Build     bool `json:"build,omitempty"`
	Update    bool `json:"update,omitempty"`
	// Ready is set when a person asked for the run although the pull request was marked ready.
	Ready bool      `json:"ready,omitempty"`
	At    time.Time `json:"at,omitzero"` // when it was asked for, by GitHub's clock

	// Tip is the branch's tip on GitHub, if the run builds on it. Start is that, or a merge on top of it.
	Tip string `json:"tip,omitempty"`
}

// OnBranch reports whether the run builds on the task's branch, and not on the base.
func (r *Round) OnBranch() bool { return r.Tip != "" }

// A Bump is a bump's pull request at one moment.
type Bump struct {
	Head string `json:"head"`
	// Fingerprint identifies the dependency change. It stays the same when the bump is rebased.
	Fingerprint string `json:"fingerprint"`
	// NotBefore is when its run may start.
	NotBefore time.Time `json:"not_before,omitzero"`
}

// Task names the request's task.
func (r *Request) Task() ID {
	switch {
	case r.Kind.HasSource():
		return ID{Repo: r.Repo.ID, Key: r.Issue.Number}
	case r.Kind == ForInquiry:
		return r.Payer().Inquiries()
	case r.Kind == ForPull:
		return ID{Repo: r.Repo.ID, Key: KeyOfCheck(r.Check.Pull)}
	case r.Kind == ForQueue:
		return ID{Repo: r.Repo.ID, Key: KeyOfQueue(r.Check.Head)}
	}
	return ID{Repo: r.Repo.ID, Key: KeyOfBranch(r.Branch())}
}

// Origin is the commit that the run's own work goes on top of.
func (r *Request) Origin() string { return cmp.Or(r.Round.Start, r.Bump.Head, r.Base.Commit) }

// CommitsOnGitHub lists the commits of the run that can be fetched.
func (r *Request) CommitsOnGitHub() []string {
	commits := []string{r.Base.Commit, r.Policy, r.Round.Tip, r.Check.Head, r.Inquiry.Commit}
	ownMerge := r.Round.Start != r.Round.Tip && r.Bump.Head == r.Round.Start
	if !ownMerge {
		commits = append(commits, r.Bump.Head)
	}
	return slices.Compact(slices.DeleteFunc(commits, func(commit string) bool { return commit == "" }))
}

// AskedAt is when the run was asked for, by GitHub's clock.
func (r *Request) AskedAt() time.Time {
	if r.Round.At.After(r.Issue.Updated) {
		return r.Round.At
	}
	return r.Issue.Updated
}

// Text is the task as the loop reads it. A title alone does not say what done
// means, so an issue with no visible body makes an empty task, which gets a question.
func (r *Request) Text() string {
	switch {
	case r.Kind == ForBump:
		return ""
	case r.Kind.OnlyChecks(): // Its change says what it is.
	case strings.TrimSpace(spec.Read(r.Issue.Body).Text) == "":
		return r.Issue.Body
	}
	return strings.TrimLeft(r.Issue.Title+"\n\n", "\n") + r.Issue.Body
}

// Source says, for the record, where the task came from.
func (r *Request) Source() evidence.Source {
	source := evidence.Source{Issue: r.Issue.Number, Title: r.Issue.Title, Requester: r.Requester}
	switch r.Kind {
	case ForBump:
		source.Pull = true
	case ForPull, ForQueue:
		source.Requester = "" // It was not always by a label.
	case ForRedCI:
		source.RedBranch = r.Base.Name
	case ForSchedule:
		source.Schedule = strings.TrimPrefix(r.Series, SchedulePrefix)
	}
	return source
}

// rewordDelay is how long a bot that has pushed a new version gets to update its title and description.
// It is longer than a run may wait without reading them again.
const rewordDelay = 30 * time.Second

// PlanBump gives a bump's request its round, and reports whether it asks for more than the task's
// latest run gives. A rebase does not. onlyPushed says that nothing but a push has happened.
func (r *Request) PlanBump(runs Runs, onlyPushed bool, now time.Time) (needed bool) {
	r.Round = runs.NextRound(evidence.ByBump)
	latest := runs.Latest()
	if latest == nil {
		return true
	}
	if latest.Bump.Fingerprint == r.Bump.Fingerprint {
		reopened := latest.Cancelled && !onlyPushed
		askedAgain := r.Requester != "" && !latest.Active()
		return reopened || askedAgain
	}
	r.Round.Answers = nil // They were about another version.
	if latest.Issue.Title == r.Issue.Title && latest.Issue.Body == r.Issue.Body {
		r.Bump.NotBefore = now.Add(rewordDelay)
	}
	return true
}
