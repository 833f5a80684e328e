package thread

// This file reads the discussion of a task's issue.

import (
	"context"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/redact"
	"autonom/evidence/spec"
)

// maxDiscussion bounds the remarks of an issue and of its links together, in bytes.
const maxDiscussion = 32 << 10

// A Subject is the run for which a discussion is read.
type Subject struct {
	*task.Request
	Task task.Task
	Runs task.Runs // all of the task's
	Self string    // autonom's login
}

// A Result is what was read for a run.
type Result struct {
	evidence.Discussion
	Reading evidence.Reading
	// Base is the branch that the task names as the one to start from, if it names any.
	Base string
}

// Read gathers what a run's builder is to see beside the task's text. An error is worth another try.
func Read(ctx context.Context, repo *gh.Session, secrets *redact.Redactor, s Subject) (res Result, err error) {
	r := newReader(repo, secrets, s.Runs.LastApproved(), maxDiscussion)
	written := []source{{on: s.Issue.Number, text: spec.Read(s.Text()).Text}}
	res.Base = task.NamedBase(written[0].text)
	var posts []*post
	if s.Kind == task.ForIssue {
		if posts, err = r.readIssue(ctx, s, &res.Base); err != nil {
			return res, err
		}
	}
	for _, p := range byWeight(posts) {
		written = append(written, sourceOf(p, s.Issue.Number))
	}
	written = slices.Insert(written, 1, s.orders()...)
	linked, err := r.readLinks(ctx, s, written)
	if err != nil {
		return res, err
	}

	// What a link says is worth more than a crowd's comments, and less than a maintainer's.
	ordered := byWeight(posts)
	maintainers := len(slices.DeleteFunc(slices.Clone(posts), func(p *post) bool { return !p.Maintainer }))
	descriptions := slices.DeleteFunc(slices.Clone(linked), func(p *post) bool { return p.thing != link })
	underLinks := slices.DeleteFunc(slices.Clone(linked), func(p *post) bool { return p.thing == link })
	r.fit(slices.Concat(ordered[:maintainers], descriptions, ordered[maintainers:], byWeight(underLinks)))
	res.Remarks = remarksOf(slices.Concat(posts, linked))

	shown := slices.Concat(written[:1], s.orders())
	for _, p := range slices.Concat(ordered, linked) {
		if p.read && !p.ByBot { // A bot's images are badges and charts.
			shown = append(shown, sourceOf(p, s.Issue.Number))
		}
		if p.read && p.Linked != 0 && !slices.Contains(r.Linked, p.Linked) {
			r.Linked = append(r.Linked, p.Linked)
		}
	}
	if res.Screenshots, err = r.readScreenshots(ctx, shown); err != nil {
		return res, err
	}
	for _, request := range s.Round.Requests {
		r.Add(request.Reading)
	}
	res.Reading = r.Reading
	return res, nil
}

// readIssue gives the comments on the task's own issue. It sets base if a maintainer has named one, there or in a command.
func (r *Reader) readIssue(ctx context.Context, s Subject, base *string) ([]*post, error) {
	comments, err := r.repo.Comments(ctx, s.Issue.Number)
	if gh.Refused(err) {
		r.Omit("conversation", refused)
	} else if err != nil {
		return nil, err
	}
	r.Through = new(int64)
	if len(comments) > 0 {
		*r.Through = comments[len(comments)-1].ID
	}
	// Our own comments may hold a card with the change, and commands reach a run as its answers.
	began := s.Runs[0].Issue.Updated
	comments = slices.DeleteFunc(comments, func(c gh.Comment) bool {
		isOrder := command.IsOrder(c.Body) && !c.Created.Before(began) && task.NamedBase(c.Body) == ""
		return c.IsOwn(s.Self) || isOrder
	})
	posts, err := r.admit(ctx, "comment", comments...)
	for _, answer := range s.Round.Answers {
		*base = task.LaterBase(*base, answer.Words)
	}
	for _, p := range posts {
		p.KnowsChange = s.showedWorkBefore(p.Updated)
		if p.Maintainer {
			*base = task.LaterBase(*base, p.Text)
		}
	}
	return posts, err
}

// showedWorkBefore reports whether the work that the run goes on with could be seen on GitHub at some time.
func (s Subject) showedWorkBefore(at time.Time) bool {
	continues := s.Round.Continues || s.Task.Shared
	return continues && s.Task.HasWork && !at.Before(s.Task.Opened.Truncate(time.Second))
}

// A source is a text whose links and images count.
type source struct {
	on          int // the issue or pull request that shows it, or 0
	text        string
	knowsChange bool
}

func sourceOf(p *post, issue int) source {
	if p.Linked != 0 {
		issue = p.Linked
	}
	return source{on: issue, text: p.Text, knowsChange: p.KnowsChange}
}

// orders gives the texts that maintainers have sent with their commands and reviews.
func (s Subject) orders() (sources []source) {
	for _, request := range s.Round.Requests {
		sources = append(sources, source{on: s.Task.Pull, text: request.Text, knowsChange: true})
		for _, remark := range request.Remarks {
			if !strings.HasSuffix(remark.By, "[bot]") {
				sources = append(sources, source{on: s.Task.Pull, text: remark.Text, knowsChange: true})
			}
		}
	}
	for _, answer := range slices.Backward(s.Round.Answers) {
		sources = append(sources, source{on: s.Task.Pull, text: answer.Words, knowsChange: s.Task.HasWork})
	}
	return sources
}

// NoteMissed adds to a reading the comments that people have written on the issue since.
func NoteMissed(ctx context.Context, repo *gh.Session, issue task.Issue, reading *evidence.Reading) error {
	if reading.Through == nil || issue.Comments == 0 {
		return nil
	}
	comments, err := repo.Comments(ctx, issue.Number)
	if gh.Refused(err) {
		return nil
	}
	for _, c := range comments {
		if c.ID > *reading.Through && !c.ByBot && !command.IsOrder(c.Body) {
			reading.Omit("comment", "that came during the run")
		}
	}
	return err
}
