package viewer

import (
	"net/http"
	"slices"

	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/tally"
)

const pageSize = 50

type runsPage struct {
	store.Filter
	Repos    []task.Repository
	Verdicts []evidence.Verdict
	Runs     []tally.Run
	Older    string // the last of Runs, if more follow
}

func (v *viewer) runs(in visit) (err error) {
	p := runsPage{Verdicts: tally.Verdicts(),
		Filter: store.Filter{Repo: in.FormValue("repo"), Verdict: evidence.Verdict(in.FormValue("verdict")), Before: in.FormValue("before")}}
	if p.Verdict != "" && !slices.Contains(p.Verdicts, p.Verdict) {
		return refusal{http.StatusBadRequest, "There is no such verdict. Choose one from the list on the page of runs."}
	}
	if p.Repos, err = v.store.Repos(in.Context()); err != nil {
		return err
	}
	if p.Runs, err = v.store.List(in.Context(), p.Filter, pageSize+1); err != nil {
		return err
	}
	if len(p.Runs) > pageSize {
		p.Runs, p.Older = p.Runs[:pageSize], p.Runs[pageSize-1].ID
	}
	return in.show("runs", "Runs", p)
}
