package main

import (
	"cmp"
	"net/http"
	"os/exec"
	"strings"

	"autonom/app/githubtest"
)

// readVerbs print what a person would see on GitHub.
var readVerbs = map[string]verb{
	"pr": {"N", func(s *story, a []string) {
		for _, p := range s.repo.Pulls() {
			if p.Number == s.number(a[0]) {
				s.printf("draft: %t\nstate: %s\nhead: %s\nsha: %s\ntitle: %s\n\n%s\n", p.Draft, stateOf(p), p.Head, p.HeadSHA, p.Title, p.Body)
				return
			}
		}
		s.Fatalf("there is no pull request %s", a[0])
	}},
	"prs": {"", func(s *story, _ []string) {
		for _, p := range s.repo.Pulls() {
			s.printf("#%d %s %s\n", p.Number, stateOf(p), p.Head)
		}
	}},
	"comments": {"N", func(s *story, a []string) {
		for _, c := range s.repo.Comments(s.number(a[0])) {
			s.printf("%s: %s\n", c.Author, c.Body)
		}
	}},
	"threads": {"N", func(s *story, a []string) {
		for _, first := range s.threads(a[0]) {
			s.printf("%s:%d %s: %s\n", first.Path, first.Line, first.Author, first.Body)
			for _, c := range s.repo.ReviewComments(s.number(a[0])) {
				if c.InReplyTo == first.ID {
					s.printf("  %s: %s\n", c.Author, c.Body)
				}
			}
		}
	}},
	"reactions": {"[N]", (*story).reactions},
	"checks": {"REV", func(s *story, a []string) {
		for _, c := range s.repo.Checks(a[0]) {
			s.printf("%s/%s: %s: %s\n%s\n", c.App, c.Name, cmp.Or(c.Conclusion, "pending"), c.Title, c.Summary)
		}
		for _, mark := range s.repo.Annotations(a[0]) {
			s.printf("%s at %s:%d: %s\n", mark.Level, mark.Path, mark.Line, mark.Message)
		}
	}},
	"file": {"REV PATH", func(s *story, a []string) {
		text, err := s.repo.File(a[0], a[1])
		s.Check(err)
		s.printf("%s", text)
	}},
	"log":    {"REV", (*story).log},
	"writes": {"", (*story).writes},
}

func stateOf(p githubtest.Pull) string {
	switch {
	case p.Merged:
		return "merged"
	case p.Closed:
		return "closed"
	}
	return "open"
}

func (s *story) reactions(a []string) {
	list := s.lastReactions
	if len(a) > 0 {
		list = func() []githubtest.Reaction { return s.repo.Reactions(s.number(a[0])) }
	} else if list == nil {
		s.Fatalf("the story has written no comment")
	}
	for _, r := range list() {
		s.printf("%s: %s\n", r.Author, r.Content)
	}
}

func (s *story) log(a []string) {
	git := exec.Command("git", "--git-dir", s.repo.GitDir, "log", "--topo-order", "--format=%H %an: %s", a[0], "--")
	git.Env = s.env
	out, err := git.CombinedOutput()
	if err != nil {
		s.Fatalf("%v: %s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		sha, rest, _ := strings.Cut(line, " ")
		s.printf("%s %s", map[bool]string{true: "signed", false: "unsigned"}[s.repo.Signed(sha)], rest)
	}
}

func (s *story) writes([]string) {
	requests := s.hub.Requests()
	for _, r := range requests[s.requestsSeen:] {
		onlyReads := strings.HasSuffix(r.Path, "/git-upload-pack") || strings.HasSuffix(r.Path, "/access_tokens") || r.Path == "/installation/token"
		if r.Method != http.MethodGet && !onlyReads {
			s.printf("%v\n", r)
		}
	}
	s.requestsSeen = len(requests)
}
