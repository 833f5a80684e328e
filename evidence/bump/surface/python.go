package surface

// This file looks up names in installed Python packages, without running them.

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/syntax"
)

// maxHops bounds the imports and base classes that one look-up follows.
const maxHops = 20_000

type python struct {
	site    fs.FS
	modules map[string]*namespace // nil for one that does not exist
	hops    int
	asking  map[question]bool
}

// A question is a look-up that is under way.
type question struct {
	space *namespace
	name  string
}

// Python gives the packages in a site-packages directory.
func Python(site fs.FS) Library {
	return &python{site: site, modules: map[string]*namespace{}, asking: map[question]bool{}}
}

// A namespace is a module or a class.
type namespace struct {
	path   []string   // a module's
	pkg    []string   // where its relative imports start
	module *namespace // a class's
	names  map[string]*binding
	// parents are a class's bases, or the modules of which a module imports everything.
	parents [][]string
	open    bool
}

// A binding is what a name stands for. It may be none of a function, a namespace and an alias.
type binding struct {
	file       string
	line       int
	function   *signature
	decorators []string
	space      *namespace
	alias      []string
}

func (*python) spell(path []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(path), func(part string) bool { return part == called }), ".")
}

func (p *python) find(path []string) item {
	p.hops = 0
	b, depth, open := p.follow(p.root(), path)
	found := item{depth: depth, open: open, file: b.file, line: b.line}
	onInstance := depth > 1 && path[depth-2] == called
	if b.space != nil && b.space.module != nil && depth == len(path) {
		if made, _ := p.member(b.space, "__init__"); made != nil {
			b, onInstance = made, true
		}
	}
	if b.function != nil && !slices.Contains(b.decorators, "overload") && !slices.ContainsFunc(b.decorators, isProperty) {
		s := *b.function
		bound := slices.Contains(b.decorators, "classmethod") || onInstance && !slices.Contains(b.decorators, "staticmethod")
		if bound && len(s.params) > 0 && !s.params[0].collector {
			s.params = s.params[1:]
		}
		found.signatures, found.file, found.line = []signature{s}, b.file, b.line
	}
	return found
}

func isProperty(decorator string) bool {
	return strings.HasSuffix(decorator, "property") || decorator == "setter"
}

// root holds the top-level modules.
func (*python) root() *binding { return &binding{space: &namespace{}} }

// follow gives the last binding that it finds along a path, and whether the part after that may exist.
func (p *python) follow(from *binding, path []string) (b *binding, depth int, open bool) {
	if len(path) == 0 {
		return from, 0, false
	}
	if from.space == nil {
		return from, 0, true
	}
	var next []*binding
	if path[0] == called && from.space.module != nil {
		next = append(next, from)
	} else {
		var named *binding
		named, open = p.member(from.space, path[0])
		next = append(next, named, p.submodule(from.space, path[0])) // A function may hide the module that it comes from.
	}
	b = from
	for _, candidate := range next {
		if candidate == nil {
			continue
		}
		if end, n, endOpen := p.follow(candidate, path[1:]); n+1 > depth {
			b, depth, open = end, n+1, endOpen
		}
	}
	return b, depth, open
}

// member looks in a namespace and its parents. For a name that is not there, it reports whether it may exist even so.
func (p *python) member(space *namespace, name string) (b *binding, open bool) {
	p.hops++
	asked := question{space, name}
	// An import of a package's own submodule leads back through the package.
	if p.asking[asked] || p.hops > maxHops {
		return nil, p.hops > maxHops
	}
	p.asking[asked] = true
	defer delete(p.asking, asked)
	b = space.names[name]
	if b != nil && b.alias == nil {
		return b, false
	}
	if b != nil {
		return orElse(p.resolve(b.alias), b), false
	}
	open = space.open
	for _, path := range space.parents {
		parent := p.moduleAt(path)
		if space.module != nil {
			parent = p.resolve(path)
		}
		if parent == nil || parent.space == nil {
			open = true
			continue
		}
		inherited, parentOpen := p.member(parent.space, name)
		// A base that cannot be read may come first with a method of its own.
		if inherited != nil && open && space.module != nil {
			return &binding{file: inherited.file, line: inherited.line}, false
		} else if inherited != nil {
			return inherited, false
		}
		open = open || parentOpen
	}
	return nil, open
}

func orElse(b, fallback *binding) *binding {
	if b == nil {
		return fallback
	}
	return b
}

func (p *python) resolve(path []string) *binding {
	if b, depth, _ := p.follow(p.root(), path); depth == len(path) {
		return b
	}
	return nil
}

func (p *python) moduleAt(path []string) *binding {
	b := p.root()
	for i := 0; i < len(path) && b != nil; i++ {
		b = p.submodule(b.space, path[i])
	}
	return b
}

func (p *python) submodule(parent *namespace, name string) *binding {
	if parent.module != nil {
		return nil
	}
	parts := slices.Concat(parent.path, []string{name})
	stem := path.Join(parts...)
	space, known := p.modules[stem]
	if !known {
		space = p.load(parts, stem)
		p.modules[stem] = space
	}
	if space == nil {
		return nil
	}
	return &binding{file: stem, space: space}
}

// load reads a module's stub and then its source, which has the last word.
func (p *python) load(parts []string, stem string) *namespace {
	space := &namespace{path: parts, pkg: parts[:len(parts)-1], names: map[string]*binding{}}
	info, err := fs.Stat(p.site, stem)
	exists := err == nil && info.IsDir()
	if exists {
		stem, space.pkg = stem+"/__init__", parts
	}
	if compiled, _ := fs.Glob(p.site, stem+".*so"); len(compiled) > 0 {
		exists, space.open = true, true
	}
	for _, file := range []string{stem + ".pyi", stem + ".py"} {
		text, err := fs.ReadFile(p.site, file)
		if err != nil {
			continue
		}
		exists = true
		parsed, ok := syntax.Parse(stem+".py", text)
		if ok {
			space.read(file, parsed.Tokens)
		}
		space.open = space.open || !ok || bindsAtRunTime(string(text))
	}
	if !exists {
		return nil
	}
	return space
}

func bindsAtRunTime(text string) bool {
	return slices.ContainsFunc([]string{"globals()", "sys.modules[", "locals()["}, func(sign string) bool { return strings.Contains(text, sign) })
}

// read adds the names that statements bind, under whatever condition.
func (n *namespace) read(file string, ts syntax.Tokens) {
	var decorators []string
	for _, s := range ts.Statements() {
		if s[0].Is("@") {
			decorators = append(decorators, dotted(s[1:])...)
			continue
		}
		b := &binding{file: file, line: s[0].Line, decorators: decorators}
		decorators = nil
		async := s[0].Is("async") && len(s) > 1
		if async {
			s = s[1:]
		}
		header, body := s[:len(s)-1], s.Last()
		arguments := header.At(header.Index("(")).Children
		switch {
		case s[0].Is("import", "from"):
			n.readImports(s, b)
		case body.Kind != syntax.Block:
			n.readAssignment(s, b)
		case s[0].Is("def"):
			b.function = &signature{text: header[1 : max(header.Index("("), 1)+1].Compact(), async: async, params: paramsOf(arguments)}
			n.names[s[1].Text], n.open = b, n.open || s[1].Is("__getattr__")
		case s[0].Is("class"):
			b.space = n.readClass(file, arguments, body.Children)
			n.names[s[1].Text] = b
		case s[0].Is("except"):
			fallback := &namespace{path: n.path, pkg: n.pkg, module: n.module, names: map[string]*binding{}}
			fallback.read(file, body.Children)
			for name, b := range fallback.names {
				n.names[name] = orElse(n.names[name], b)
			}
		default:
			n.read(file, body.Children)
		}
	}
}

func (n *namespace) readImports(s syntax.Tokens, at *binding) {
	for _, one := range pyImports(s) {
		target := one.bound()
		if one.dots > 0 {
			target = slices.Concat(n.pkg[:max(len(n.pkg)-one.dots+1, 0)], target)
		}
		if one.name == "*" {
			n.parents = append(n.parents, target)
		} else {
			n.names[one.name] = &binding{file: at.file, line: at.line, alias: target}
		}
	}
}

func (n *namespace) readAssignment(s syntax.Tokens, b *binding) {
	if s[0].Is("type") && s.At(1).Kind == syntax.Ident {
		s = s[1:]
	}
	parts := s.Split("=")
	if len(parts) < 2 && !s.At(1).Is(":") {
		return
	}
	if value := parts[len(parts)-1]; len(parts) > 1 && len(value) == 2*len(dotted(value))-1 {
		b.alias = n.qualified(dotted(value))
	}
	for _, targets := range parts[:max(len(parts)-1, 1)] {
		for _, target := range targets.Split(",") {
			if target[0].Kind == syntax.Ident && !target.At(1).Is(".", "[") {
				n.names[target[0].Text], n.open = b, n.open || target[0].Is("__getattr__")
			}
		}
	}
}

func (n *namespace) readClass(file string, bases, body syntax.Tokens) *namespace {
	class := &namespace{module: n, pkg: n.pkg, names: map[string]*binding{}}
	if n.module != nil {
		class.module = n.module
	}
	for list := range body.Lists() {
		for i, t := range list {
			if t.Is("self") && list.At(i+1).Is(".") && list.At(i+3).Is("=", ":", ",") {
				class.names[list[i+2].Text] = &binding{file: file, line: t.Line}
			}
		}
	}
	class.read(file, body)
	for _, base := range bases.Split(",") {
		name := dotted(base)
		addsNothing := len(name) == 0 || base.At(1).Is("=") || slices.Contains([]string{"object", "Generic", "Protocol", "ABC"}, name[len(name)-1])
		if !addsNothing {
			class.parents = append(class.parents, n.qualified(name))
		}
	}
	return class
}

// qualified gives the full path of a name as it stands at this point of the module.
func (n *namespace) qualified(name []string) []string {
	if n.module != nil {
		n = n.module
	}
	if b := n.names[name[0]]; b != nil && b.alias != nil {
		return slices.Concat(b.alias, name[1:])
	}
	return slices.Concat(n.path, name)
}

// dotted gives the parts of the name, such as "a.b", with which tokens start.
func dotted(ts syntax.Tokens) (parts []string) {
	for i := 0; ts.At(i).Kind == syntax.Ident && (i == 0 || ts[i-1].Is(".")); i += 2 {
		parts = append(parts, ts[i].Text)
	}
	return parts
}
