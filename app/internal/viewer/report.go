package viewer

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"autonom/evidence/tally"
)

// periods are the choices of a report's length in days. 0 is all time.
var periods = []int{0, 7, 30, 90, 365}

type reportPage struct {
	Repo    string
	Days    int
	Repos   []string
	Periods []int
	Report  tally.Report
	Plot    *plot
}

func (v *viewer) report(in visit) (err error) {
	p := reportPage{Periods: periods}
	if days := in.FormValue("days"); days != "" {
		if p.Days, err = strconv.Atoi(days); err != nil || !slices.Contains(periods, p.Days) {
			return refusal{http.StatusBadRequest, fmt.Sprintf("The number of days must be one of %v.", periods)}
		}
	}
	var since time.Time
	if p.Days > 0 {
		since = time.Now().AddDate(0, 0, -p.Days)
	}
	past := v.history.Snapshot()
	if p.Repos, p.Repo, err = in.repos(past); err != nil {
		return err
	}
	if p.Report, err = past.Report(in.Context(), p.Repo, since); err != nil {
		return err
	}
	p.Plot = plotOf(p.Report.Weeks)
	return in.show("report", "Report", p)
}
