package goreach

import (
	"go/types"
	"path"
	"slices"
	"strings"
	"unicode"

	"autonom/evidence"
	"autonom/evidence/bump/internal/literal"
	"autonom/evidence/internal/brief"
)

const (
	maxExcerpt = 120 // characters
	// maxTable bounds the work of matching lines. Past it, all between the first and last difference count as changed.
	maxTable = 4 << 20
)

// place describes a changed declaration.
func (c *comparison) place(v *vertex) evidence.Place {
	if p, ok := c.places[v]; ok {
		return p
	}
	var before, after []line
	if v.old != nil {
		before = v.old.lines
	}
	if v.new != nil {
		after = v.new.lines
	}
	hunks := diff(before, after, func(l line) uint64 { return l.loose })
	if len(hunks) == 0 {
		hunks = diff(before, after, func(l line) uint64 { return l.exact })
	}
	n := v.node()
	at := c.before.fset.PositionFor(n.pos, false)
	where := line{file: at.Filename, number: at.Line}
	p := evidence.Place{Symbol: n.unit.Name + "." + n.name, Inert: v.inert(), Subtle: n.kind == value}
	for _, h := range hunks {
		p.Subtle = p.Subtle || literal.Changed(texts(v.old, h.old), texts(v.new, h.new))
	}
	if len(hunks) > 0 {
		first := hunks[0]
		p.Old, p.New = text(v.old, first.old), text(v.new, first.new)
		if len(first.new) > 0 {
			where = first.new[0]
		} else if len(after) > 0 {
			where = after[min(first.at, len(after)-1)]
		} else if v.new == nil {
			where = first.old[0]
		}
	}
	if p.Old == p.New && v.old != nil && v.new != nil && v.old.value != v.new.value {
		p.Old, p.New = n.name+" = "+v.old.value, n.name+" = "+v.new.value
	}
	p.Old, p.New = excerpts(p.Old, p.New)
	inPackage := strings.TrimPrefix(where.file, n.unit.Dir+"/")
	p.File, p.Line = path.Join(".", strings.TrimPrefix(n.unit.ImportPath, n.unit.Module.Path), inPackage), where.number
	if v.new != nil && path.Ext(where.file) == ".go" {
		p.CoverKey = CoverPrefix + n.unit.ImportPath + "/" + inPackage
		for _, h := range hunks {
			if len(h.new) == 0 && len(after) > 0 {
				h.new = after[min(h.at, len(after)-1):][:1] // what now runs in place of the lines that are gone
			}
			for _, l := range h.new {
				if l.file == where.file {
					p.Lines = append(p.Lines, l.number)
				}
			}
		}
		slices.Sort(p.Lines)
		p.Lines = slices.Compact(p.Lines)
	}
	c.places[v] = p
	return p
}

// A hunk replaces old by new, which starts at that index.
type hunk struct {
	old, new []line
	at       int
}

func diff(a, b []line, key func(line) uint64) (hunks []hunk) {
	start := 0
	for len(a) > 0 && len(b) > 0 && key(a[0]) == key(b[0]) {
		a, b, start = a[1:], b[1:], start+1
	}
	for len(a) > 0 && len(b) > 0 && key(a[len(a)-1]) == key(b[len(b)-1]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if len(a)*len(b) > maxTable {
		return []hunk{{a, b, start}}
	}
	width := len(b) + 1
	common := make([]int32, (len(a)+1)*width) // the length of the longest common subsequence of a[i:] and b[j:]
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			common[i*width+j] = max(common[(i+1)*width+j], common[i*width+j+1])
			if key(a[i]) == key(b[j]) {
				common[i*width+j] = common[(i+1)*width+j+1] + 1
			}
		}
	}
	same := func(i, j int) bool { return i < len(a) && j < len(b) && key(a[i]) == key(b[j]) }
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		fromI, fromJ := i, j
		for (i < len(a) || j < len(b)) && !same(i, j) {
			if j == len(b) || i < len(a) && common[(i+1)*width+j] >= common[i*width+j+1] {
				i++
			} else {
				j++
			}
		}
		if i > fromI || j > fromJ {
			hunks = append(hunks, hunk{a[fromI:i], b[fromJ:j], start + fromJ})
		}
	}
	return hunks
}

// inert reports whether a changed declaration can matter only through the code that names it, which then changed too.
func (v *vertex) inert() bool {
	if v.dynamic || v.node().obj == nil {
		return false
	}
	_, isType := v.node().obj.(*types.TypeName)
	return v.new == nil || v.old == nil && (isType || isField(v.new.obj))
}

// text gives the first of some lines of n, as one.
func text(n *node, lines []line) string {
	joined := strings.Join(texts(n, lines[:min(len(lines), 3)]), " ")
	return strings.Join(strings.FieldsFunc(joined, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
}

// texts gives those of some lines of n that share a file with the first.
func texts(n *node, lines []line) (found []string) {
	if len(lines) == 0 {
		return nil
	}
	data, _ := n.unit.read(lines[0].file) // it was read before, and an excerpt can be done without
	all := strings.Split(string(data), "\n")
	for _, l := range lines {
		if l.file == lines[0].file && l.number <= len(all) {
			found = append(found, all[l.number-1])
		}
	}
	return found
}

// excerpts shortens two texts so that their first difference shows.
func excerpts(before, after string) (string, string) {
	a, b := []rune(before), []rune(after)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	clip := func(r []rune) string {
		if same > maxExcerpt*2/3 {
			r = append([]rune("…"), r[same-maxExcerpt/3:]...)
		}
		return brief.Clip(string(r), maxExcerpt)
	}
	return clip(a), clip(b)
}
