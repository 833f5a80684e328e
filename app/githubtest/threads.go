package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

var threadRoutes = []route{
	{"GET " + pullPath + "/comments", "pull_requests=read", listReviewComments},
	{"POST " + pullPath + "/comments/{comment_id}/replies", "pull_requests=write", createReply},
	{"POST " + repoPath + "/pulls/comments/{comment_id}/reactions", "pull_requests=write", reactToReviewComment},
}

// A ReviewComment is a comment on a line of a pull request's diff.
type ReviewComment struct {
	ID, InReplyTo int64 // InReplyTo is the first comment of the thread, or 0 in that one
	Author, Path  string
	Line          int // 0 is a comment on the whole file
	Body          string
}

type reviewComment struct {
	ReviewComment
	review    *review
	reactions []Reaction
	updated   time.Time // zero unless it was edited
}

// ReplyInThread answers a review comment, and returns the answer's id.
// As on GitHub, the answer arrives in a COMMENTED review of its own.
func (r *Repo) ReplyInThread(by string, number int, commentID int64, body string) (id int64) {
	r.s.act(func() { id = r.addReply(by, r.mustPull(number), commentID, body).ID })
	return id
}

// ReviewComments lists the comments on a pull request's diff, replies included, oldest first.
func (r *Repo) ReviewComments(number int) []ReviewComment {
	return read(r.s, func() (list []ReviewComment) {
		for _, m := range r.mustPull(number).pull.reviewComments() {
			list = append(list, m.ReviewComment)
		}
		return list
	})
}

// ReviewCommentReactions lists the reactions to a review comment.
func (r *Repo) ReviewCommentReactions(id int64) []Reaction {
	return read(r.s, func() []Reaction {
		m := r.findReviewComment(id)
		if m == nil {
			panic(fmt.Sprintf("githubtest: %s has no review comment %d", r.FullName, id))
		}
		return slices.Clone(m.reactions)
	})
}

func (p *pull) reviewComments() (all []*reviewComment) {
	for _, v := range p.reviews {
		all = append(all, v.comments...)
	}
	return all
}

func (r *Repo) findReviewComment(id int64) *reviewComment {
	for _, i := range r.issues {
		if i.pull == nil {
			continue
		}
		for _, m := range i.pull.reviewComments() {
			if m.ID == id {
				return m
			}
		}
	}
	return nil
}

func (r *Repo) newReviewComment(v *review, m ReviewComment) *reviewComment {
	m.ID, m.Author = r.s.nextID(), v.author
	if m.InReplyTo != 0 {
		to := r.findReviewComment(m.InReplyTo)
		if to == nil || to.review.issue != v.issue {
			panic(fmt.Sprintf("githubtest: #%d has no review comment %d", v.issue.Number, m.InReplyTo))
		}
		m.InReplyTo, m.Path, m.Line = cmp.Or(to.InReplyTo, to.ID), to.Path, to.Line
	}
	return &reviewComment{ReviewComment: m, review: v}
}

func (r *Repo) addReply(by string, i *issue, to int64, body string) *reviewComment {
	return r.addReview(by, i, Review{State: "COMMENTED", Comments: []ReviewComment{{InReplyTo: to, Body: body}}}).comments[0]
}

func listReviewComments(c *call) reply {
	since := c.since()
	recent := slices.DeleteFunc(c.issue.pull.reviewComments(), func(m *reviewComment) bool { return m.review.submitted.Before(since) })
	if c.req.URL.Query().Get("direction") == "desc" {
		slices.Reverse(recent)
	}
	return page(c, recent, c.repo.reviewCommentJSON)
}

func createReply(c *call) reply {
	to := c.repo.findReviewComment(c.number("comment_id"))
	switch {
	case to == nil || to.review.issue != c.issue:
		return notFound()
	case to.InReplyTo != 0:
		return invalidBecause("PullRequestReviewComment", "Replies to replies are not supported")
	}
	return c.withCommentBody(func(body string) reply {
		return answer(http.StatusCreated, c.repo.reviewCommentJSON(c.repo.addReply(c.login(), c.issue, to.ID, body)))
	})
}

func reactToReviewComment(c *call) reply {
	if m := c.repo.findReviewComment(c.number("comment_id")); m != nil {
		return react(c, &m.reactions)
	}
	return notFound()
}

func (r *Repo) reviewCommentJSON(m *reviewComment) object {
	v := m.review
	pull, line := r.pullLinks(v.issue), max(m.Line, 1)
	self, html := fmt.Sprintf("%s/pulls/comments/%d", r.apiURL(), m.ID), fmt.Sprintf("%s#discussion_r%d", pull["html_url"], m.ID)
	o := object{
		"id": m.ID, "node_id": nodeID("PRRC", m.ID), "pull_request_review_id": v.id, "body": m.Body,
		"path": m.Path, "line": line, "original_line": line, "position": line, "original_position": line,
		"side": "RIGHT", "subject_type": "line", "diff_hunk": fmt.Sprintf("@@ -%d +%[1]d @@", line),
		"commit_id": v.commit, "original_commit_id": v.commit,
		"user": r.s.authorJSON(m.Author), "author_association": r.association(m.Author),
		"created_at": stamp(v.submitted), "updated_at": stamp(cmp.Or(m.updated, v.submitted)),
		"url": self, "html_url": html, "pull_request_url": pull["url"],
		"_links": object{"self": object{"href": self}, "html": object{"href": html}, "pull_request": object{"href": pull["url"]}},
	}
	if m.Line == 0 {
		o["subject_type"], o["diff_hunk"] = "file", ""
	}
	if m.InReplyTo != 0 {
		o["in_reply_to_id"] = m.InReplyTo
	}
	return o
}
