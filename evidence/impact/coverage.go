package impact

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/evidence/syntax"
)

// coverage counts the added and changed lines of code that a test ran.
func coverage(sources []*source, covered report.Coverage) (out evidence.LineCoverage) {
	for _, s := range sources {
		lines := s.changedCode()
		measured, known := covered[s.Path]
		if !known && len(lines) > 0 {
			out.NotMeasured.Add(s.Path)
		}
		open := false // whether the last range can grow
		for _, line := range lines {
			ran, counts := measured[line]
			if !counts {
				continue
			}
			out.Lines, out.Run = out.Lines+1, out.Run+btoi(ran)
			switch last := len(out.Unrun) - 1; {
			case ran:
			case open && s.oneHunk(out.Unrun[last].To, line):
				out.Unrun[last].To = line
			default:
				out.Unrun = append(out.Unrun, evidence.LineRange{File: s.Path, From: line, To: line})
			}
			open = !ran
		}
	}
	slices.SortStableFunc(out.Unrun, func(a, b evidence.LineRange) int { return (b.To - b.From) - (a.To - a.From) })
	return out
}

// changedCode lists the head's changed lines, less comments and closing brackets where the language is known.
func (s *source) changedCode() (lines []int) {
	if s.cosmetic {
		return nil
	}
	code := make([]bool, len(s.head.touched))
	for t := range s.head.tokens.All() {
		switch t.Kind {
		case syntax.End, syntax.Block, syntax.Punct:
		case syntax.String:
			mark(code, t.Line, t.EndLine-t.Line+1)
		default:
			mark(code, t.Line, 1)
		}
	}
	for _, h := range s.Hunks {
		for line := h.NewStart; line < h.NewStart+h.NewLines; line++ {
			if !s.analysed || line < len(code) && code[line] {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// oneHunk reports whether two changed lines have no unchanged one between them.
func (s *source) oneHunk(from, to int) bool {
	i, _ := slices.BinarySearchFunc(s.Hunks, to+1, func(h evidence.Hunk, line int) int { return h.NewStart + h.NewLines - line })
	return i < len(s.Hunks) && s.Hunks[i].NewStart <= from
}
