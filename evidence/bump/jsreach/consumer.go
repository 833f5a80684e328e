package jsreach

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// A usage is one thing that the repository does with a package.
type usage struct {
	from   string // a file that does it
	ref    ref
	sites  []evidence.Site
	passed []evidence.Site // where it is only loaded, or exported again
	// methods are the properties that are read from what it returns.
	methods map[string][]evidence.Site
}

// symbol is the name by which the repository knows it.
func (u *usage) symbol() string {
	at := slices.DeleteFunc(slices.Clone(u.ref.path), func(step string) bool { return step == called || step == loaded })
	if firstOf(at) == "default" {
		at = at[1:]
	}
	_, subpath := splitSpec(u.ref.spec)
	return cmp.Or(strings.Join(at[:min(len(at), 2)], "."), subpath, "default")
}

// A consumer is what the repository's code does with packages.
type consumer struct {
	repo, installed *tree
	usages          []*usage
	index           map[string]*usage
	// stray are the properties read from values of unknown origin.
	stray map[string][]evidence.Site
}

// maxSites bounds the sites that are kept of one symbol.
const maxSites = 200

var testFile = lazy.Compile(`(^|/)(_*(test|spec|mock)s?_*|e2e)(/|\.[cm]?[jt]sx?$)|[._-](test|spec)\.[cm]?[jt]sx?$|(^|/)test-[^/]*$`)

// benchmarkFile matches code that is shipped no more than the tests are.
var benchmarkFile = lazy.Compile(`^((packages|libs)/[^/]+/)?bench(marks?)?/|\.bench\.[cm]?[jt]s$`)

// A scan reads one file of the repository.
type scan struct {
	*source
	*consumer
	file     string
	declares []syntax.Declaration
	origins  map[*variable]ref
	results  map[any]*usage // what a variable, or a property by its name, holds the result of
	skip     map[*syntax.Token]bool
}

func (c *consumer) scan(file string, text []byte) bool {
	src, ok := parse(file, text)
	if !ok {
		return false
	}
	s := &scan{source: src, consumer: c, file: file, origins: map[*variable]ref{}, results: map[any]*usage{}, skip: map[*syntax.Token]bool{}}
	s.declares, _ = syntax.Declarations(file, text) // it has just been parsed
	for _, st := range s.tokens.Statements() {
		s.moduleStatement(st)
	}
	for ts := range s.tokens.Lists() {
		s.bind(ts)
	}
	// A result may be used above the line that keeps it.
	s.uses(s.tokens, false)
	s.uses(s.tokens, true)
	return true
}

func (s *scan) moduleStatement(st syntax.Tokens) {
	switch from := st.Index("from"); {
	case st[0].Is("import") && st.At(2).Is("="), st[0].Is("import") && st.At(1).Is("(", "."):
		return
	case st[0].Is("import"):
		r := ref{spec: imported(st, func(*syntax.Token, []string) {}), imports: true}
		imported(st, func(name *syntax.Token, at []string) { s.origins[s.variables[name]] = r.with(at...) })
		s.note(r.with(loaded), st[0].Line)
	case st[0].Is("export") && from > 0 && st.At(from+1).Kind == syntax.String:
		r := ref{spec: st[from+1].Value, imports: true}
		if st[1].Is("*") {
			s.note(r, st[0].Line)
		}
		for _, part := range st[1].Children.Split(",") {
			s.note(r.with(part[0].Value), part[0].Line)
		}
	default:
		return
	}
	for i := range st {
		s.skip[&st[i]] = true
	}
}

// origin gives a ref in terms of the module that it comes from.
func (s *scan) origin(r ref) (_ ref, ok bool) {
	if r.variable == nil {
		return r, true
	}
	from, ok := s.origins[r.variable]
	return from.with(r.path...), ok && from.spec != ""
}

// bind finds the variables that are other names for a module or a part of one.
func (s *scan) bind(ts syntax.Tokens) {
	for i := range ts {
		var pattern *syntax.Token
		r, end := ref{}, 0
		switch {
		case ts[i].Is("=") && i > 0 && !ts.At(i-2).Is(".") && !ts.At(i-3).Is("export"):
			var ok bool
			end = until(ts, i, ",", ";")
			if r, ok = s.wholeReference(ts[i+1 : end]); !ok {
				continue
			}
			pattern = &ts[i-1]
			if ts.At(i-2).Is(":") && i > 2 {
				pattern = &ts[i-3]
			}
		case ts[i].Is("import") && ts.At(i+3).Is("then") && ts.At(i+4).Children.At(1).Is("=>") && len(ts[i+4].Children[0].Children) > 0:
			r, _, _ = s.reference(ts[:i+2], i)
			pattern, end = &ts[i+4].Children[0].Children[0], i+2
		default:
			continue
		}
		r, ok := s.origin(r)
		if !ok || r.spec == "" || pattern.Kind == syntax.Ident && s.variables[pattern] == nil {
			continue
		}
		bound(pattern, nil, func(name *syntax.Token, at []string) {
			if _, taken := s.origins[s.variables[name]]; taken { // it may be either, so this one counts as used here
				s.note(r.with(at...), name.Line)
			} else if v := s.variables[name]; v != nil {
				s.origins[v] = r.with(at...)
			}
		})
		s.note(ref{spec: r.spec, imports: r.imports, path: []string{loaded}}, ts[i].Line)
		s.skip[pattern] = true
		for j := i; j < end; j++ {
			s.skip[&ts[j]] = true
		}
	}
}

// uses finds where packages, and the values that they return, are used. It notes the sites only if record is set.
func (s *scan) uses(ts syntax.Tokens, record bool) {
	for i := 0; i < len(ts); i++ {
		t := &ts[i]
		if s.skip[t] {
			continue
		}
		var u *usage
		r, end, isRef := s.use(ts, i)
		if from, ok := s.origin(r); isRef && ok {
			u = s.usage(from)
			if u != nil && record {
				u.sites = s.site(u.sites, ts[max(i, end-1)].Line)
			}
			if u == nil && !strings.HasPrefix(from.spec, ".") {
				i = end - 1
				continue
			}
		} else if u, end = s.results[s.variables[t]], i+1; s.roles[t] == property {
			u = s.results[t.Text]
			if record && !isGlobal(s.source, ts, i-2) {
				s.stray[t.Text] = s.site(s.stray[t.Text], t.Line)
			}
		}
		if u == nil || s.declared[t] && !isRef {
			s.uses(t.Children, record)
			continue
		}
		s.keep(ts, i, u, record)
		i = s.chain(ts, end, u, record) - 1
	}
}

func isGlobal(s *source, ts syntax.Tokens, i int) bool {
	return ts.At(i).Kind == syntax.Ident && s.variables[&ts[i]] == nil && s.roles[&ts[i]] == plain && !ts[i].Is("this", "super")
}

// keep notes where the value that starts at i is stored.
func (s *scan) keep(ts syntax.Tokens, i int, u *usage, record bool) {
	for ts.At(i-1).Is("new", "await") {
		i--
	}
	if i < 2 || !ts[i-1].Is("=", "of") {
		return
	}
	target := &ts[i-2]
	if ts.At(i-3).Is(":") && i > 3 {
		target = &ts[i-4]
	}
	bound(target, nil, func(name *syntax.Token, at []string) {
		if v := s.variables[name]; v != nil {
			s.results[v] = u
		} else {
			s.results[name.Text] = u
		}
		if len(at) > 0 && record {
			u.methods[at[0]] = s.site(u.methods[at[0]], name.Line)
		}
	})
}

// chain follows the calls and properties from i on, and gives the position after them.
func (s *scan) chain(ts syntax.Tokens, i int, u *usage, record bool) int {
	for i < len(ts) {
		if name, end := step(ts, i); end > i {
			i = end
			if record {
				u.methods[name] = s.site(u.methods[name], ts[end-1].Line)
			}
			continue
		}
		if !ts[i].Is("(", "[") {
			break
		}
		for _, argument := range ts[i].Children.Split(",") { // a callback is handed the package's values
			if _, _, ok := function(argument); ok {
				bound(&argument[argument.Index("(")], nil, func(name *syntax.Token, _ []string) {
					if v := s.variables[name]; v != nil {
						s.results[v] = u
					}
				})
			}
		}
		s.uses(ts[i].Children, record)
		i++
	}
	return i
}

func (s *scan) note(r ref, line int) {
	if u := s.usage(r); u != nil {
		u.passed = s.site(u.passed, line)
	}
}

func (s *scan) site(sites []evidence.Site, line int) []evidence.Site {
	site := evidence.Site{File: s.file, Line: line, Test: testFile.MatchString(s.file) || benchmarkFile.MatchString(s.file)}
	if len(sites) >= maxSites || len(sites) > 0 && sites[len(sites)-1].File == s.file && sites[len(sites)-1].Line == line {
		return sites
	}
	for _, d := range s.declares {
		if d.Line <= line && line <= d.EndLine {
			site.In = d.Name
		}
	}
	return append(sites, site)
}

// usage gives the usage that r is, or nil if it leads to no installed package.
func (s *scan) usage(r ref) *usage {
	from, r := s.throughRepository(s.file, r)
	name, _ := splitSpec(r.spec)
	if r.spec == "" || strings.HasPrefix(r.spec, ".") || slices.Contains(builtins, r.spec) {
		return nil
	}
	dir := s.installed.installed(from, name)
	if dir == "" {
		return nil
	}
	key := strings.Join(append([]string{dir, r.spec, map[bool]string{true: "import"}[r.imports]}, r.path...), "\x00")
	if s.index[key] == nil {
		s.index[key] = &usage{from: from, ref: r, methods: map[string][]evidence.Site{}}
		s.usages = append(s.usages, s.index[key])
	}
	return s.index[key]
}

// throughRepository follows r through the repository's own files, as far as they only pass it on.
func (c *consumer) throughRepository(from string, r ref) (string, ref) {
	for range 2 * maxPath {
		v := r.variable
		if v == nil {
			if !strings.HasPrefix(r.spec, ".") || firstOf(r.path) == loaded {
				break
			}
			m := c.repo.load(from, r)
			if m == nil { // TypeScript names a file by what it is compiled to
				m = c.repo.load(from, ref{spec: strings.TrimSuffix(r.spec, path.Ext(r.spec))})
			}
			if m == nil {
				break
			}
			from, v = m.file, m.exports
		}
		if i := slices.IndexFunc(v.members, func(u *unit) bool { return u.key == firstOf(r.path) }); i >= 0 {
			if v.members[i].alias == nil {
				break
			}
			r = v.members[i].alias.with(r.path[1:]...)
		} else if len(v.values) == 1 && v.values[0].alias != nil {
			r = v.values[0].alias.with(r.path...)
		} else {
			break
		}
	}
	return from, r
}
