package githubtest

// This file lets people change what was written earlier.

import (
	"fmt"
	"time"
)

// EditComment replaces the text of a comment, in a conversation or in a review's thread, as its author.
func (r *Repo) EditComment(id int64, body string) {
	r.s.act(func() {
		if note := r.findReviewComment(id); note != nil {
			note.Body, note.updated = body, time.Now()
			return
		}
		m := r.mustComment(id)
		changes := object{"body": object{"from": m.Body}}
		m.Body, m.updated = body, time.Now()
		r.emitComment("edited", m.Author, m, object{"changes": changes})
	})
}

// HideComment collapses a comment of a conversation, as a maintainer does with spam.
func (r *Repo) HideComment(id int64) { r.s.locked(func() { r.mustComment(id).hidden = true }) }

func (r *Repo) mustComment(id int64) *comment {
	m := r.findComment(id)
	if m == nil {
		panic(fmt.Sprintf("githubtest: %s has no comment %d", r.FullName, id))
	}
	return m
}
