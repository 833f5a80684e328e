package main

import (
	"os"
	"regexp"
	"strings"

	"autonom/app/githubtest"
)

// peopleVerbs change things on GitHub.
var peopleVerbs = map[string]verb{
	"role": {"USER ROLE", func(s *story, a []string) { s.repo.SetRole(a[0], githubtest.Role(a[1])) }},
	"bot":  {"USER", func(s *story, a []string) { s.hub.AddBot(a[0]) }},
	"issue": {"USER TITLE TEXT", func(s *story, a []string) {
		s.printf("%d\n", s.repo.OpenIssue(githubtest.Issue{Author: a[0], Title: a[1], Body: s.text(a[2])}))
	}},
	"label":   {"USER N LABEL", func(s *story, a []string) { s.repo.Label(a[0], s.number(a[1]), a[2]) }},
	"unlabel": {"USER N LABEL", func(s *story, a []string) { s.repo.Unlabel(a[0], s.number(a[1]), a[2]) }},
	"comment": {"USER N TEXT", func(s *story, a []string) {
		id := s.repo.Comment(a[0], s.number(a[1]), s.text(a[2]))
		s.lastReactions = func() []githubtest.Reaction { return s.repo.CommentReactions(id) }
	}},
	"review":  {"USER N STATE TEXT [NOTE...]", (*story).review},
	"reply":   {"USER N THREAD TEXT", (*story).reply},
	"dismiss": {"USER N", func(s *story, a []string) { s.repo.DismissReview(a[0], s.number(a[1]), s.lastReview) }},
	"ready":   {"USER N", func(s *story, a []string) { s.repo.MarkReady(a[0], s.number(a[1])) }},
	"draft":   {"USER N", func(s *story, a []string) { s.repo.ConvertToDraft(a[0], s.number(a[1])) }},
	"close":   {"USER N", func(s *story, a []string) { s.repo.Close(a[0], s.number(a[1])) }},
	"reopen":  {"USER N", func(s *story, a []string) { s.repo.Reopen(a[0], s.number(a[1])) }},
	"merge":   {"USER N", func(s *story, a []string) { s.Check(s.repo.Merge(a[0], s.number(a[1]))) }},
	"push": {"USER BRANCH DIR [MESSAGE]", func(s *story, a []string) {
		sha, err := s.repo.Push(a[0], a[1], githubtest.Commit{FS: os.DirFS(s.MkAbs(a[2])), Message: optional(a, 3, "")})
		s.Check(err)
		s.printf("%s\n", sha)
	}},
	"rewind": {"USER BRANCH REV", func(s *story, a []string) { s.Check(s.repo.Rewind(a[0], a[1], a[2])) }},
	"check":  {"REV NAME CONCLUSION [TEXT] [APP]", (*story).setCheck},
	"workflow": {"REV FILE NAME CONCLUSION", func(s *story, a []string) {
		s.repo.SetCheck(a[0], githubtest.Check{Workflow: a[1], Name: a[2], Conclusion: strings.TrimPrefix(a[3], "pending")})
	}},
	"fail-pushes":      {"N", func(s *story, a []string) { s.repo.FailPushes(s.number(a[0])) }},
	"strict-workflows": {"", func(s *story, _ []string) { s.repo.StrictWorkflows() }},
	"status":           {"REV CONTEXT STATE [TEXT]", func(s *story, a []string) { s.repo.SetStatus(a[0], a[1], a[2], s.text(optional(a, 3, ""))) }},
	"pull":             {"USER BRANCH [TEXT]", func(s *story, a []string) { s.openPull(a, false) }},
	"fork":             {"USER BRANCH [TEXT]", func(s *story, a []string) { s.openPull(a, true) }},
	"enqueue": {"USER N", func(s *story, a []string) {
		sha, err := s.repo.Enqueue(a[0], s.number(a[1]))
		s.Check(err)
		s.Setenv("QUEUED", sha)
	}},
	"rerun": {"USER REV", func(s *story, a []string) { s.repo.RerunCheck(a[0], a[1]) }},
	"fault": {"PATH NTH TIMES STATUS", func(s *story, a []string) {
		s.hub.Inject(githubtest.Fault{Path: a[0], Nth: s.number(a[1]), Times: s.number(a[2]), Status: s.number(a[3])})
	}},
	"mend":         {"", func(s *story, _ []string) { s.hub.ClearFaults() }},
	"refuse-pulls": {"BOOL", func(s *story, a []string) { s.repo.RefuseActionsPulls(a[0] == "true") }},
	"signatures":   {"GLOB", func(s *story, a []string) { s.repo.RequireSignatures(a[0]) }},
}

func (s *story) github(args []string) {
	v, ok := peopleVerbs[args[0]]
	if !ok {
		v, ok = readVerbs[args[0]]
	}
	if !ok {
		v, ok = threadVerbs[args[0]]
	}
	if !ok {
		s.Fatalf("github has no verb %q; see github_test.go", args[0])
	}
	defer func() {
		// The stand-in panics at a mistake in the story, which must not end the other stories.
		switch problem := recover().(type) {
		case nil:
		case string:
			s.Fatalf("%s", problem)
		default:
			panic(problem)
		}
	}()
	s.printf("") // or an empty answer would leave the last command's output in place
	v.run(s, "github "+args[0], args[1:])
}

func (s *story) text(arg string) string {
	if file, ok := strings.CutPrefix(arg, "@"); ok && !strings.Contains(file, " ") {
		return s.ReadFile(file)
	}
	return arg
}

var reviewNote = regexp.MustCompile(`^(.+?):(\d+): (.+)`)

func (s *story) review(a []string) {
	review := githubtest.Review{State: strings.ToUpper(a[2]), Body: s.text(a[3])}
	for _, arg := range a[4:] {
		for line := range strings.Lines(strings.TrimSpace(s.text(arg))) {
			m := reviewNote.FindStringSubmatch(line)
			if m == nil {
				s.Fatalf("a note is 'PATH:LINE: text', not %q", line)
			}
			review.Comments = append(review.Comments, githubtest.ReviewComment{Path: m[1], Line: s.number(m[2]), Body: m[3]})
		}
	}
	s.lastReview = s.repo.Review(a[0], s.number(a[1]), review)
	if threads := s.threads(a[1]); len(review.Comments) > 0 {
		s.wroteInThread(threads[len(threads)-1].ID)
	}
}

func (s *story) reply(a []string) {
	threads, n := s.threads(a[1]), s.number(a[2])
	if n < 1 || n > len(threads) {
		s.Fatalf("there is no thread %d among %d", n, len(threads))
	}
	s.wroteInThread(s.repo.ReplyInThread(a[0], s.number(a[1]), threads[n-1].ID, s.text(a[3])))
}

func (s *story) wroteInThread(id int64) {
	s.lastReactions = func() []githubtest.Reaction { return s.repo.ReviewCommentReactions(id) }
}

// threads returns the first comment of each.
func (s *story) threads(number string) (firsts []githubtest.ReviewComment) {
	for _, c := range s.repo.ReviewComments(s.number(number)) {
		if c.InReplyTo == 0 {
			firsts = append(firsts, c)
		}
	}
	return firsts
}

func (s *story) setCheck(a []string) {
	c := githubtest.Check{Name: a[1], App: optional(a, 4, "")}
	if a[2] != "pending" {
		c.Conclusion = a[2]
	}
	if text := s.text(optional(a, 3, "")); c.App == "" {
		c.Log = text
	} else {
		c.Title, c.Summary = c.Name, text
	}
	s.repo.SetCheck(a[0], c)
}

func (s *story) openPull(a []string, fork bool) {
	issue := githubtest.Issue{Author: a[0], Title: a[1], Body: s.text(optional(a, 2, ""))}
	_, err := s.repo.OpenPull(githubtest.Pull{Issue: issue, Head: a[1], Fork: fork})
	s.Check(err)
}
