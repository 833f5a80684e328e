package server_test

import (
	"io"
	"net/http"
	"regexp"
	"testing"
	"time"

	"autonom/app"
	"autonom/app/githubtest"
	"autonom/evidence/tally"
)

func (w *world) page(path string) string {
	resp, err := http.Get(w.url + path)
	if err != nil {
		w.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.Status + "\n" + string(must(io.ReadAll(resp.Body)))
}

func (w *world) report() tally.Report {
	history := must(app.OpenHistory(w.Context(), app.Database{DataDir: w.loop.DataDir}))
	defer history.Close()
	return must(history.Report(w.Context(), "", time.Time{}))
}

func TestCardLinksToItsRunOnlyWithAPublicURL(t *testing.T) {
	w := start(t, setup{builder: plainBuilder + "; echo the builder spoke"})
	links := regexp.MustCompile(`\(https://autonom\.example\.test(/runs/.*?)\)\. Anyone who can read this card can open that link, until 20`)
	w.finish()
	w.equal("links by default", links.FindString(w.draft().Body), "")
	w.contains(w.page("/runs/"+w.records(1)[0].ID), "404 Not Found")
	w.repo.Close("maintainer", 2)
	w.settle()

	w.stop()
	w.viewerURL = "https://autonom.example.test/"
	w.serve()
	w.relabel()
	body := w.repo.Pulls()[1].Body
	w.contains(body, "Cycles, diffs and logs")
	w.contains(w.page(links.FindStringSubmatch(body)[1]), "200 OK", w.records(2)[1].ID, "Verified", "&#43;hello", "the builder spoke", "cycle 1: no failures", "The whole change", "/pull/3")

	w.repo.SetCheck(w.repo.Head(branch), githubtest.Check{Name: "ci", Conclusion: "success"})
	w.settle()
	w.equal("the link on a repainted card", links.FindString(w.repo.Pulls()[1].Body), links.FindString(body))
	w.repo.MarkReady("maintainer", 3)
	w.equal("merge", w.repo.Merge("maintainer", 3), nil)
	w.settle()
	report := w.report()
	w.equal("drafts", report.Drafts, tally.Drafts{Merged: 1, Closed: 1})
	w.equal("decisions, and the runs of the merge", []int{report.Decision.Drafts, report.Merges[0].Runs}, "[2 2]")
}

func TestShadowVerdictsStandBesideWhatPeopleDid(t *testing.T) {
	w := imageWorld(t, setup{config: "mode: shadow"})
	w.propose("debian", image("13"))
	w.finish()
	verdict := string(w.records(2)[0].Verdict)
	compared := func(bump, issue string) {
		w.Helper()
		w.settle()
		w.equal("comparison", w.report().Shadow, "[{bump "+verdict+" "+bump+" 1} {issue verified "+issue+" 1}]")
	}
	compared("open", "open")
	w.repo.Close("maintainer", 1)
	w.repo.CloseAs("maintainer", 2, "not_planned")
	compared("closed", "not_planned")
	w.repo.Reopen("maintainer", 1)
	w.repo.Reopen("maintainer", 2)
	w.repo.CloseAs("maintainer", 2, "completed")
	compared("open", "completed")
	w.equal("merge", w.repo.Merge("maintainer", 1), nil)
	compared("merged", "completed")
	w.wroteNothing()
}

func TestDraftThatEndsWithItsBumpIsNoRejection(t *testing.T) {
	w := imageWorld(t, setup{})
	w.propose("debian", image("12"))
	w.settle()
	w.equal("merge", w.repo.Merge("maintainer", 1), nil)
	w.until(`EXISTS (SELECT 1 FROM tasks WHERE talk LIKE '%"outcome":"closed"%')`)
	report := w.report()
	w.equal("drafts, and decisions", []any{report.Drafts, report.Decision.Drafts}, []any{tally.Drafts{Retired: 1}, 0})
}

func TestHistorySaysWhyARunIsNotPublished(t *testing.T) {
	w := start(t, setup{builder: plainBuilder})
	w.hub.Inject(githubtest.Fault{Method: http.MethodPost, Path: "/pulls", Times: -1, Status: http.StatusBadGateway, Message: "out of order"})
	w.ask(plainTask)
	w.until(`EXISTS (SELECT 1 FROM river_job WHERE errors IS NOT NULL AND kind = 'publish')`)
	history := must(app.OpenHistory(w.Context(), app.Database{DataDir: w.loop.DataDir}))
	defer history.Close()
	run := must(history.Run(w.Context(), must(history.Runs(w.Context(), app.Filter{}, 1))[0].ID))
	w.equal("unpublished", run.Unpublished, true)
	w.contains(run.PublishError, "out of order")
}
