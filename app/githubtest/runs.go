package githubtest

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
)

var runRoutes = []route{
	{"GET " + repoPath + "/actions/runs", "actions=read", listRuns},
}

// listRuns lists one run of a workflow for each suite of GitHub Actions on a commit, newest first.
func listRuns(c *call) reply {
	sha := c.req.URL.Query().Get("head_sha")
	if sha == "" {
		return failure(http.StatusNotImplemented, "the stand-in lists the runs of one commit only")
	}
	var firsts []*checkRun
	for _, k := range c.repo.latestChecks(sha) {
		if k.App == actionsApp && !slices.ContainsFunc(firsts, k.inSuiteOf) {
			firsts = append(firsts, k)
		}
	}
	slices.Reverse(firsts)
	rep := page(c, firsts, c.repo.runJSON)
	rep.body = encode(object{"total_count": len(firsts), "workflow_runs": json.RawMessage(rep.body)})
	return rep
}

func (r *Repo) runJSON(k *checkRun) object {
	suite := r.suiteJSON(k)
	url := fmt.Sprintf("%s/actions/runs/%d", r.apiURL(), suite["id"])
	run := object{
		"id": suite["id"], "node_id": nodeID("WFR", suite["id"]), "check_suite_id": suite["id"], "run_number": k.run + 1,
		"workflow_id": crc32.ChecksumIEEE([]byte(k.Workflow)), "path": ".github/workflows/" + k.Workflow, "display_title": k.Name,
		"event": "pull_request", "head_sha": k.sha, "head_commit": nil, "repository": r.json(), "head_repository": r.json(),
		"url": url, "html_url": url, "check_suite_url": suite["url"],
	}
	for _, field := range []string{"head_branch", "status", "conclusion", "created_at", "updated_at", "pull_requests"} {
		run[field] = suite[field]
	}
	for _, link := range []string{"jobs", "logs", "cancel", "rerun", "artifacts", "workflow"} {
		run[link+"_url"] = url + "/" + link
	}
	return run
}
