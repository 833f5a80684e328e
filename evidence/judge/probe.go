package judge

import (
	"cmp"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
)

// Probe fills in what a probe showed, from two attempts on the old version and two on the new.
func Probe(p evidence.Probe, before, after []report.Result) evidence.Probe {
	switch {
	case !stable(before) || !stable(after):
		p.Unusable = "its output differs from run to run"
	case !before[0].OK():
		p.Unusable = "it fails on the old version"
	case !after[0].OK():
		p.Old, p.New = firstDifference(before[0].Log, after[0].Log)
		p.Differs, p.New = true, strings.TrimSuffix("fails: "+cmp.Or(after[0].Cut, p.New), ": ")
	case before[0].Digest != after[0].Digest:
		p.Old, p.New = firstDifference(before[0].Log, after[0].Log)
		p.Differs = true
		if p.Old == p.New {
			p.Old, p.New = "a long output", "differs in the part that was not kept"
		}
	}
	return p
}

// stable leaves aside what a crash prints, since its addresses differ from run to run.
func stable(runs []report.Result) bool {
	first, last := runs[0], runs[len(runs)-1]
	return first.OK() == last.OK() && (!first.OK() || first.Digest == last.Digest)
}

// firstDifference gives the first line of each text that is not the other's, from shortly before the place where they part.
func firstDifference(a, b string) (string, string) {
	const context, width = 100, 1 << 10
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same == len(a) && same == len(b) {
		return "", ""
	}
	start, mark := strings.LastIndexByte(a[:same], '\n')+1, ""
	if same-start > context {
		start, mark = same-context, "…"
	}
	line := func(text string) string {
		text, _, _ = strings.Cut(text[start:], "\n")
		return mark + strings.ToValidUTF8(text[:min(len(text), width)], "")
	}
	return line(a), line(b)
}
