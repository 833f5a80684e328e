// Package exposure finds the jobs of a repository's CI that would give the code of an autonom/* branch a secret,
// a token that can write or a self-hosted runner, before any person has acted on it.
//
// What it cannot decide counts as exposed. It reads no environment's rules. Of other CI services it only notices the files.
package exposure

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"syscall"
)

const dir = ".github/workflows"

// usualBranches has one name of each kind that autonom pushes.
var usualBranches = []string{"autonom/issue-1", "autonom/bump-1", "autonom/schedule-name-1", "autonom/ci-0a1b2c3"}

// otherServices are the files by which other CI services are set up.
var otherServices = []string{
	".circleci", ".travis.yml", ".buildkite", "buildkite.yml", "Jenkinsfile", "azure-pipelines.yml", ".azure-pipelines",
	"appveyor.yml", ".appveyor.yml", ".cirrus.yml", ".drone.yml", ".woodpecker", ".woodpecker.yml", ".semaphore",
	"bitrise.yml", "codemagic.yaml", "cloudbuild.yaml", "buildspec.yml", ".teamcity", "netlify.toml", "vercel.json",
}

// A Target is where a commit is to go. Its zero value stands for any draft.
type Target struct {
	Branch string
	Base   string // the branch that the pull request is for
	Ready  bool   // the pull request is no draft
}

// A Job puts something within the reach of unread code.
type Job struct {
	File, Name, Event string
	Gives             []string
	Environment       string // whose rules may stop the job
	Holdable          bool   // by [skip ci]
}

// An Unread file sets up CI in a way that is not understood.
type Unread struct{ File, Why string }

// A Result is what Scan found.
type Result struct {
	Jobs   []Job
	Unread []Unread
	// Files counts the workflows.
	Files int
	// OnPush and OnPull say whether any job of the repository's own would start on that event.
	OnPush, OnPull bool
}

// Scan reads the CI that is set up in a repository's files.
func Scan(files fs.FS, target Target) (r Result) {
	for _, name := range otherServices {
		if _, err := fs.Lstat(files, name); err == nil {
			r.Unread = append(r.Unread, Unread{name, "it sets up a service other than GitHub Actions"})
		}
	}
	all := r.readAll(files)
	branches := usualBranches
	if target.Branch != "" {
		branches = []string{target.Branch}
	}
	for _, w := range all {
		var starts []start
		for _, target.Branch = range branches {
			starts = append(starts, w.starts(target, all)...)
		}
		for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
			r.addJob(w, name, starts, all)
		}
	}
	return r
}

func (r *Result) readAll(files fs.FS) (all []*workflow) {
	entries, err := fs.ReadDir(files, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		r.Unread = append(r.Unread, Unread{dir, err.Error()})
	}
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); ext != ".yml" && ext != ".yaml" || entry.IsDir() {
			continue
		}
		r.Files++
		name := path.Join(dir, entry.Name())
		w, err := read(files, name)
		if err != nil {
			r.Unread = append(r.Unread, Unread{name, err.Error()})
			continue
		}
		all = append(all, w)
	}
	return all
}

// addJob names a job once, for the first of its starts that exposes anything.
func (r *Result) addJob(w *workflow, name string, starts []start, all []*workflow) {
	named := false
	for _, s := range starts {
		if w.skips(name, s, map[string]bool{}) {
			continue
		}
		j := w.Jobs[name]
		if !j.isAutonom() {
			r.OnPush = r.OnPush || s.event == "push"
			r.OnPull = r.OnPull || s.event == "pull_request"
		}
		if named || !w.hasCode(j, s) {
			continue
		}
		if gives := w.gives(j, s, nil, all); len(gives) > 0 {
			r.Jobs = append(r.Jobs, Job{File: w.file, Name: name, Event: s.event, Gives: gives, Environment: j.environment(), Holdable: s.holdable})
			named = true
		}
	}
}
