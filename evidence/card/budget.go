package card

import (
	"fmt"
	"reflect"
	"strings"
	"text/template"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/internal/brief"
	"autonom/evidence/shellword"
)

// A budget says how much of a record one attempt at a card shows.
type budget struct {
	log   int // bytes of one log; 0 leaves logs out
	width int // bytes of one string
	few   int // items of a list that only illustrates, such as names of skipped tests
	rows  int // items of a list that a reviewer must see, such as checks and findings
	gaps  int // gaps, which are the last to go
}

// budgets are tried in order until the card fits. Logs go first, and the last budget fits any record.
var budgets = []budget{
	{log: 12_000, width: 600, few: 5, rows: 200, gaps: 1000},
	{log: 2000, width: 600, few: 5, rows: 200, gaps: 1000},
	{log: 300, width: 600, few: 5, rows: 200, gaps: 1000},
	{width: 600, few: 5, rows: 200, gaps: 1000},
	{width: 200, few: 3, rows: 50, gaps: 500},
	{width: 120, few: 2, rows: 10, gaps: 100},
	{width: 60, few: 1, rows: 3, gaps: 20},
}

// maxBrief bounds, in bytes, a model's words and a line of output in a table.
const maxBrief = 240

// funcs are the only ways by which a record's strings may enter a template.
func (b budget) funcs() template.FuncMap {
	line := func(s string) string { return cut(oneLine(s), b.width) }
	code := func(s string) string { return Code(line(s)) }
	return template.FuncMap{
		"text":     func(s string) string { return Text(line(s)) },
		"code":     code,
		"brief":    func(s string) string { return cut(oneLine(s), maxBrief) },
		"mention":  mention,
		"verb":     deps.Verb,
		"cell":     cell,
		"shell":    shellword.Readable,
		"short":    func(commit string) string { return fmt.Sprintf("%.7s", oneLine(commit)) },
		"describe": func(c evidence.Criterion) string { return c.Describe(code) },
		"fenced":   func(log string) string { return block(log, b.log) },
		"showLogs": func() bool { return b.log > 0 },

		"few":  func(list any) page { return first(list, b.few) },
		"rows": func(list any) page { return first(list, b.rows) },
		"gaps": func(list any) page { return first(list, b.gaps) },
		"names": func(names []string, total int) string {
			var shown []string
			for _, name := range names[:min(len(names), b.few)] {
				shown = append(shown, code(name))
			}
			if more := total - len(shown); more > 0 {
				return strings.TrimPrefix(strings.Join(shown, ", ")+fmt.Sprintf(" and %d more", more), " and ")
			}
			return strings.Join(shown, ", ")
		},

		"count":    brief.Count,
		"money":    money,
		"duration": duration,
		"inc":      func(i int) int { return i + 1 },
		"letter":   func(i int) string { return string(rune('A' + i)) },
	}
}

// A page is the start of a list, and the number of items left out.
type page struct {
	Items any
	More  int
}

func first(list any, n int) page {
	v := reflect.ValueOf(list)
	n = min(n, v.Len())
	return page{v.Slice(0, n).Interface(), v.Len() - n}
}

func money(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "under $0.01"
	}
	return strings.TrimSuffix(fmt.Sprintf("$%.2f", usd), ".00")
}

func duration(seconds int) string {
	if seconds < 120 {
		return fmt.Sprintf("%d s", seconds)
	}
	return fmt.Sprintf("%d min", (seconds+30)/60)
}
