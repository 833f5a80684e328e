// Package thread reads what a colleague would read before working on a task: the comments on its issue, the issues
// that those link, the screenshots, and the threads of a review.
//
// Only people with write access instruct. Anyone else's words are quoted, and only if they still stand as they did
// when a maintainer last labelled or commanded. Hidden text is removed, every size is bounded, and whatever is
// left unread is counted for the card.
package thread

import (
	"context"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/gh"
	"autonom/evidence"
	"autonom/evidence/redact"
	"autonom/evidence/report"
	"autonom/evidence/spec"
)

const (
	// maxRemark bounds one remark in bytes, and perRemark is what each costs beside its text.
	maxRemark, perRemark = 8 << 10, 128
	// maxStrangers is how many authors with no known tie to the repository are asked about. Further ones are only quoted.
	maxStrangers = 30
)

// Why a comment is left unread.
const (
	hidden  = "hidden on GitHub"
	late    = "written or edited after the label or command, without write access"
	noRoom  = "beyond the size limit"
	clipped = "in part, for length"
	refused = "that GitHub would not show"
)

// A Reader turns comments into remarks, as far as its room goes.
type Reader struct {
	evidence.Reading

	repo     *gh.Session
	secrets  *redact.Redactor
	approved time.Time // when a maintainer last labelled or commanded, by GitHub's clock
	room     int       // in bytes
	writers  map[string]bool
}

func newReader(repo *gh.Session, secrets *redact.Redactor, approved time.Time, room int) *Reader {
	return &Reader{repo: repo, secrets: secrets, approved: approved, room: room, writers: map[string]bool{}}
}

// A post is a comment on its way to becoming a remark.
type post struct {
	gh.Comment
	evidence.Remark
	thing string // what the card calls it
	read  bool
}

// admit gives the comments that may be read, without their hidden text.
func (r *Reader) admit(ctx context.Context, thing string, comments ...gh.Comment) (posts []*post, err error) {
	for _, c := range comments {
		p := &post{Comment: c, thing: thing}
		if p.Maintainer, err = r.canWrite(ctx, c); err != nil {
			return nil, err
		}
		switch {
		case c.Hidden:
			r.Omit(thing, hidden)
			continue
		case !p.Maintainer && c.Updated.After(r.approved):
			r.Omit(thing, late)
			continue
		}
		visible := spec.Read(c.Body)
		r.Strip(visible.Stripped...)
		p.By, p.Text = c.Author, strings.TrimSpace(r.secrets.String(visible.Text))
		if p.Text != "" {
			posts = append(posts, p)
		} else if len(c.Body) > spec.MaxTask {
			r.Omit(thing, noRoom)
		}
	}
	return posts, nil
}

func (r *Reader) canWrite(ctx context.Context, c gh.Comment) (bool, error) {
	login := strings.ToLower(c.Author)
	allowed, known := r.writers[login]
	if known || c.ByBot || login == "" || !c.Member && len(r.writers) >= maxStrangers {
		return allowed, nil
	}
	allowed, err := r.repo.CanWrite(ctx, c.Author)
	r.writers[login] = allowed
	return allowed, err
}

// fit marks as read the posts that there is room for, in the order given.
func (r *Reader) fit(posts []*post) {
	for _, p := range posts {
		text := report.Clip(p.Text, maxRemark)
		if len(text)+perRemark > r.room {
			r.Omit(p.thing, noRoom)
			continue
		}
		if text != p.Text {
			r.Omit(p.thing, clipped)
		}
		p.Text, p.read = text, true
		r.room -= len(text) + perRemark
		if p.thing == "comment" {
			r.Comments++
		}
	}
}

// byWeight orders posts as room is given to them: maintainers, then other people, then bots, and the newest of each first.
func byWeight(posts []*post) []*post {
	rank := func(p *post) int {
		switch {
		case p.Maintainer:
			return 0
		case p.ByBot:
			return 2
		}
		return 1
	}
	sorted := slices.Clone(posts)
	slices.Reverse(sorted)
	slices.SortStableFunc(sorted, func(a, b *post) int { return rank(a) - rank(b) })
	return sorted
}

func remarksOf(posts []*post) (remarks []evidence.Remark) {
	for _, p := range posts {
		if p.read {
			remarks = append(remarks, p.Remark)
		}
	}
	return remarks
}
