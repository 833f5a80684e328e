package viewer

import (
	"slices"

	"autonom/evidence/tally"
)

const (
	plotWeeks = 12
	// These are in pixels from the top. Places across are in percent, so that text keeps its size at any width.
	plotTop, plotFloor = 22, 180
)

// A plot has a stacked bar of drafts for each of the latest weeks.
type plot struct {
	Floor  int
	Bars   []bar
	Legend []part
}

type bar struct {
	Week             string
	X, Middle, Width float64
	Top, Total       int
	Labelled         bool
	Parts            []part
}

type part struct {
	Class, Name      string
	Count, Y, Height int
}

func partsOf(d tally.Drafts) []part {
	return []part{
		{Class: "merged", Name: "merged unchanged", Count: d.Merged}, {Class: "edited", Name: "merged with edits", Count: d.MergedEdited},
		{Class: "closed", Name: "closed", Count: d.Closed}, {Class: "retired", Name: "closed with their issue or bump", Count: d.Retired},
		{Class: "open", Name: "still open", Count: d.Open},
	}
}

// plotOf returns nil if there are no drafts.
func plotOf(weeks []tally.Week) *plot {
	if len(weeks) == 0 {
		return nil
	}
	shown, most := make([]tally.Week, plotWeeks), 1
	for i := range shown {
		shown[i].Start = weeks[len(weeks)-1].Start.AddDate(0, 0, -7*(plotWeeks-1-i))
		if at := slices.IndexFunc(weeks, func(w tally.Week) bool { return w.Start.Equal(shown[i].Start) }); at >= 0 {
			shown[i], most = weeks[at], max(most, weeks[at].Total())
		}
	}
	const slot = 100.0 / plotWeeks
	height := func(drafts int) int { return drafts * (plotFloor - plotTop) / most }
	p := &plot{Floor: plotFloor, Legend: partsOf(tally.Drafts{})}
	for i, week := range shown {
		b := bar{Week: week.Start.Format("Jan 2"), X: slot * (float64(i) + 0.15), Middle: slot * (float64(i) + 0.5), Width: slot * 0.7,
			Top: plotFloor, Labelled: i%3 == 1}
		for _, part := range partsOf(week.Drafts) {
			b.Total += part.Count
			if part.Count > 0 {
				part.Y = plotFloor - height(b.Total)
				part.Height, b.Top = b.Top-part.Y, part.Y
				b.Parts = append(b.Parts, part)
			}
		}
		p.Bars = append(p.Bars, b)
	}
	return p
}
