// Package evidence holds the Record of a run and the pure functions over it.
//
// Nothing in this tree starts a process, opens a socket or reads a clock, so a
// saved Record always gives the same verdict and the same card.
package evidence

import "time"

// Version is the format version of the Record that this build writes.
const Version = 1

// A Record is everything that is known about one run. It is the one source for
// the card and the JSON output. Its text is redacted but otherwise untrusted.
type Record struct {
	Version    int        `json:"version"`
	ID         string     `json:"id"`
	Verdict    Verdict    `json:"verdict"`     // empty while the run goes on
	StopReason StopReason `json:"stop_reason"` // empty while the run goes on
	Gate       Gate       `json:"gate,omitempty"`
	Proof      Basis      `json:"proof,omitempty"`
	Branch     string     `json:"branch"` // empty when no branch was made
	Commit     string     `json:"commit"` // the commit that was judged
	Tree       string     `json:"tree"`   // its tree, to which all evidence belongs
	Base       Revision   `json:"base"`

	Source  Source    `json:"source"`
	Round   Round     `json:"round,omitzero"`
	Spec    Spec      `json:"spec"`
	Limits  Limits    `json:"limits"`
	Style   Style     `json:"style,omitzero"`
	Builder string    `json:"builder,omitempty"` // "claude", "codex" or "command"; empty when none took part
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Spend   Spend     `json:"spend"`
	// Resumed counts the run's interruptions. Started is moved on by the time that they took.
	Resumed int `json:"resumed,omitempty"`

	// Phase is empty once the run has ended.
	Phase  Phase   `json:"phase,omitempty"`
	Cycles []Cycle `json:"cycles"`
	// Kept is the number of the cycle whose checkpoint is Commit, or 0 for none.
	Kept int `json:"kept_cycle"`

	Judgement
	// Exam is nil unless the change was to be held to one.
	Exam *Exam `json:"exam,omitempty"`
	// SecondReader is set when a second model read the change. Its doubts are among the Findings.
	SecondReader bool `json:"second_reader,omitempty"`
	// Hints are the lessons that the builder was shown.
	Hints []Lesson `json:"hints,omitempty"`
	// Idle is set when a task that nobody asked for found nothing to do.
	Idle bool `json:"idle,omitempty"`
	CI   *CI  `json:"ci,omitempty"` // nil unless Commit is a draft's head

	// Inquiry is set for a run that only replies to a person's question.
	Inquiry *Inquiry `json:"inquiry,omitempty"`

	Dependencies []Dependency `json:"dependencies"`
	Bump         *Upgrade     `json:"bump,omitempty"`
	Questions    []Question   `json:"questions,omitempty"` // at most three
	Problem      *Problem     `json:"problem,omitempty"`
	Permission   Permission   `json:"permission"`
	Publication  Publication  `json:"publication,omitzero"`

	// Killed is set on reading the record of a local run whose process died before the run had ended.
	Killed bool `json:"killed,omitempty"`
	// Mirror is the repository that holds a local run's work, as long as that is on no branch.
	Mirror string `json:"mirror,omitempty"`
}

// Stranded reports whether a local run is over, and has left work that is on no branch.
func (r *Record) Stranded() bool { return r.Mirror != "" && (r.Killed || r.Verdict != "") }

// Unjudged gives the commit of a run that has not ended, if its builder has left one that nothing has looked at yet.
// Unlike Commit, it may hold a secret.
func (r *Record) Unjudged() string {
	if r.Verdict != "" || len(r.Cycles) == 0 {
		return ""
	}
	if last := r.Cycles[len(r.Cycles)-1]; last.Unfinished {
		return last.Commit
	}
	return ""
}

// A Revision is a commit and the name by which a reader knows it.
type Revision struct {
	Name   string `json:"name"` // such as "main"; may be empty
	Commit string `json:"commit"`
}

// Source says where a task came from.
type Source struct {
	Issue int    `json:"issue,omitempty"` // 0 for a local task
	Title string `json:"title,omitempty"`
	// Checkout is the name of the directory that a local command worked on.
	Checkout string `json:"checkout,omitempty"`
	// Task is the visible text of a local run's task, and From the branch that the run went on from, if any.
	Task string `json:"task,omitempty"`
	From string `json:"from,omitempty"`
	// Uncommitted is set when Commit is a copy of the working tree, which the repository does not hold.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// Schedule names the timed task, and RedBranch the branch whose CI failed, for a task that has no issue.
	Schedule  string `json:"schedule,omitempty"`
	RedBranch string `json:"red_branch,omitempty"`
	// Pull is set when Issue is a bump's pull request.
	Pull      bool   `json:"pull,omitempty"`
	Requester string `json:"requester,omitempty"` // login of the person who applied the label
	// Edited is set when the issue changed after it was labelled. The run used the approved text.
	Edited bool `json:"edited,omitempty"`
	// Stripped names the kinds of hidden text that were removed, such as "an HTML comment".
	Stripped []string `json:"stripped,omitempty"`
	// Reading says what was read around the task, and what was not.
	Reading Reading `json:"reading,omitzero"`
	// Defaults names the repository whose config applied where this one's says nothing.
	Defaults string `json:"defaults,omitempty"`
}

// Limits bound one run.
type Limits struct {
	Cycles  int     `json:"cycles"`
	Repeats int     `json:"repeats"`
	Seconds int     `json:"seconds"`
	CostUSD float64 `json:"cost_usd"`
	// Tokens bounds the tokens of models that have no known price.
	Tokens int64 `json:"tokens"`
}

// Spend is what the model proxy metered.
type Spend struct {
	Calls            int     `json:"calls"`
	InputTokens      int64   `json:"input_tokens"`
	OutputTokens     int64   `json:"output_tokens"`
	CacheReadTokens  int64   `json:"cache_read_tokens"`
	CacheWriteTokens int64   `json:"cache_write_tokens"`
	CostUSD          float64 `json:"cost_usd"`
	// Models are those that were called, in the order of their first calls.
	Models []string `json:"models,omitempty"`
	// UnpricedTokens were used by UnpricedModels. AssumedUSD is their part of CostUSD, at the dearest known price.
	// A record that has those tokens and no such part leaves their cost out.
	AssumedUSD     float64  `json:"assumed_usd,omitempty"`
	UnpricedTokens int64    `json:"unpriced_tokens,omitempty"`
	UnpricedModels []string `json:"unpriced_models,omitempty"`
}

// A Cycle is one call of the builder and the check of its result.
type Cycle struct {
	Number int    `json:"number"`
	Commit string `json:"commit,omitempty"` // the checkpoint; empty if the cycle was cut short
	Tree   string `json:"tree,omitempty"`
	// Failures are the unmet criteria and whatever fails that did not fail on the base.
	Failures  []Failure `json:"failures,omitempty"`
	Signature string    `json:"signature,omitempty"` // empty when nothing failed
	// Unchanged is set when the builder left the tree as it found it.
	Unchanged bool `json:"unchanged,omitempty"`
	// Regressed names the tests that passed at the last kept checkpoint and fail here.
	// Such a cycle is rolled back.
	Regressed []string `json:"regressed,omitempty"`
	// Held is set when the change needs a permission. It is neither checked nor published.
	Held bool `json:"held,omitempty"`
	// Unfinished is set when the run ended before this cycle was judged.
	Unfinished bool  `json:"unfinished,omitempty"`
	Claim      Claim `json:"claim,omitzero"`
	// LeftOut names the builder's new files that Commit lacks, except caches and ignored build output.
	LeftOut    []Finding  `json:"left_out,omitempty"`
	Formatting Formatting `json:"formatting,omitzero"`
}

// A Claim is what the builder said of its work. It is a model's word and proves nothing.
type Claim struct {
	Summary     string     `json:"summary,omitempty"`
	Hypothesis  string     `json:"hypothesis,omitempty"`
	Assumptions []string   `json:"assumptions,omitempty"`
	Questions   []Question `json:"questions,omitempty"`
	Disputes    []Dispute  `json:"disputes,omitempty"`
	// Ideas are outside the scope, and were not built.
	Ideas []string `json:"ideas,omitempty"`
	// Replies answer the Round's Requests, in their order.
	Replies []string `json:"replies,omitempty"`
	// Untestable says why no test could show the change to work, if the builder thinks so.
	Untestable string `json:"untestable,omitempty"`
	// Idle is set when the builder found nothing to do.
	Idle bool `json:"idle,omitempty"`
}

// A Question is a decision that belongs to a person.
type Question struct {
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
	// Proposal says how done could be checked once the question is answered.
	Proposal string `json:"proposal,omitempty"`
	// Confirm and Drop count from 1. They are the options, if any, that leave the work as it is, and that end the task.
	Confirm int `json:"confirm,omitempty"`
	Drop    int `json:"drop,omitempty"`
	// FromModel is set when the builder wrote the text and the options.
	FromModel bool `json:"from_model,omitempty"`
	// Permits are the permissions that its options need.
	Permits []Permit `json:"permits,omitempty"`
}

// A Problem says why a run could not go on, and what to do about it.
type Problem struct {
	What string `json:"what"`
	Next string `json:"next"`
	Log  string `json:"log,omitempty"`
}

// A Dependency is one package whose version the change moves.
type Dependency struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
	From      string `json:"from"` // empty when added
	To        string `json:"to"`   // empty when removed
	Direct    bool   `json:"direct"`
}

// Permission is what the run was allowed, and what it was refused.
type Permission struct {
	Sandboxed       bool     `json:"sandboxed"`
	Protected       []string `json:"protected,omitempty"`
	NewDependencies bool     `json:"new_dependencies"`
	BlockedHosts    []string `json:"blocked_hosts,omitempty"`
	Grants          []Grant  `json:"grants,omitempty"`
	// HeldCI is set when our commits are marked so that the repository's CI skips them.
	HeldCI bool `json:"held_ci,omitempty"`
	// CIRisk is what unread code could reach in that CI. CIHarmless is set when the commit starts CI that has no such thing.
	CIRisk     *CIRisk `json:"ci_risk,omitempty"`
	CIHarmless bool    `json:"ci_harmless,omitempty"`
	// ReleasedBy is the person who let CI run on this commit, though it is held for others.
	ReleasedBy string `json:"released_by,omitempty"`
	// Withheld is the redacted, bounded diff of a change that was not published.
	Withheld string `json:"withheld,omitempty"`
}

// Publication says where the result went. Whoever publishes a Record fills it in.
type Publication struct {
	Kind PublicationKind `json:"kind,omitempty"`
	// Pushed counts the commits that went to Record.Branch on GitHub.
	Pushed int `json:"pushed,omitempty"`
	// Signed is set when GitHub made and signed the commit, from the tree that was judged.
	Signed bool `json:"signed,omitempty"`
	// MovedTo is the draft's head, once that is no longer the commit that was judged.
	MovedTo string `json:"moved_to,omitempty"`
	// Conflicts are the files that keep the branch from being merged into its base, as that was when last seen.
	Conflicts []string `json:"conflicts,omitempty"`
	// Patch is the ref that holds the exact patch of work that is on no branch.
	Patch string `json:"patch,omitempty"`
	// Problem says why the result could not go where it was meant to.
	Problem *Problem `json:"problem,omitempty"`
}

// PublicationKind is the place where a card is shown.
type PublicationKind string

// The places where a card is shown.
const (
	Local     PublicationKind = ""        // a terminal
	Draft     PublicationKind = "draft"   // the body of a draft PR
	Commented PublicationKind = "comment" // a comment on the issue
	Checked   PublicationKind = "check"   // the check run on somebody else's change
	Shadowed  PublicationKind = "shadow"  // nowhere: it is only recorded
)
