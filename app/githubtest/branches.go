package githubtest

import (
	"cmp"
	"fmt"
	"strings"
)

// A refUpdate moves a ref. Either end is noCommit where the ref does not exist.
type refUpdate struct{ ref, from, to string }

// Push adds a person's commit to a branch and returns its hash.
// A new branch starts from the default branch.
func (r *Repo) Push(by, branch string, c Commit) (sha string, err error) {
	r.s.act(func() {
		from, parent := r.tip(heads+branch), ""
		if c.Onto != "" {
			parent = r.resolve(c.Onto)
			if parent == "" {
				err = fmt.Errorf("pushing %s: %s has no commit %q", branch, r.FullName, c.Onto)
				return
			}
		} else if !c.Orphan {
			parent = cmp.Or(from, r.tip(heads+r.DefaultBranch))
		}
		c.Message = cmp.Or(c.Message, "Change files")
		if sha, err = r.commit(by, branch, parent, c); err == nil {
			err = r.refMoved(by, refUpdate{heads + branch, cmp.Or(from, noCommit), sha})
		}
	})
	return sha, err
}

// Rewind is a person's force push of any revision, such as "main" or "topic~1", to a branch.
func (r *Repo) Rewind(by, branch, rev string) (err error) {
	r.s.act(func() {
		if to := r.resolve(rev); to == "" {
			err = fmt.Errorf("rewinding %s: %s has no commit %q", branch, r.FullName, rev)
		} else {
			err = r.moveRef(by, heads+branch, to)
		}
	})
	return err
}

// DeleteBranch deletes a branch, which closes the pull requests that use it.
func (r *Repo) DeleteBranch(by, branch string) (err error) {
	r.s.act(func() {
		if r.tip(heads+branch) == "" {
			err = fmt.Errorf("deleting %s: %s has no such branch", branch, r.FullName)
		} else {
			err = r.moveRef(by, heads+branch, noCommit)
		}
	})
	return err
}

// Branches maps each branch's name to its commit.
func (r *Repo) Branches() (map[string]string, error) {
	out, err := r.git(nil, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", heads)
	branches := map[string]string{}
	for line := range strings.Lines(out) {
		sha, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		branches[name] = sha
	}
	return branches, err
}

// Head returns a branch's commit, or "" if there is no such branch.
func (r *Repo) Head(branch string) string { return r.tip(heads + branch) }

// File returns a file's content at a branch or commit.
func (r *Repo) File(rev, path string) (string, error) {
	return r.git(nil, "cat-file", "blob", "--end-of-options", rev+":"+path)
}

func (r *Repo) moveRef(by, ref, to string) error {
	from := cmp.Or(r.tip(ref), noCommit)
	if _, err := r.git(nil, "update-ref", ref, to, from); err != nil {
		return err
	}
	return r.refMoved(by, refUpdate{ref, from, to})
}

// refMoved announces a push and brings pull requests up to date with it.
func (r *Repo) refMoved(by string, u refUpdate) error {
	if u.from == u.to || strings.HasPrefix(u.ref, "refs/autonom/") {
		return nil
	}
	r.notePush(u.ref, u.to)
	created, deleted := u.from == noCommit, u.to == noCommit
	r.emit("push", "", by, object{
		"ref": u.ref, "before": u.from, "after": u.to, "created": created, "deleted": deleted,
		"forced": !created && !deleted && r.mergeBase(u.from, u.to) != u.from,
		"pusher": object{"name": by},
	})
	for _, i := range r.issues {
		if i.pull == nil || i.Closed {
			continue
		}
		isHead, isBase := u.ref == heads+i.pull.head, u.ref == heads+i.pull.base
		switch {
		case deleted && (isHead || isBase):
			r.setClosed(by, i, true)
		case isHead:
			if err := r.syncPull(i); err != nil {
				return err
			}
			r.emitIssue("synchronize", by, i, object{"before": u.from, "after": u.to})
		}
	}
	return nil
}
