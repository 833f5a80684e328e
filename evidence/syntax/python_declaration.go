package syntax

import "strings"

func pyDeclarations(ts Tokens) []Declaration {
	decls := pyScope(ts, "")
	var listed map[string]bool
	for _, s := range ts.Statements() {
		if s[0].Is("__all__") {
			if listed == nil {
				listed = map[string]bool{}
			}
			for t := range s.All() {
				listed[t.Value] = listed[t.Value] || t.Kind == String
			}
		}
	}
	for i, d := range decls {
		top, member, _ := strings.Cut(d.Name, ".")
		public := listed[top] || listed == nil && !strings.HasPrefix(top, "_")
		decls[i].Exported = public && (!strings.HasPrefix(member, "_") || strings.HasSuffix(member, "__"))
	}
	return decls
}

// pyScope lists the declarations of a module or, if owner is "Class.", of a class.
func pyScope(ts Tokens, owner string) []Declaration {
	function, variable := Function, Variable
	if owner != "" {
		function, variable = Method, Field
	}
	var decls []Declaration
	undecorated := func(s Tokens) Tokens {
		if s[0].Is("@") {
			return nil
		}
		return s
	}
	decorated(ts, undecorated, func(s, whole Tokens) {
		keyword := 0
		if s[0].Is("async") {
			keyword = 1
		}
		name, body := owner+s.At(keyword+1).Text, s.Last().Children
		switch {
		case s.Last().Kind != Block:
			decls = append(decls, pyAssignment(s, owner, variable)...)
		case s[keyword].Is("def"):
			decls = append(decls, declare(name, function, false, whole, s[:len(s)-2], body))
		case s[0].Is("class"):
			decls = append(decls, declare(name, Class, false, whole, s[:len(s)-2], body))
			decls = append(decls, pyScope(body, name+".")...)
		case s[0].Is("if", "elif", "else", "try", "except", "finally", "with") && !s.At(1).Is("__name__"):
			decls = append(decls, pyScope(body, owner)...)
		}
	})
	return decls
}

func pyAssignment(s Tokens, owner, kind string) []Declaration {
	head := s
	if i := s.Index("="); i >= 0 {
		head = s[:i]
	}
	targets := head
	switch {
	case s[0].Is("type") && s.At(1).Kind == Ident && len(head) < len(s):
		return []Declaration{declare(owner+s[1].Text, Type, false, s, s, nil)}
	case head.At(1).Is(":"):
		targets = head[:1]
	case len(head) == len(s):
		return nil
	}
	d := declare("", kind, false, s, head, nil)
	var decls []Declaration
	for _, target := range targets.Split(",") {
		if len(target) == 1 && target[0].Kind == Ident {
			d.Name = owner + target[0].Text
			decls = append(decls, d)
		}
	}
	return decls
}
