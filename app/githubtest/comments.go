package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

var commentRoutes = []route{
	{"GET " + issuePath + "/comments", readIssuesOrPulls, listComments},
	{"POST " + issuePath + "/comments", writeIssuesOrPulls, createComment},
	{"GET " + commentPath, readIssuesOrPulls, onComment(getComment)},
	{"PATCH " + commentPath, writeIssuesOrPulls, onComment(editComment)},
}

// A Comment is part of the conversation on an issue or pull request.
type Comment struct {
	ID     int64
	Author string
	Body   string
}

type comment struct {
	Comment
	issue            *issue
	created, updated time.Time
	reactions        []Reaction
	hidden           bool
}

// Comment writes a comment on an issue or pull request and returns its id.
func (r *Repo) Comment(by string, number int, body string) (id int64) {
	r.s.act(func() { id = r.addComment(by, r.mustIssue(number), body).ID })
	return id
}

// Comments lists the comments on an issue or pull request, oldest first.
func (r *Repo) Comments(number int) []Comment {
	return read(r.s, func() (list []Comment) {
		for _, m := range r.commentsOn(r.mustIssue(number)) {
			list = append(list, m.Comment)
		}
		return list
	})
}

func (r *Repo) commentsOn(i *issue) []*comment {
	return slices.DeleteFunc(slices.Clone(r.comments), func(m *comment) bool { return m.issue != i })
}

func (r *Repo) findComment(id int64) *comment {
	if at := slices.IndexFunc(r.comments, func(m *comment) bool { return m.ID == id }); at >= 0 {
		return r.comments[at]
	}
	return nil
}

func (r *Repo) addComment(by string, i *issue, body string) *comment {
	now := time.Now()
	m := &comment{Comment: Comment{r.s.nextID(), r.s.user(by).login, body}, issue: i, created: now, updated: now}
	r.comments = append(r.comments, m)
	r.emitComment("created", by, m, object{})
	return m
}

func (r *Repo) emitComment(action, by string, m *comment, payload object) {
	m.issue.updated = m.updated
	payload["issue"], payload["comment"] = r.issueJSON(m.issue), r.commentJSON(m)
	r.emit("issue_comment", action, by, payload)
}

// onComment finds the comment that the path names.
func onComment(handle func(*call, *comment) reply) func(*call) reply {
	return func(c *call) reply {
		if m := c.repo.findComment(c.number("comment_id")); m != nil {
			return handle(c, m)
		}
		return notFound()
	}
}

// withCommentBody hands on the text of the request, if GitHub would take it.
func (c *call) withCommentBody(handle func(body string) reply) reply {
	var in struct{ Body string }
	switch {
	case !c.decode(&in):
		return badJSON()
	case strings.TrimSpace(in.Body) == "":
		return invalidBecause("IssueComment", "Body cannot be blank")
	case tooLong(in.Body):
		return bodyTooLong("IssueComment")
	}
	return handle(in.Body)
}

func listComments(c *call) reply {
	since := c.since()
	recent := slices.DeleteFunc(c.repo.commentsOn(c.issue), func(m *comment) bool { return m.updated.Before(since) })
	return page(c, recent, c.repo.commentJSON)
}

func getComment(c *call, m *comment) reply { return answer(http.StatusOK, c.repo.commentJSON(m)) }

func createComment(c *call) reply {
	return c.withCommentBody(func(body string) reply {
		return answer(http.StatusCreated, c.repo.commentJSON(c.repo.addComment(c.login(), c.issue, body)))
	})
}

func editComment(c *call, m *comment) reply {
	if m.Author != c.login() {
		return c.violation("edit of a comment by " + m.Author)
	}
	return c.withCommentBody(func(body string) reply {
		changes := object{"body": object{"from": m.Body}}
		m.Body, m.updated = body, time.Now()
		c.repo.emitComment("edited", c.login(), m, object{"changes": changes})
		return getComment(c, m)
	})
}

func (r *Repo) commentJSON(m *comment) object {
	var minimized any
	if m.hidden {
		minimized = object{"reason": "spam"}
	}
	return object{
		"minimized": minimized, "id": m.ID, "node_id": nodeID("IC", m.ID), "body": m.Body,
		"user": r.s.authorJSON(m.Author), "author_association": r.association(m.Author),
		"created_at": stamp(m.created), "updated_at": stamp(m.updated),
		"url": fmt.Sprintf("%s/issues/comments/%d", r.apiURL(), m.ID), "issue_url": r.issueURL(m.issue),
		"html_url": fmt.Sprintf("%s/issues/%d#issuecomment-%d", r.htmlURL(), m.issue.Number, m.ID),
	}
}
