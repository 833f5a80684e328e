package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"
)

// GitHub's limits on a check run's output.
const (
	maxCheckChars  = 65535
	maxAnnotations = 50
)

var checkRoutes = []route{
	{"GET " + repoPath + "/commits/{ref}/check-runs", "checks=read", listChecks},
	{"POST " + repoPath + "/check-runs", "checks=write", createCheck},
	{"PATCH " + repoPath + "/check-runs/{check_run_id}", "checks=write", editCheck},
}

func noSuchCommit(rev string) reply {
	return failure(http.StatusUnprocessableEntity, "No commit found for SHA: "+rev)
}

func listChecks(c *call) reply {
	query, sha := c.req.URL.Query(), c.repo.resolve(c.params["ref"])
	if sha == "" {
		return noSuchCommit(c.params["ref"])
	}
	runs := c.repo.latestChecks(sha)
	if query.Get("filter") == "all" {
		runs = c.repo.checksOn(sha)
	}
	runs = slices.DeleteFunc(runs, func(k *checkRun) bool {
		app := strconv.FormatInt(c.s.appID(k.App), 10)
		return cmp.Or(query.Get("check_name"), k.Name) != k.Name || cmp.Or(query.Get("app_id"), app) != app ||
			query.Has("status") && query.Get("status") != c.repo.checkJSON(k)["status"]
	})
	slices.Reverse(runs)
	rep := page(c, runs, c.repo.checkJSON)
	rep.body = encode(object{"total_count": len(runs), "check_runs": json.RawMessage(rep.body)})
	return rep
}

func createCheck(c *call) reply {
	var in struct {
		SHA string `json:"head_sha"`
	}
	if !c.decode(&in) {
		return badJSON()
	}
	if in.SHA == "" || c.repo.resolve(in.SHA) != in.SHA {
		return noSuchCommit(in.SHA)
	}
	k := &checkRun{Check: Check{App: c.slug()}, sha: in.SHA, queued: true}
	if rep, refused := c.readCheck(k); refused {
		return rep
	}
	c.repo.addCheck(k)
	return answer(http.StatusCreated, c.repo.checkJSON(k))
}

func editCheck(c *call) reply {
	k := c.repo.findCheck(c.number("check_run_id"))
	if k == nil {
		return notFound()
	}
	if k.App != c.slug() {
		return c.violation("edit of a check run by " + k.App)
	}
	before := k.Conclusion
	if rep, refused := c.readCheck(k); refused {
		return rep
	}
	if k.Conclusion != before {
		c.repo.checkChanged(k)
	}
	return answer(http.StatusOK, c.repo.checkJSON(k))
}

// readCheck applies the request's fields to k, unless GitHub would refuse them.
func (c *call) readCheck(k *checkRun) (rep reply, refused bool) {
	const resource = "CheckRun"
	var in struct {
		Name, Status, Conclusion string
		ExternalID               string `json:"external_id"`
		DetailsURL               string `json:"details_url"`
		Output                   *struct {
			Title, Summary, Text string
			Annotations          []Annotation
		}
	}
	if !c.decode(&in) {
		return badJSON(), true
	}
	switch out := in.Output; {
	case cmp.Or(in.Name, k.Name) == "":
		return invalidField(resource, "name", "missing_field"), true
	case in.Status == "completed" && in.Conclusion == "":
		return invalidField(resource, "conclusion", "missing_field"), true
	case in.Conclusion == "stale", in.Conclusion != "" && !slices.Contains(conclusions, in.Conclusion):
		return invalidField(resource, "conclusion", "invalid"), true
	case out == nil:
	case out.Summary == "" || cmp.Or(out.Title, k.Title) == "":
		return invalidField(resource, "output", "missing_field"), true
	case max(utf8.RuneCountInString(out.Summary), utf8.RuneCountInString(out.Text)) > maxCheckChars:
		return invalidBecause(resource, fmt.Sprintf("Only %d characters are allowed", maxCheckChars)), true
	case len(out.Annotations) > maxAnnotations:
		return invalidBecause(resource, fmt.Sprintf("No more than %d annotations are allowed", maxAnnotations)), true
	default:
		k.Title, k.Summary, k.text = cmp.Or(out.Title, k.Title), out.Summary, out.Text
		k.annotations = append(k.annotations, out.Annotations...)
	}
	k.Name, k.externalID, k.detailsURL = cmp.Or(in.Name, k.Name), cmp.Or(in.ExternalID, k.externalID), cmp.Or(in.DetailsURL, k.detailsURL)
	if in.Conclusion != "" || in.Status != "" && k.Conclusion == "" { // A completed run stays so.
		k.Conclusion, k.queued = in.Conclusion, in.Status == "queued"
	}
	return reply{}, false
}
