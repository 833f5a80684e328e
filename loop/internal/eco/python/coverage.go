package python

import (
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	linesFile = "python-lines.txt"
	// maxSpan bounds the lines of one statement.
	maxSpan = 10_000
)

// measure asks which lines of the changed files run. autonom_lines.py writes the answer.
func measure(inv *check.Invocation) (read func(*report.Result)) {
	wanted := slices.DeleteFunc(slices.Clone(inv.Select.Cover), func(file string) bool { return path.Ext(file) != ".py" })
	if len(wanted) == 0 {
		return func(*report.Result) {}
	}
	settings := []string{inv.Workspace.Seen(path.Join(workspace.Out, linesFile))}
	for _, file := range wanted {
		settings = append(settings, path.Join(inv.Place.Root, file))
	}
	inv.Files[siteDir+"/cover"] = strings.Join(settings, "\n")

	return func(res *report.Result) {
		var covered report.Coverage
		lines := report.Lines{Each: func(line []byte) {
			fields := strings.SplitN(string(line), " ", 4)
			file := inv.Place.Rel(fields[len(fields)-1])
			if len(fields) < 4 || !slices.Contains(wanted, file) {
				return
			}
			if fields[0] == "unseen" {
				res.Unmeasured = append(res.Unmeasured, file)
				return
			}
			first, _ := strconv.Atoi(fields[1])
			last, _ := strconv.Atoi(fields[2])
			for n := first; n <= min(last, first+maxSpan); n++ {
				covered.Mark(file, n, fields[0] == "ran")
			}
		}}
		err := inv.Workspace.ReadOut(linesFile, maxEvents, func(r io.Reader) error {
			_, err := io.Copy(&lines, r)
			return err
		})
		if err == nil {
			res.Coverage.Merge(covered)
		}
		// Code that is copied into another interpreter or namespace takes the marks along.
		res.Spoiled = res.Spoiled || slices.ContainsFunc(res.Report.With(evidence.Failed), func(id report.ID) bool {
			return strings.Contains(res.Report.Get(id).Output, "__autonom_ran__")
		})
	}
}
