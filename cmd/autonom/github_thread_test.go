package main

// These commands are for the stories of what autonom reads around a task. NTH counts from 1.
//
//	told TEXT                          print the last call that told TEXT
//	later                              wait until GitHub's clock, which counts seconds, has moved on
//	github attach NAME TEXT            upload a PNG that holds TEXT, and set $NAME to its address
//	github edit USER N TEXT            replace an issue's description
//	github edit-comment N NTH TEXT
//	github edit-thread N THREAD TEXT   replace a thread's first comment
//	github hide N NTH
//	github defaults public|private DIR create acme/.github from DIR, or push DIR to it
//	github base N                      print the branch that a pull request is for

import (
	"encoding/base64"
	"os"
	"slices"
	"strings"
	"time"

	"autonom/app/githubtest"
)

var threadVerbs = map[string]verb{
	"attach": {"NAME TEXT", func(s *story, a []string) { s.Setenv(a[0], s.hub.Attach([]byte("\x89PNG\r\n\x1a\n"+a[1]+"\n"))) }},
	"edit":   {"USER N TEXT", func(s *story, a []string) { s.repo.EditBody(a[0], s.number(a[1]), s.text(a[2])) }},
	"edit-comment": {"N NTH TEXT", func(s *story, a []string) {
		s.repo.EditComment(s.repo.Comments(s.number(a[0]))[s.number(a[1])-1].ID, s.text(a[2]))
	}},
	"edit-thread": {"N THREAD TEXT", func(s *story, a []string) { s.repo.EditComment(s.threads(a[0])[s.number(a[1])-1].ID, s.text(a[2])) }},
	"hide":        {"N NTH", func(s *story, a []string) { s.repo.HideComment(s.repo.Comments(s.number(a[0]))[s.number(a[1])-1].ID) }},
	"defaults":    {"VISIBILITY DIR", (*story).setDefaults},
	"base": {"N", func(s *story, a []string) {
		for _, p := range s.repo.Pulls() {
			if p.Number == s.number(a[0]) {
				s.printf("%s\n", p.Base)
			}
		}
	}},
}

func (s *story) setDefaults(a []string) {
	var err error
	files := os.DirFS(s.MkAbs(a[1]))
	if s.defaults == nil {
		s.defaults, err = s.hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/.github", FS: files, Public: a[0] == "public"})
	} else {
		_, err = s.defaults.Push("maintainer", "main", githubtest.Commit{FS: files})
	}
	s.Check(err)
}

func (s *story) told(a []string) {
	for _, call := range slices.Backward(s.model.Requests()) {
		text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(call.Prompt))
		s.Check(err)
		if strings.Contains(string(text), a[0]) {
			s.printf("%s", text)
			return
		}
	}
	s.Fatalf("no call has told %q", a[0])
}

func (s *story) later([]string) {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}
