package githubtest

// This file serves what is read of a dependency: its tags, its history, its files and its advisories.

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// advisoriesPath is the one route that the trimmed API description lacks.
const advisoriesPath = "/advisories"

var dependencyRoutes = []route{
	{"GET " + repoPath + "/tags", "metadata=read", listTags},
	{"GET " + repoPath + "/compare/{basehead}", "contents=read", compareCommits},
	{"GET " + repoPath + "/contents/{path}", "contents=read", getContents},
	{"GET " + advisoriesPath, "metadata=read", listAdvisories},
}

// mayBeAnonymous reports whether a call without credentials reads only what is public.
func (c *call) mayBeAnonymous(r route) bool {
	repo := c.visibleRepo(c.params["owner"] + "/" + c.params["repo"])
	public := r.path() == advisoriesPath || repo != nil && repo.public && r.needs != appJWT
	return public && c.req.Method == http.MethodGet && c.req.Header.Get("Authorization") == ""
}

// Tag points a tag at a revision, and returns its commit.
func (r *Repo) Tag(name, rev string) (commit string, err error) {
	r.s.locked(func() {
		commit = r.mustCommit(rev)
		_, err = r.git(nil, "update-ref", "refs/tags/"+name, commit)
	})
	return commit, err
}

func listTags(c *call) reply {
	out, _ := c.repo.git(nil, "for-each-ref", "--sort=-v:refname", "--format=%(refname:strip=2) %(objectname) %(*objectname)", "refs/tags")
	return page(c, slices.Collect(strings.Lines(out)), func(line string) object {
		words := strings.Fields(line)
		name, sha := words[0], words[len(words)-1]
		url := c.repo.apiURL() + "/commits/" + sha
		return object{"name": name, "node_id": nodeID("REF", name), "commit": object{"sha": sha, "url": url}, "zipball_url": url, "tarball_url": url}
	})
}

// compareCommits answers as GitHub does past the last page: with no commits and no files.
func compareCommits(c *call) reply {
	from, to, _ := strings.Cut(c.params["basehead"], "...")
	base, head := c.repo.resolve(from), c.repo.resolve(to)
	common := c.repo.mergeBase(base, head)
	if common == "" {
		return notFound()
	}
	count := func(from, to string) int {
		out, _ := c.repo.git(nil, "rev-list", from+".."+to)
		return strings.Count(out, "\n")
	}
	status := "diverged"
	switch {
	case base == head:
		status = "identical"
	case common == head:
		status = "behind"
	case common == base:
		status = "ahead"
	}
	url := c.repo.apiURL() + "/compare/" + base + "..." + head
	o := object{
		"url": url, "status": status, "ahead_by": count(base, head), "behind_by": count(head, base), "total_commits": count(base, head),
		"base_commit": c.repo.bareCommitJSON(base), "merge_base_commit": c.repo.bareCommitJSON(common), "commits": []object{},
	}
	addLinks(o, url, "html permalink diff patch")
	return answer(http.StatusOK, o)
}

func (r *Repo) bareCommitJSON(sha string) object {
	url := r.apiURL() + "/commits/" + sha
	return object{
		"url": url, "sha": sha, "node_id": nodeID("C", sha), "html_url": url, "comments_url": url + "/comments",
		"author": nil, "committer": nil, "parents": []object{},
		"commit": object{"url": url, "author": nil, "committer": nil, "message": "", "comment_count": 0, "tree": object{"sha": sha, "url": url}},
	}
}

// getContents serves files only. As on GitHub, the ref may be any commit that the repository stores, even a fork's.
func getContents(c *call) reply {
	file, commit := c.params["path"], c.repo.resolve(cmp.Or(c.req.URL.Query().Get("ref"), "HEAD"))
	if commit == "" {
		return notFound()
	}
	text, err := c.repo.git(nil, "cat-file", "blob", commit+":"+file)
	if err != nil {
		return notFound()
	}
	url := c.repo.apiURL() + "/contents/" + file
	o := object{
		"type": "file", "encoding": "base64", "size": len(text), "name": path.Base(file), "path": file, "sha": commit, "url": url,
		"content": base64.StdEncoding.EncodeToString([]byte(text)), "_links": object{"self": url, "git": url, "html": url},
	}
	addLinks(o, url, "git html download")
	return answer(http.StatusOK, o)
}

// An Advisory is an entry of GitHub's advisory database, for one package.
type Advisory struct {
	ID, Summary, Severity string
	Malware               bool
	Ecosystem, Package    string // the first in GitHub's words, such as "pip"
	Versions              string // such as ">= 1.0.0, < 1.2.3"
	Functions             []string
}

// AddAdvisory publishes an advisory.
func (s *Server) AddAdvisory(a Advisory) { s.locked(func() { s.advisories = append(s.advisories, a) }) }

func (a Advisory) kind() string {
	if a.Malware {
		return "malware"
	}
	return "reviewed"
}

// affects takes a package as "name@version".
func (a Advisory) affects(pkg string) bool {
	text, named := strings.CutPrefix(strings.ToLower(pkg), strings.ToLower(a.Package)+"@")
	version, badVersion := semver.NewVersion(text)
	versions, badRange := semver.NewConstraint(a.Versions)
	return named && badVersion == nil && badRange == nil && versions.Check(version)
}

func listAdvisories(c *call) reply {
	query := c.req.URL.Query()
	listed := []object{}
	for _, a := range c.s.advisories {
		wanted := a.kind() == cmp.Or(query.Get("type"), "reviewed") && a.Ecosystem == query.Get("ecosystem")
		if !wanted || !slices.ContainsFunc(strings.Split(query.Get("affects"), ","), a.affects) {
			continue
		}
		listed = append(listed, object{
			"ghsa_id": a.ID, "type": a.kind(), "summary": a.Summary, "severity": a.Severity,
			"vulnerabilities": []object{{
				"package": object{"ecosystem": a.Ecosystem, "name": a.Package}, "vulnerable_version_range": a.Versions, "vulnerable_functions": a.Functions,
			}},
		})
	}
	return answer(http.StatusOK, listed)
}
