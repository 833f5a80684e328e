package surface

// This file lists the public names of a crate. It goes by the names alone, whatever module holds them, and expands no macro.

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"autonom/evidence"
)

type rust struct {
	load  func()
	items map[string]*item // by "name" or "Type::name"
	// types are declared in the crate itself, so their members are known.
	types map[string]bool
	// elsewhere holds the names that a macro or a trait may provide.
	elsewhere map[string]bool
	// aliases gives the outer type that each alias stands for.
	aliases map[string]string
	// globs are the first parts of the paths of which it exports everything, and modules its own.
	globs, modules []string
}

// Rust gives the crate in a directory. It is read when it is first asked about.
func Rust(crate fs.FS) Library {
	r := &rust{
		items: map[string]*item{}, types: map[string]bool{}, elsewhere: map[string]bool{}, aliases: map[string]string{},
		modules: []string{"crate", "self", "super"},
	}
	r.load = sync.OnceFunc(func() {
		// What cannot be read declares nothing.
		_ = fs.WalkDir(crate, ".", func(file string, _ fs.DirEntry, _ error) error {
			if slices.Contains([]string{"tests", "benches", "examples"}, file) {
				return fs.SkipDir
			}
			if path.Ext(file) == ".rs" && file != "build.rs" {
				text, _ := fs.ReadFile(crate, file)
				r.read(file, lexRust(string(text)))
			}
			return nil
		})
		r.expandAliases()
	})
	return r
}

func (r *rust) expandAliases() {
	for _, declared := range r.items {
		for _, s := range declared.signatures {
			for i, p := range s.params {
				words := strings.Fields(p.kind)
				for j, word := range words {
					words[j] = cmp.Or(r.aliases[word], word)
				}
				s.params[i].kind = strings.Join(words, " ")
			}
		}
	}
}

func (*rust) spell(path []string) string { return strings.Join(path, "::") }

func (r *rust) find(path []string) item {
	r.load()
	exportsOthers := slices.ContainsFunc(r.globs, func(first string) bool { return !slices.Contains(r.modules, first) && !r.types[first] })
	found := item{depth: 1}
	for i := 1; i < len(path); i++ {
		name, owner := path[i], path[i-1]
		inModule := i == 1 || slices.Contains(r.modules, owner)
		next := r.items[owner+"::"+name]
		if inModule && next == nil {
			next = r.items[name]
		}
		if next == nil {
			found.open = r.elsewhere[name] || inModule && exportsOthers || !inModule && !r.types[owner]
			return found
		}
		found = *next
		found.depth = i + 1
	}
	return found
}

// differ reports a function of which no version takes and gives what one of the old ones did.
func (*rust) differ(old, now item, _ Reference) evidence.UseChange {
	if len(old.signatures) == 0 || len(now.signatures) == 0 {
		return ""
	}
	sameKind := func(a, b param) bool { return a.kind == b.kind || a.kind == anyKind || b.kind == anyKind }
	for _, was := range old.signatures {
		for _, is := range now.signatures {
			if was.async == is.async && slices.EqualFunc(was.params, is.params, sameKind) {
				return ""
			}
		}
	}
	return evidence.UseSignature
}

// A rustBlock is what a pair of braces belongs to.
type rustBlock struct {
	keyword string // "impl", "trait", "enum", "for" if it implements a trait, "!" for a macro's, or empty
	owner   string
}

func (r *rust) read(file string, ts rustTokens) {
	blocks := []rustBlock{{}}
	var opening rustBlock
	for i := 0; i < len(ts); i++ {
		in := blocks[len(blocks)-1]
		declare := func(name string) *item {
			if r.items[name] == nil {
				r.items[name] = &item{file: file, line: ts[i].line}
			}
			return r.items[name]
		}
		if in.keyword == "!" || in.keyword == "for" || in.keyword == "trait" {
			r.elsewhere[ts[i].text] = true
		}
		switch text, name := ts[i].text, ts.at(i+1); {
		case text == "{":
			if opening.keyword == "" && in.keyword == "!" {
				opening = in
			}
			blocks, opening = append(blocks, opening), rustBlock{}
		case text == "}":
			blocks = blocks[:max(len(blocks)-1, 1)]
		case text == ";":
			opening = rustBlock{}
		case text == "macro_rules":
			declare(ts.at(i + 2))
			opening.keyword = "!"
		case text == "!" && ts.isWord(i-1) && name == "{":
			opening.keyword = "!"
		case text == "!" && ts.isWord(i-1) && name == "(" && len(blocks) == 1:
			for _, t := range ts[i:ts.until(i+2, ")")] {
				r.elsewhere[t.text] = true
			}
		case text == "proc_macro_derive":
			declare(ts.at(i + 2))
		case text == "impl" && slices.Contains([]string{"", "{", "}", ";", "]", "unsafe"}, ts.at(i-1)):
			opening = ts.implemented(i + 1)
		case in.keyword == "enum" && ts.isWord(i) && slices.Contains([]string{"{", ",", "]"}, ts.at(i-1)):
			declare(in.owner + "::" + text)
		case text == "use" && ts.isPublic(i):
			leaves, end := ts.imports(i + 1)
			for _, leaf := range leaves {
				if leaf.name == "*" {
					r.globs = append(r.globs, leaf.path[0])
				}
				declare(leaf.name)
			}
			i = end - 1
		case text == "mod" && !ts.isPublic(i):
			r.modules = append(r.modules, name)
		case !ts.isWord(i+1) || !ts.isPublic(i) && in.keyword != "trait":
		case text == "fn":
			declared := declare(in.qualify(name))
			declared.signatures = append(declared.signatures, ts.signature(i, in.owner))
		case text == "struct" || text == "enum" || text == "trait" || text == "union":
			declare(name)
			r.types[name], opening = true, rustBlock{text, name}
		case text == "mod":
			declare(name)
			r.modules = append(r.modules, name)
		case text == "type" && in.owner == "":
			declare(name)
			target := ts[min(ts.until(i, "=", ";")+1, len(ts)):]
			r.aliases[name] = target[:target.until(0, "<", ";")].kind("", nil)
		case text == "type" || text == "static" || text == "const" && ts.at(i+2) == ":":
			declare(in.qualify(name))
		case text == "crate" && ts.at(i-1) == "extern":
			declare(ts.at(ts.until(i, ";") - 1))
		}
	}
}

func (b rustBlock) qualify(name string) string {
	if b.keyword == "impl" || b.keyword == "trait" {
		return b.owner + "::" + name
	}
	return name
}

// isPublic reports whether the keyword at i has a plain "pub" before it.
func (ts rustTokens) isPublic(i int) bool {
	for i--; i >= 0 && slices.Contains([]string{"const", "async", "unsafe", "extern", ""}, ts.at(i)); {
		i--
	}
	return ts.at(i) == "pub"
}

// implemented reads the header of an impl from i.
func (ts rustTokens) implemented(i int) rustBlock {
	block := rustBlock{keyword: "impl"}
	end := ts.until(i, "{", "where")
	for ; i < end; i++ {
		switch {
		case ts.at(i) == "<":
			i = ts.until(i+1, ">")
		case ts.at(i) == "for":
			block.keyword = "for"
		case ts.isWord(i):
			block.owner = ts.at(i)
		}
	}
	return block
}

// anyKind is that of a parameter or a result which is generic, and so may fit whatever the other version has.
const anyKind = "_"

// signature reads the function whose "fn" is at i. Its result counts as a last parameter, of which only the outer type matters.
func (ts rustTokens) signature(i int, owner string) signature {
	open := ts.until(i, "(")
	closed := ts.until(open+1, ")")
	end := ts.until(closed+1, "{", ";", "where")
	s := signature{async: ts.at(i-1) == "async" || ts.at(i-2) == "async"}
	generics := []string{"impl"}
	for j := i + 2; j < open; j++ {
		if ts.isWord(j) && (ts.at(j-1) == "<" || ts.at(j-1) == ",") {
			generics = append(generics, ts.at(j))
		}
	}
	for j := open + 1; j < closed; {
		comma := min(ts.until(j, ","), closed)
		kind := "self"
		if colon := ts.until(j, ":"); colon < comma && ts.at(colon-1) != "self" {
			kind = ts[colon+1:comma].kind(owner, generics)
		}
		s.params, j = append(s.params, param{kind: kind}), comma+1
	}
	result := ts[min(closed+2, end):end]
	s.params = append(s.params, param{kind: result[:result.until(0, "<")].kind(owner, generics)})
	for j := i + 1; j < end; j++ {
		if ts.isWord(j-1) && ts.isWord(j) && j > i+1 || slices.Contains([]string{",", ":", "->"}, ts.at(j-1)) || ts.at(j) == "->" {
			s.text += " "
		}
		s.text += ts.at(j)
	}
	return s
}

// kind spells a type without the modules in its paths.
func (ts rustTokens) kind(owner string, generics []string) string {
	var words []string
	for i, t := range ts {
		switch {
		case slices.Contains(generics, t.text):
			return anyKind
		case t.text == "Self":
			words = append(words, owner)
		case ts.at(i+1) != "::" && (ts.isWord(i) || t.text == "&" || t.text == "["):
			words = append(words, t.text)
		}
	}
	return strings.Join(words, " ")
}
