package suite

import (
	"slices"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// hollowed is a statement with the bodies of its functions and the rows of its tables taken out.
type hollowed struct {
	file         *File
	tokens       syntax.Tokens
	bodies, rows []syntax.Tokens
}

// Expected matches the names that tests give to what they expect.
var Expected = lazy.Compile(`(?i)^(want|exp$|expect|golden|tol|eps|delta|precision)`)

func (f *File) hollow(s syntax.Tokens) hollowed {
	h := hollowed{file: f}
	assigns := s.Index("=", ":=")
	iterates := s.At(0).Is("for", "each") || s.Index("parametrize", "fixture", "expand", "forEach") >= 0
	if iterates || assigns > 0 && !slices.ContainsFunc(s[:assigns], func(t syntax.Token) bool { return Expected.MatchString(t.Text) }) {
		s = h.tables(s, iterates)
	}
	if callee(s) != nil && !f.asserts(s) && !iterates {
		s = h.argumentTable(s)
	}
	h.tokens = h.functions(s)
	return h
}

// argumentTable takes out the rows of a list of lists that is a helper's last argument.
func (h *hollowed) argumentTable(s syntax.Tokens) syntax.Tokens {
	args := slices.Clone(s.Last().Children)
	rows := args.Last().Children.Split(",")
	list := args.Last().Is("[") || args.Last().Is("{") && h.file.Language == lang.Go && !h.code(args)[len(args)-1]
	if !list || len(rows) == 0 || slices.ContainsFunc(rows, func(row syntax.Tokens) bool { return len(row) != 1 || row[0].Kind != syntax.Group }) {
		return s
	}
	s = slices.Clone(s)
	h.rows, args[len(args)-1].Children, s[len(s)-1].Children = append(h.rows, rows...), nil, args
	return s
}

// tables takes out the elements of the lists in s, and if deep also of those that are arguments.
func (h *hollowed) tables(s syntax.Tokens, deep bool) syntax.Tokens {
	out := slices.Clone(s)
	code := h.code(s)
	for i, t := range s {
		before := s.At(i - 1)
		literal := before.Kind == syntax.None || before.Is("=", ",", "in", "of")
		switch {
		case t.Kind != syntax.Group || code[i] || s[i:].Index("=", ":=") > 0 && !deep || s.At(i+1).Is("of", "in", "=>"):
			continue
		case h.file.Language == lang.Go:
			literal = t.Is("{") && !before.Is("struct", "interface") && slices.ContainsFunc(s[:i], func(t syntax.Token) bool { return t.Is("[") })
			if !literal {
				continue
			}
		case t.Is("(") && !literal:
			if deep && before.Is("parametrize", "fixture", "expand", "each", "for", "entries") {
				out[i].Children = h.tables(t.Children, deep)
			}
			continue
		case !literal || t.Is("(") && (h.file.Language != lang.Python || t.Children.Index(",") < 0) || t.Children.Index("for") >= 0:
			continue
		case s.Index("parametrize") < 0 && i == 0 && len(s) > 2 && s[1].Is(","): // the names of pytest's parameters
			continue
		}
		h.rows, out[i].Children = append(h.rows, t.Children.Split(",")...), nil
	}
	return out
}

// functions takes out the bodies of the functions in s, at any depth, and the fields of its types.
func (h *hollowed) functions(s syntax.Tokens) syntax.Tokens {
	out := s // copied only if something is taken out
	code := h.code(s)
	for i, t := range s {
		var children syntax.Tokens
		switch {
		case code[i]:
			h.bodies = append(h.bodies, t.Children)
		case len(t.Children) == 0:
		case !t.Is("{") || !s.At(i-1).Is("struct"):
			children = h.functions(t.Children)
		}
		if !identical(children, t.Children) {
			if identical(out, s) {
				out = slices.Clone(s)
			}
			out[i].Children = children
		}
	}
	return out
}

func identical(a, b syntax.Tokens) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// code tells which of the siblings are the bodies of functions or classes.
func (h *hollowed) code(s syntax.Tokens) map[int]bool {
	if h.file.Language.Indented {
		return nil
	}
	var bodies map[int]bool
	pending := false
	for i, t := range s {
		before := s.At(i - 1)
		switch {
		case t.Is("func", "function", "class") && !before.Is("[", ".") && !s.At(i+1).Is(":"):
			pending = true
		case t.Is(",", ";", "="):
			pending = false
		case t.Is("{") && !before.Is("struct", "interface", ":") && (pending || h.file.Language == lang.JavaScript && before.Is("=>", "(")):
			pending = false
			if bodies == nil {
				bodies = map[int]bool{}
			}
			bodies[i] = true
		}
	}
	return bodies
}
