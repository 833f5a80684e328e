package thread

// This file follows the links to other issues and pull requests, one step far.

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence/lazy"
)

const (
	// maxLinked is how many linked issues are read, and maxTried how many numbers are tried for them.
	maxLinked, maxTried = 5, 15
	// link is what the card calls the description of a linked issue or pull request.
	link = "link"
)

// reference matches what GitHub turns into a link to an issue: #1, GH-1, owner/name#1, or the address itself.
var reference = lazy.Compile(`(?i)(?:(?:^|[^\w&/#-])(?:([\w.-]+/[\w.-]+)?#|gh-)|(https?://[^/\s]+/[\w.-]+/[\w.-]+)/(?:issues|pull)/)([1-9]\d{0,8})\b`)

// references lists the issues that a text links: the numbers of those in repo, and the names of all others.
func references(text string, repo task.Repository) (numbers []int, elsewhere []string) {
	page := strings.TrimSuffix(repo.CloneURL, ".git")
	for _, m := range reference.FindAllStringSubmatch(command.Prose(text), -1) {
		named := m[1] + m[2]
		if named == "" || strings.EqualFold(named, repo.String()) || strings.EqualFold(named, page) {
			number, _ := strconv.Atoi(m[3]) // The pattern has checked it.
			numbers = append(numbers, number)
		} else {
			elsewhere = append(elsewhere, named+"#"+m[3])
		}
	}
	return numbers, elsewhere
}

// readLinks gives the descriptions and comments of the issues that the sources link.
func (r *Reader) readLinks(ctx context.Context, s Subject, sources []source) (posts []*post, err error) {
	seen := map[string]bool{fmt.Sprint(s.Issue.Number): true, fmt.Sprint(s.Task.Pull): true}
	isNew := func(name string) bool {
		was := seen[name]
		seen[name] = true
		return !was
	}
	found, tried := 0, 0
	for _, from := range sources {
		numbers, elsewhere := references(from.text, s.Repo)
		for _, name := range elsewhere {
			if isNew(name) {
				r.Omit(link, "to another repository")
			}
		}
		for _, number := range numbers {
			if !isNew(fmt.Sprint(number)) {
				continue
			}
			if found == maxLinked || tried == maxTried {
				r.Omit(link, fmt.Sprintf("beyond the first %d", maxLinked))
				continue
			}
			tried++
			more, err := r.readLink(ctx, s, number)
			if gh.Refused(err) {
				r.Omit(link, refused)
			} else if err != nil {
				return nil, err
			}
			for _, p := range more {
				p.Linked, p.KnowsChange = number, from.knowsChange || s.showedWorkBefore(p.Updated) && p.thing != link
			}
			posts, found = append(posts, more...), found+min(len(more), 1)
		}
	}
	return posts, nil
}

func (r *Reader) readLink(ctx context.Context, s Subject, number int) ([]*post, error) {
	issue, err := r.repo.Issue(ctx, number)
	if err != nil || issue.Number == 0 { // A number that leads nowhere is no link on GitHub either.
		return nil, err
	}
	// GitHub does not say when a description was last edited, so any change to the issue counts as one.
	description := gh.Comment{Author: issue.OpenedBy, ByBot: issue.ByBot, Member: true, Updated: issue.Updated, Body: heading(issue) + "\n\n" + issue.Body}
	if description.IsOwn(s.Self) { // It may be an earlier draft of this very task, which an examiner must not see.
		r.Omit(link, "to autonom's own draft")
		return nil, nil
	}
	posts, err := r.admit(ctx, link, description)
	if err != nil || issue.Comments == 0 {
		return posts, err
	}
	comments, err := r.repo.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	comments = slices.DeleteFunc(comments, func(c gh.Comment) bool { return c.IsOwn(s.Self) || command.IsOrder(c.Body) })
	under, err := r.admit(ctx, "comment", comments...)
	return append(posts, under...), err
}

func heading(issue task.Issue) string {
	state, kind := "Closed", "issue"
	if issue.Open {
		state = "Open"
	}
	if issue.IsPull {
		kind = "pull request"
	}
	return fmt.Sprintf("%s %s: %s", state, kind, issue.Title)
}
