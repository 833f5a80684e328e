package githubtest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

const actionsApp = "github-actions"

// A Check is one check run on a commit.
type Check struct {
	Name       string
	Conclusion string // empty while it is in progress
	Log        string // the job's log, for GitHub Actions
	Title      string
	Summary    string
	App        string // the slug; "github-actions" if empty
	// Workflow, if set, makes the check part of a new run of that workflow. That has a suite of its own, so it hides no earlier check.
	Workflow string
}

// An Annotation marks a line for a check.
type Annotation struct {
	Path, Title, Message string
	Line                 int    `json:"start_line"`
	Level                string `json:"annotation_level"`
}

type checkRun struct {
	Check
	id                           int64
	sha                          string
	run                          int64 // tells the suites of one app apart
	text, externalID, detailsURL string
	queued                       bool
	annotations                  []Annotation // they only ever grow
	started, completed           time.Time
}

// SetCheck reports a check on a commit. It finishes a run of that name and app
// which is in progress, and is otherwise a new run, which hides any earlier one in its suite.
func (r *Repo) SetCheck(sha string, c Check) {
	c.App = cmp.Or(c.App, actionsApp)
	r.s.act(func() {
		sha = r.mustCommit(sha)
		latest := r.latestChecks(sha)
		at := slices.IndexFunc(latest, func(k *checkRun) bool {
			return k.Name == c.Name && k.App == c.App && k.Workflow == c.Workflow && k.Conclusion == ""
		})
		if at >= 0 {
			latest[at].Check = c
			r.checkChanged(latest[at])
		} else {
			k := &checkRun{Check: c, sha: sha}
			if c.Workflow != "" {
				k.run = r.s.nextID()
			}
			r.addCheck(k)
		}
	})
}

// Checks lists the latest run of each check on a commit, the App's own included, oldest first.
func (r *Repo) Checks(sha string) []Check {
	return read(r.s, func() (list []Check) {
		for _, k := range r.latestChecks(r.mustCommit(sha)) {
			list = append(list, k.Check)
		}
		return list
	})
}

func (k *checkRun) inSuiteOf(other *checkRun) bool { return k.App == other.App && k.run == other.run }

// Annotations lists those of the runs that Checks gives.
func (r *Repo) Annotations(sha string) []Annotation {
	return read(r.s, func() (list []Annotation) {
		for _, k := range r.latestChecks(r.mustCommit(sha)) {
			list = append(list, k.annotations...)
		}
		return list
	})
}

func (r *Repo) checksOn(sha string) []*checkRun {
	return slices.DeleteFunc(slices.Clone(r.checks), func(k *checkRun) bool { return k.sha != sha })
}

func (r *Repo) latestChecks(sha string) (latest []*checkRun) {
	for _, k := range r.checksOn(sha) {
		latest = append(slices.DeleteFunc(latest, func(old *checkRun) bool { return old.Name == k.Name && old.inSuiteOf(k) }), k)
	}
	return latest
}

func (r *Repo) findCheck(id int64) *checkRun {
	if at := slices.IndexFunc(r.checks, func(k *checkRun) bool { return k.id == id }); at >= 0 {
		return r.checks[at]
	}
	return nil
}

func (r *Repo) addCheck(k *checkRun) {
	k.id, k.started = r.s.nextID(), time.Now()
	if k.Conclusion != "" {
		k.completed = k.started
	}
	r.checks = append(r.checks, k)
	r.emit("check_run", "created", r.s.botOf(k.App), object{"check_run": r.checkJSON(k)})
	r.checkChanged(k)
}

// checkChanged announces a run's end, and its suite's if it was the last.
func (r *Repo) checkChanged(k *checkRun) {
	if k.Conclusion == "" {
		k.completed = time.Time{}
		return
	}
	k.completed = time.Now()
	run := r.checkJSON(k)
	r.emit("check_run", "completed", r.s.botOf(k.App), object{"check_run": run})
	if suite := run["check_suite"].(object); suite["status"] == "completed" {
		r.emit("check_suite", "completed", r.s.botOf(k.App), object{"check_suite": suite})
	}
}

// botOf returns the login that an app acts as.
func (s *Server) botOf(slug string) string {
	u := s.user(slug + "[bot]")
	u.kind = "Bot"
	return u.login
}

func (r *Repo) checkJSON(k *checkRun) object {
	url, html := fmt.Sprintf("%s/check-runs/%d", r.apiURL(), k.id), fmt.Sprintf("%s/runs/%d", r.htmlURL(), k.id)
	status, suite := "completed", r.suiteJSON(k)
	if k.Conclusion == "" {
		status = map[bool]string{false: "in_progress", true: "queued"}[k.queued]
	}
	return object{
		"id": k.id, "node_id": nodeID("CR", k.id), "name": k.Name, "head_sha": k.sha, "external_id": k.externalID,
		"status": status, "conclusion": nullIfEmpty(k.Conclusion), "started_at": stamp(k.started), "completed_at": stamp(k.completed),
		"url": url, "html_url": html, "details_url": cmp.Or(k.detailsURL, html),
		"check_suite": suite, "app": suite["app"], "pull_requests": suite["pull_requests"],
		"output": object{
			"title": nullIfEmpty(k.Title), "summary": nullIfEmpty(k.Summary), "text": nullIfEmpty(k.text),
			"annotations_count": len(k.annotations), "annotations_url": url + "/annotations",
		},
	}
}

// conclusions are a check's possible ends. A suite takes the first that any of its runs has.
var conclusions = []string{"action_required", "cancelled", "timed_out", "failure", "stale", "success", "neutral", "skipped"}

// suiteJSON is the suite that k is in.
func (r *Repo) suiteJSON(k *checkRun) object {
	runs := slices.DeleteFunc(r.latestChecks(k.sha), func(other *checkRun) bool { return !other.inSuiteOf(k) })
	worst := slices.MinFunc(runs, func(a, b *checkRun) int {
		return slices.Index(conclusions, a.Conclusion) - slices.Index(conclusions, b.Conclusion)
	}).Conclusion
	id := crc32.ChecksumIEEE(fmt.Append(nil, k.App, k.sha, k.run))
	url := fmt.Sprintf("%s/check-suites/%d", r.apiURL(), id)
	return object{
		"id": id, "node_id": nodeID("CS", id), "url": url, "check_runs_url": url + "/check-runs",
		"head_sha": k.sha, "after": k.sha, "before": nil, "head_branch": nullIfEmpty(r.firstPushedTo[k.sha]),
		"status": map[bool]string{false: "completed", true: "in_progress"}[worst == ""], "conclusion": nullIfEmpty(worst),
		"app": r.s.appJSON(k.App), "pull_requests": r.pullsOfSuite(k.sha), "latest_check_runs_count": len(runs),
		"created_at": stamp(runs[0].started), "updated_at": stamp(cmp.Or(k.completed, k.started)),
	}
}

// pullsOfSuite lists the open pull requests from this repository whose head is the commit.
func (r *Repo) pullsOfSuite(sha string) []object {
	end := func(branch, sha string) object {
		return object{"ref": branch, "sha": sha, "repo": object{"id": r.ID, "url": r.apiURL(), "name": r.Name}}
	}
	pulls := []object{}
	for _, i := range r.issues {
		if p := i.pull; p != nil && !i.Closed && !p.fork && p.headSHA == sha {
			pulls = append(pulls, object{
				"id": i.id, "number": i.Number, "url": r.pullLinks(i)["url"], "head": end(p.head, p.headSHA), "base": end(p.base, p.baseSHA),
			})
		}
	}
	return pulls
}

// notePush remembers when, and the branch that a commit's check suites will name: the first that it was the head of.
func (r *Repo) notePush(ref, sha string) {
	r.pushed = time.Now()
	if r.firstPushedTo[sha] == "" {
		r.firstPushedTo[sha] = strings.TrimPrefix(ref, heads)
	}
}
