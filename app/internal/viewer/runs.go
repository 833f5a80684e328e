package viewer

import (
	"net/http"
	"slices"

	"autonom/app/internal/history"
	"autonom/evidence"
	"autonom/evidence/tally"
)

const pageSize = 50

type runsPage struct {
	history.Filter
	Repos    []string
	Verdicts []evidence.Verdict
	Runs     []tally.Run
	Older    string // the last of Runs, if more follow
}

func (v *viewer) runs(in visit) (err error) {
	p := runsPage{Verdicts: tally.Verdicts(),
		Filter: history.Filter{Verdict: evidence.Verdict(in.FormValue("verdict")), Before: in.FormValue("before")}}
	if p.Verdict != "" && !slices.Contains(p.Verdicts, p.Verdict) {
		return refusal{http.StatusBadRequest, "There is no such verdict. Choose one from the list on the page of runs."}
	}
	past := v.history.Snapshot()
	if p.Repos, p.Repo, err = in.repos(past); err != nil {
		return err
	}
	if p.Runs, err = past.Runs(in.Context(), p.Filter, pageSize+1); err != nil {
		return err
	}
	if len(p.Runs) > pageSize {
		p.Runs, p.Older = p.Runs[:pageSize], p.Runs[pageSize-1].ID
	}
	return in.show("runs", "Runs", p)
}
