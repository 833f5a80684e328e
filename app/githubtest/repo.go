package githubtest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"autonom/evidence/lazy"
)

var repoRoutes = []route{
	{"GET " + repoPath, "metadata=read", func(c *call) reply { return answer(http.StatusOK, c.repo.json()) }},
}

var repoName = lazy.Compile(`^([\w-]+)/([\w.-]+)$`)

// A RepoSpec describes a new repository and its first commit.
type RepoSpec struct {
	FullName      string            // owner/name
	DefaultBranch string            // "main" if empty
	FS            fs.FS             // optional; executable bits and symbolic links are kept
	Files         map[string]string // path to content, on top of FS
	Public        bool              // any token may read it
}

// A Repo is a repository that an organisation owns.
type Repo struct {
	ID            int64
	Owner, Name   string
	FullName      string
	DefaultBranch string
	CloneURL      string // takes the user x-access-token, with a token as password
	GitDir        string // the bare repository, for reading with git

	s                 *Server
	roles             map[*user]Role
	issues            []*issue // pull requests too; number n is at index n-1
	comments          []*comment
	labels            []label
	releases          []Release // newest first
	public            bool
	refuseDrafts      bool
	refusePushes      bool
	failingPushes     int
	strictWorkflows   bool
	noActionsPulls    bool
	archived, deleted bool
	created, pushed   time.Time

	checks        []*checkRun
	statuses      []commitStatus    // the latest of each commit and context
	firstPushedTo map[string]string // commit to branch
	protection    Protection
	signedRefs    []*regexp.Regexp
	signed        map[string]bool // by commit
}

// CreateRepo creates a repository with one commit.
func (s *Server) CreateRepo(spec RepoSpec) (r *Repo, err error) {
	s.locked(func() { r, err = s.createRepo(spec) })
	if err != nil {
		return nil, fmt.Errorf("creating repository %q: %w", spec.FullName, err)
	}
	return r, nil
}

func (s *Server) createRepo(spec RepoSpec) (*Repo, error) {
	name, key := repoName.FindStringSubmatch(spec.FullName), strings.ToLower(spec.FullName)
	if name == nil || s.repos[key] != nil {
		return nil, errors.New("the name must be of the form owner/name, and not taken")
	}
	id := s.nextID()
	r := &Repo{
		ID: id, Owner: name[1], Name: name[2], FullName: spec.FullName,
		DefaultBranch: cmp.Or(spec.DefaultBranch, "main"),
		CloneURL:      s.URL + "/" + spec.FullName + ".git",
		GitDir:        filepath.Join(s.dir, fmt.Sprint(id, ".git")),
		s:             s, roles: map[*user]Role{}, public: spec.Public, created: time.Now(),
		firstPushedTo: map[string]string{}, signed: map[string]bool{},
	}
	if _, err := r.git(nil, "init", "--bare", "--template=", "--initial-branch="+r.DefaultBranch); err != nil {
		return nil, err
	}
	first := Commit{Message: "Initial commit", FS: spec.FS, Files: spec.Files}
	if _, err := r.commit(r.Owner, r.DefaultBranch, "", first); err != nil {
		return nil, err
	}
	s.user(r.Owner).kind = "Organization"
	s.repos[key], s.account = r, cmp.Or(s.account, r.Owner)
	return r, nil
}

// RefuseDrafts switches on or off the 422 of a repository without draft pull requests.
func (r *Repo) RefuseDrafts(refuse bool) { r.s.locked(func() { r.refuseDrafts = refuse }) }

// RefusePushes switches on or off a ruleset that declines the App's pushes with GH013.
func (r *Repo) RefusePushes(refuse bool) { r.s.locked(func() { r.refusePushes = refuse }) }

// FailPushes has the App's next n pushes rejected, for a fault on GitHub's side that passes.
func (r *Repo) FailPushes(n int) { r.s.locked(func() { r.failingPushes = n }) }

// StrictWorkflows has a push refused that leaves a branch with a workflow file other than the default branch's,
// although none of its commits changes that. GitHub does so at times, to an App that may not change workflows.
func (r *Repo) StrictWorkflows() { r.s.locked(func() { r.strictWorkflows = true }) }

func (r *Repo) apiURL() string  { return r.s.URL + "/repos/" + r.FullName }
func (r *Repo) htmlURL() string { return r.s.URL + "/" + r.FullName }

func (r *Repo) json() object {
	open := 0
	for _, i := range r.issues {
		if !i.Closed {
			open++
		}
	}
	o := object{
		"id": r.ID, "node_id": nodeID("R", r.ID), "name": r.Name, "full_name": r.FullName,
		"owner": r.s.userJSON(r.s.user(r.Owner)), "default_branch": r.DefaultBranch,
		"private": !r.public, "visibility": map[bool]string{false: "private", true: "public"}[r.public], "has_issues": true, "open_issues": open, "open_issues_count": open,
		"url": r.apiURL(), "html_url": r.htmlURL(), "svn_url": r.htmlURL(),
		"clone_url": r.CloneURL, "git_url": r.CloneURL, "ssh_url": r.CloneURL, "archived": r.archived, "pushed_at": stamp(r.pushed),
	}
	fill := func(value any, names string) {
		for name := range strings.FieldsSeq(names) {
			o[name] = value
		}
	}
	fill(stamp(r.created), "created_at updated_at")
	fill(nil, "description homepage language license mirror_url")
	fill(false, "disabled fork has_discussions has_downloads has_pages has_projects has_wiki")
	fill(0, "forks forks_count network_count size stargazers_count subscribers_count watchers watchers_count")
	addLinks(o, r.apiURL(), `archive assignees blobs branches collaborators comments commits compare contents
		contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment
		issue_events issues keys labels languages merges milestones notifications pulls releases stargazers
		statuses subscribers subscription tags teams trees`)
	return o
}
