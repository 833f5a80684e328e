package impact

import (
	"cmp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/syntax"
)

// A named is all that one version declares under one name, such as a function's overloads.
type named struct {
	in    *version
	decls []syntax.Declaration
}

func (n named) name() string { return n.decls[0].Name }

func (n named) same(other named) bool {
	return slices.EqualFunc(n.decls, other.decls, func(a, b syntax.Declaration) bool { return a.Digest == b.Digest })
}

// code identifies the declarations without words such as export, which a move can add.
func (n named) code() (code string) {
	for _, d := range n.decls {
		if len(d.Body) > 0 && d.Kind != syntax.Class {
			code += d.Signature + d.Body.Canonical()
		} else {
			code += d.Digest
		}
	}
	return code
}

// byName groups a version's own declarations, in order. Re-exports are only API.
func byName(v *version) (list []named, index map[string]int) {
	index = map[string]int{}
	for _, d := range v.decls {
		if d.Kind == syntax.Export || d.Name == "__all__" {
			continue
		}
		if _, seen := index[d.Name]; !seen {
			index[d.Name], list = len(list), append(list, named{in: v})
		}
		n := &list[index[d.Name]]
		n.decls = append(n.decls, d)
	}
	return list, index
}

// An edit is a DeclarationChange and where it comes from.
type edit struct {
	evidence.DeclarationChange
	in       *version
	declared string
}

func editOf(what evidence.Edit, n named) edit {
	line, lines := n.in.changes(n.decls)
	if what != evidence.Changed {
		line = n.decls[0].Line
	}
	return edit{evidence.DeclarationChange{Name: n.in.qualify(n.name()), Kind: n.decls[0].Kind, Edit: what,
		File: n.in.path, Line: line, Lines: lines, Generated: n.in.generated}, n.in, n.name()}
}

func changed(was, now named) edit {
	e := editOf(evidence.Changed, now)
	_, deleted := was.in.changes(was.decls)
	e.Lines += deleted
	return e
}

// compareDeclarations pairs declarations within each file, and then what is left across files.
func compareDeclarations(sources []*source) (edits []edit) {
	var gone, come []named
	for _, s := range sources {
		before, inBase := byName(s.base)
		after, inHead := byName(s.head)
		for _, now := range after {
			switch i, existed := inBase[now.name()]; {
			case !existed:
				come = append(come, now)
			case !before[i].same(now):
				edits = append(edits, changed(before[i], now))
			case s.OldPath != "":
				edits = append(edits, editOf(evidence.Moved, now))
			}
		}
		for _, was := range before {
			if _, stays := inHead[was.name()]; !stays {
				gone = append(gone, was)
			}
		}
	}

	type candidate struct {
		named
		code string
	}
	unpaired := map[string][]candidate{}
	for _, was := range gone {
		unpaired[was.name()] = append(unpaired[was.name()], candidate{was, was.code()})
	}
	for _, now := range come {
		candidates, code := unpaired[now.name()], now.code()
		i := slices.IndexFunc(candidates, func(was candidate) bool { return was.code == code })
		if i >= 0 {
			edits = append(edits, editOf(evidence.Moved, now))
		} else if i = slices.IndexFunc(candidates, func(was candidate) bool { return was.in.module() == now.in.module() }); i >= 0 {
			edits = append(edits, changed(candidates[i].named, now))
		} else {
			edits = append(edits, editOf(evidence.Added, now))
			continue
		}
		unpaired[now.name()] = slices.Delete(candidates, i, i+1)
	}
	for _, was := range gone {
		if slices.ContainsFunc(unpaired[was.name()], func(c candidate) bool { return c.in == was.in }) {
			edits = append(edits, editOf(evidence.Removed, was))
		}
	}
	return edits
}

// summarise ranks the edits, and leaves out members that only share their owner's fate.
func summarise(edits []edit) (out []evidence.DeclarationChange) {
	fates := fates{}
	for _, e := range edits {
		fates.note(e.in, e.declared, e.Edit)
	}
	for _, e := range edits {
		if !fates.follows(e.in, e.declared, e.Edit) {
			out = append(out, e.DeclarationChange)
		}
	}
	slices.SortStableFunc(out, func(a, b evidence.DeclarationChange) int {
		return cmp.Or(btoi(a.Generated)-btoi(b.Generated), b.Lines-a.Lines)
	})
	return out
}

// fates are the names that come, go or move as a whole.
type fates map[[3]string]bool

func (f fates) note(in *version, name string, what evidence.Edit) {
	f[[3]string{in.module(), name, string(what)}] = what != evidence.Changed
}

func (f fates) follows(in *version, name string, what evidence.Edit) bool {
	owner, _, isMember := strings.Cut(name, ".")
	return isMember && f[[3]string{in.module(), owner, string(what)}]
}
