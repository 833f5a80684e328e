package guard

import (
	"slices"

	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// A lookupTable is a literal of constant keys and values.
type lookupTable struct {
	line    int
	in      *routine
	name    string
	entries []branchCase
	// consulted is set when something is looked up in it.
	consulted bool
	size      int // with the entries that are not constant
}

// lookupTables lists the maps, and the lists of pairs or rows, that have a constant entry.
func (p *program) lookupTables() []lookupTable {
	var all []lookupTable
	consulted, holder := map[string]bool{}, map[*syntax.Token]string{}
	for _, s := range p.spots {
		consulted[s.at(0).Text] = consulted[s.at(0).Text] || s.at(0).Kind == syntax.Ident && isConsulted(s)
		if !s.at(0).Is("=", ":=") {
			continue
		}
		literal := s.until(1, ";", ",").Last()
		if len(literal.Children) == 1 { // new Map([…])
			holder[&literal.Children[0]] = declaredName(s)
		}
		if n := len(s.until(1, ";", ",")); n > 0 {
			holder[&s.list[s.i+n]] = declaredName(s)
		}
	}
	for _, s := range p.spots {
		t := s.at(0)
		if t.Kind != syntax.Group || t.Children.Index(";") >= 0 {
			continue
		}
		items := t.Children.Split(",")
		table := lookupTable{line: t.Line, name: holder[&s.list[s.i]], in: s.in, size: len(items), consulted: p.isData() || isConsulted(s) || consulted[holder[&s.list[s.i]]]}
		table.consulted = table.consulted || s.in == nil && p.linked.consulted[table.name]
		for _, item := range items {
			var keys, results []constant
			if n := item.Index(":"); n > 0 && t.Is("{") {
				keys, _ = p.valueOf(item[:n])
				results, _ = p.valueOf(item[n+1:])
				if keys == nil && n == 1 && p.language == lang.JavaScript && item[0].Kind == syntax.Ident {
					keys = []constant{{value: item[0].Text}}
				}
			} else if row, _ := p.valueOf(item); len(item) == 1 && len(row) > 1 && !t.Is("(") {
				keys, results = row[:len(row)-1], row[len(row)-1:]
			}
			if len(keys) > 0 {
				table.entries = append(table.entries, branchCase{keys: keys, results: slices.DeleteFunc(results, constant.isBlank)})
			}
		}
		if len(table.entries) > 0 {
			all = append(all, table)
		}
	}
	return all
}

// isConsulted reports whether the value at s is indexed by a variable, searched or walked.
func isConsulted(s spot) bool {
	return s.at(1).Is("[") && len(s.at(1).Children) > 0 && !isLiteral(s.at(1).Children) ||
		s.at(1).Is(".") && s.at(2).Is("get", "has", "find", "hasOwnProperty", "items") || s.at(-1).Is("in", "of", "range")
}
