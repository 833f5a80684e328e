package local

// This file runs the gate at the end of a coding agent's turn.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"autonom/evidence"
	"autonom/evidence/annotate"
	"autonom/loop"
	"autonom/loop/git"
	"autonom/loop/internal/atomicfile"
	"autonom/loop/internal/datadir"
)

// maxReturns is how often an agent is sent back in one turn.
const maxReturns = 3

// A Turn is an agent's work on one prompt.
type Turn struct {
	Dir          string // where the agent works
	Conversation string // any text that tells it from other conversations
	// Continued is set once a hook has sent the agent back in this turn.
	Continued bool
}

// A Reply is what the end of a turn calls for. Both are empty if there is nothing to say.
type Reply struct {
	ToAgent  string // sends the agent back to work
	ToPerson string
}

// A conversation is what is remembered from one call of the hook to the next.
type conversation struct {
	// Working is set from a prompt until its turn is allowed to end, so it outlasts an interruption.
	Working bool
	Start   string // HEAD, when the work began
	Seen    string // the tree that was judged last, or that the work began with
	Returns int
	// Open is what failed the gate when the agent was last sent back. Told is what the person has been told of.
	Open, Told []annotate.Annotation

	file string
}

// BeginTurn notes the state of the files, so that a turn which changes nothing ends in silence.
func (r *Runner) BeginTurn(ctx context.Context, t Turn) error {
	checkout, c, err := r.recall(ctx, t)
	if err != nil || c.Working {
		return err
	}
	var job loop.Job
	if err := r.locate(ctx, Change{Dir: checkout.Dir, Base: "HEAD", Worktree: true}, &job); err != nil {
		return err
	}
	if c.Seen, err = job.Repo.TreeOf(ctx, job.Head); err != nil {
		return err
	}
	c.Working, c.Start = true, job.Base.Commit
	return c.save()
}

// EndTurn runs the gate on the working tree, unless that is as it was. The agent is sent back
// at most maxReturns times in a turn, and never twice for the same files. After that the person is told.
func (r *Runner) EndTurn(ctx context.Context, t Turn) (Reply, error) {
	checkout, c, err := r.recall(ctx, t)
	if err != nil {
		return Reply{}, err
	}
	if !t.Continued {
		c.Returns, c.Open = 0, nil
	}
	job := loop.Job{GateOnly: true}
	if err := r.locate(ctx, Change{Dir: checkout.Dir, Base: c.base(ctx, checkout), Worktree: true}, &job); err != nil {
		return Reply{}, err
	}
	files, filesErr := job.Repo.TreeOf(ctx, job.Head)
	base, baseErr := job.Repo.TreeOf(ctx, job.Base.Commit)
	if err := errors.Join(filesErr, baseErr); err != nil {
		return Reply{}, err
	}

	var reply Reply
	switch files {
	case base:
		c.Open = nil
	case c.Seen:
		reply = c.leaveToPerson()
	default:
		rec, err := r.carryOut(ctx, job)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Reply{}, err
		}
		reply = c.answer(rec)
	}
	c.Seen, c.Working = files, reply.ToAgent != ""
	// An agent is sent back only once that is counted.
	if err := c.save(); err != nil {
		return Reply{}, err
	}
	return reply, nil
}

// base is the default branch. Where that is the very branch that the agent commits to, it is the commit that the work began at.
func (c *conversation) base(ctx context.Context, checkout *git.Checkout) string {
	branch, err := checkout.DefaultBranch(ctx, "HEAD")
	head, _ := checkout.Resolve(ctx, "HEAD") // the next step meets the same error
	if err == nil && branch != head.Name {
		return branch
	}
	if _, err := checkout.Resolve(ctx, c.Start); err != nil {
		return "HEAD"
	}
	return c.Start
}

// answer decides who is to hear of a record.
func (c *conversation) answer(rec *evidence.Record) Reply {
	c.Open = annotate.Errors(annotate.List(rec))
	fresh := slices.DeleteFunc(slices.Clone(c.Open), c.told)
	if rec.Verdict == evidence.Blocked || len(fresh) == 0 || c.Returns >= maxReturns {
		return c.leaveToPerson()
	}
	c.Returns++
	return Reply{ToAgent: "autonom checked your change, and it is not done:\n" + annotate.Brief(fresh) +
		"If the task calls for one of these, or you did not cause it, leave it and tell the user so."}
}

// told ignores the line, which moves with any edit above it.
func (c *conversation) told(a annotate.Annotation) bool {
	return slices.ContainsFunc(c.Told, func(old annotate.Annotation) bool {
		old.Line = a.Line
		return old == a
	})
}

func (c *conversation) leaveToPerson() Reply {
	open := c.Open
	c.Open = nil
	if len(open) == 0 {
		return Reply{}
	}
	c.Told = open
	return Reply{ToPerson: "autonom: the gate fails.\n" + annotate.Brief(open) + "See all of it with `autonom verify --worktree`."}
}

func (r *Runner) recall(ctx context.Context, t Turn) (*git.Checkout, *conversation, error) {
	checkout, err := git.OpenCheckout(ctx, t.Dir)
	if err != nil {
		return nil, nil, err
	}
	mirror, err := r.loop.Mirror(ctx, checkout.Key())
	if err != nil {
		return nil, nil, err
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(checkout.Dir+"\x00"+t.Conversation)))
	c := &conversation{file: filepath.Join(filepath.Dir(mirror.Dir()), datadir.Agents, name)}
	text, err := os.ReadFile(c.file)
	if errors.Is(err, os.ErrNotExist) {
		return checkout, c, nil
	} else if err != nil {
		return nil, nil, err
	}
	return checkout, c, json.Unmarshal(text, c)
}

func (c *conversation) save() error {
	return atomicfile.Write(c.file, func(w io.Writer) error { return json.NewEncoder(w).Encode(c) })
}
