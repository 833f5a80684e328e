package task

// This file keeps the orders that wait for a task's next run.

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
)

const (
	// repeatWindow is how long after a run has ended the command that started it counts as a repeat.
	repeatWindow = 10 * time.Minute
	// maxWaiting bounds the orders for one run.
	maxWaiting = 20
	// MaxRequests is how many comments of reviews one run takes.
	MaxRequests = 100
	// MaxWords bounds, in bytes, one such comment or one answer.
	MaxWords = 4 << 10
)

// An Order is something that a person, a push or CI wants of the task's next run.
type Order struct {
	// Key is the same for an order that asks for the same.
	Key     string           `json:"key"`
	Trigger evidence.Trigger `json:"trigger"`
	By      string           `json:"by,omitempty"`
	At      time.Time        `json:"at,omitzero"` // by GitHub's clock
	// Repeated is set once it was given again before its run had ended.
	Repeated bool `json:"repeated,omitempty"`

	Continue bool `json:"continue,omitempty"`
	Cycles   int  `json:"cycles,omitempty"`
	Retry    bool `json:"retry,omitempty"`
	Update   bool `json:"update,omitempty"`
	AddExam  bool `json:"add_exam,omitempty"`
	// Confirms is set for an answer that leaves the spec and the work as they are.
	Confirms bool `json:"confirms,omitempty"`
	// Review is the review that it comes from, if that does not address autonom itself.
	Review int64 `json:"review,omitempty"`

	Answers  []evidence.Answer  `json:"answers,omitempty"`
	Requests []evidence.Request `json:"requests,omitempty"`
	Grants   []evidence.Grant   `json:"grants,omitempty"`
	Spec     *evidence.Spec     `json:"spec,omitempty"`
}

// Taken is an order that a run took.
type Taken struct {
	Key      string    `json:"key"`
	Run      string    `json:"run"`
	At       time.Time `json:"at"`
	Repeated bool      `json:"repeated,omitempty"`
}

// digest is the same for orders that ask for the same, whoever gives them.
func (o *Order) digest() string {
	var said []string
	for _, a := range o.Answers {
		said = append(said, a.Question, a.Option, strings.ToLower(strings.Join(strings.Fields(a.Words), " ")))
	}
	for _, g := range o.Grants {
		said = append(said, string(g.Kind), g.Name)
	}
	if o.AddExam {
		said = append(said, "exam")
	}
	data, _ := json.Marshal([]any{o.Continue, o.Cycles, o.Retry, o.Update, said}) // Plain values cannot fail.
	return fmt.Sprintf("%x", sha256.Sum256(data))[:16]
}

// enqueue leaves an order for the next run, unless it only repeats an earlier one. It returns what to reply, if anything.
func (v *View) enqueue(order Order, now time.Time) (reply string) {
	order.Key = order.digest()
	if order.Retry && v.Task.LastRemark != 0 {
		order.Key += fmt.Sprint("/", v.Task.LastRemark)
	}
	t := &v.Task
	same := func(o Order) bool { return o.Key == order.Key }
	others := slices.DeleteFunc(slices.Clone(t.Waiting), same)
	if t.changesMind(order) && len(others) < maxWaiting {
		t.Waiting = append(others, order)
		return ""
	}
	if i := slices.IndexFunc(t.Waiting, same); i >= 0 {
		t.Waiting[i].Repeated = true
		return ""
	}
	if taken, run := v.lastTaken(order.Key); taken != nil {
		if !run.Closed() && !run.Cancelled {
			taken.Repeated = true
			return ""
		}
		justDone := run.Closed() && now.Sub(run.Record.Ended) < repeatWindow
		if justDone && (taken.Repeated || !order.worthRepeating(run)) {
			return repeated
		}
	}
	if len(t.Waiting) == maxWaiting {
		return tooManyWaiting
	}
	t.Waiting = append(t.Waiting, order)
	return ""
}

// changesMind reports whether an order chooses an option after another answer, even if it goes back to an earlier one.
func (t *Task) changesMind(order Order) bool {
	if len(order.Answers) == 0 || order.Answers[0].Option == "" {
		return false
	}
	for _, last := range slices.Backward(t.Waiting) {
		if len(last.Answers) > 0 {
			return last.Key != order.Key
		}
	}
	return false
}

// lastTaken finds the newest run of the last day that took an order with this key.
func (v *View) lastTaken(key string) (*Taken, *Run) {
	for i, taken := range slices.Backward(v.Task.Recent) {
		at := slices.IndexFunc(v.Runs, func(r *Run) bool { return r.ID == taken.Run })
		if taken.Key == key && at >= 0 {
			return &v.Task.Recent[i], v.Runs[at]
		}
	}
	return nil, nil
}

// worthRepeating reports whether the order may well have another result than it had in a run.
func (o *Order) worthRepeating(run *Run) bool {
	return run.Cancelled || run.Failed() || o.Update || o.Continue && run.Record.Kept > 0
}

// OrderAfterRerun goes on from a failed run, as a person who has mended its cause and run the job again expects.
func (v *View) OrderAfterRerun(now time.Time) {
	withdrawn := v.Kind().HasSource() && !v.Issue.Open || v.Pull != nil && !v.Pull.Open
	if v.Runs.Latest().Failed() && !withdrawn && len(v.Task.Waiting) == 0 {
		v.Task.Waiting = []Order{{Key: "rerun", Trigger: evidence.ByCommand, At: now, Continue: true}}
	}
}
