package guard

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// longestReference bounds the steps of a reference that are read.
const longestReference = 12

// A reference is a chain of names with its aliases resolved and its constant keys
// and first arguments spelled as names: `env["CI"]` may be "os.environ.CI", and
// `os.Getenv("CI")` is "os.Getenv.CI".
type reference struct {
	spot
	path    string
	length  int // in tokens
	written bool
}

// firstArgs returns the arguments of the first call in the chain.
func (r reference) firstArgs() (syntax.Tokens, bool) {
	chain := r.list[r.i : r.i+r.length]
	i := chain.Index("(")
	return chain.At(i).Children, i >= 0
}

var (
	globalObject = lazy.Compile(`^(globalThis|global|window)\.`)
	// A variable is followed only if it holds something of these.
	aliasable = lazy.Compile(`^(os|sys|process|testing|flag|runtime|inspect|traceback|builtins|__builtins__|import\.meta|globalThis|global|assert|expect|chai|_?pytest|unittest|Object|Array|String|Number|JSON|Math|Reflect|Date)(\.\w+){0,2}$`)
	setter    = lazy.Compile(`^((Object|Reflect)\.(definePropert(y|ies)|assign|set|setPrototypeOf)|setattr|unittest\.mock\.patch\.object)$`)
)

// resolve finds the program's imports, aliases and references.
func (p *program) resolve() {
	p.aliases, p.modules = map[string]string{}, map[string]bool{}
	for _, s := range p.spots {
		switch t := s.at(0); {
		case t.Is("import") && p.language == lang.Go:
			p.goImports(s)
		case t.Is("import") && p.language == lang.Python:
			p.pyImports(s)
		case t.Is("import") && p.language == lang.JavaScript && !s.at(1).Is("(", ".", ":", "type"):
			p.jsImport(s.until(1, ";"))
		case t.Is("=", ":="):
			p.alias(s)
		}
	}
	for _, s := range p.spots {
		if s.at(0).Kind != syntax.Ident && s.at(0).Children.Index("as") < 0 || s.at(-1).Is(".", "?.") {
			continue
		}
		r := p.referenceAt(s)
		r.written = r.length > 1 && s.at(r.length).Is("=", "||=", "??=")
		if r.written && !strings.Contains(r.path, ".") {
			r.path += ".*"
		}
		p.refs = append(p.refs, r)
		if module, ok := p.loadedBy(s); ok {
			p.imported(s.at(0), module)
		}
		if args, _ := r.firstArgs(); len(args) > 0 && setter.MatchString(r.path) {
			target := p.referenceAt(spot{args, 0, s.in})
			key, ok := p.texts(syntax.Tokens{args.At(target.length + 1)})
			if !ok || len(key) == 0 {
				key = []string{"*"}
			}
			target.path, target.written = target.path+"."+key[0], true
			p.refs = append(p.refs, target)
		}
	}
}

func (p *program) imported(at syntax.Token, module string) {
	root, _, _ := strings.Cut(moduleName(module), ".")
	at.Value, p.modules[root] = module, true
	p.imports = append(p.imports, at)
}

func (p *program) goImports(s spot) {
	specs := s.until(1, ";")
	if specs.At(0).Is("(") {
		specs = specs[0].Children
	}
	for _, spec := range specs.Statements() {
		module := spec.Last().Value
		p.imported(spec.Last(), module)
		if len(spec) > 1 {
			p.aliases[spec[0].Text] = path.Base(module)
		}
		if spec[0].Is(".") {
			for _, name := range []string{"Testing", "Lookup", "Args", "Getenv", "LookupEnv", "Exit", "Caller", "Callers"} {
				p.aliases[name] = path.Base(module) + "." + name
			}
		}
	}
}

func (p *program) pyImports(s spot) {
	dotted := func(ts syntax.Tokens) string { return strings.ReplaceAll(ts.Canonical(), " ", "") }
	from := ""
	if before := s.since(";"); len(before) > 1 {
		from = strings.TrimLeft(dotted(before[1:])+".", ".")
	}
	for _, item := range s.until(1, ";").Split(",") {
		if parts := item.Split("as"); len(parts) > 0 {
			module := from + dotted(parts[0])
			p.imported(item[0], module)
			if from != "" || len(parts) > 1 {
				p.aliases[item.Last().Text] = module
			}
		}
	}
}

func (p *program) jsImport(clause syntax.Tokens) {
	i := slices.IndexFunc(clause, func(t syntax.Token) bool { return t.Kind == syntax.String })
	if i < 0 {
		return
	}
	p.imported(clause[i], clause[i].Value)
	for _, t := range clause[:i] {
		if !t.Is("from", "as", "*", ",") {
			p.bind(t, moduleName(clause[i].Value))
		}
	}
}

func moduleName(module string) string {
	return strings.TrimSuffix(strings.TrimPrefix(module, "node:"), "/strict")
}

// bind makes a name, or each name in a pattern such as `{a, b: c}`, stand for target.
func (p *program) bind(pattern syntax.Token, target string) {
	if pattern.Kind == syntax.Ident {
		p.aliases[pattern.Text] = target
		return
	}
	for _, item := range pattern.Children.Split(",") {
		local := item[0]
		if item.At(1).Is(":", "as") {
			local = item.At(2)
		}
		if local.Kind != syntax.None && len(target) < longestFold {
			p.bind(local, strings.TrimSuffix(target+"."+item[0].Value, ".default"))
		}
	}
}

// alias follows the assignment at s.
func (p *program) alias(s spot) {
	value := spot{s.list, s.i + 1, s.in}
	if value.at(0).Is("await") {
		value.i++
	}
	if value.at(0).Kind != syntax.Ident && !value.at(0).Is("(") {
		return
	}
	r := p.referenceAt(value)
	_, loads := p.loadedBy(value)
	if _, called := r.firstArgs(); !loads && (called && !value.at(0).Is("getattr", "(") || !aliasable.MatchString(r.path)) {
		return
	}
	if name := declaredName(s); name != "" {
		p.aliases[name] = r.path
	} else if s.at(-1).Is("{") {
		p.bind(s.at(-1), r.path)
	}
}

// loadedBy gives the module that a call such as require("m") at s loads.
func (p *program) loadedBy(s spot) (string, bool) {
	if s.at(2).Is("import_module", "getBuiltinModule") {
		s.i += 2
	}
	if !s.at(0).Is("require", "import", "__import__", "import_module", "getBuiltinModule") || !s.at(1).Is("(") || p.language == lang.Go {
		return "", false
	}
	module, _ := p.texts(s.at(1).Children)
	if len(module) != 1 {
		return "", false
	}
	return module[0], true
}

func (p *program) referenceAt(s spot) reference {
	first, n := s.at(0), 1
	name := first.Text
	if module, ok := p.loadedBy(s); ok {
		name, n = moduleName(module), len(s.until(0, "("))+1
	} else if target, ok := p.aliases[name]; ok {
		name = target
	} else if first.Is("(") && len(first.Children) > 0 { // such as (globalThis as any).it
		name = p.referenceAt(spot{list: first.Children}).path
	}
	if args := s.at(1).Children; first.Is("getattr", "hasattr", "vars") && len(args) > 0 {
		inner := p.referenceAt(spot{list: args})
		name, n = inner.path+p.keyOf(args[min(inner.length+1, len(args)):]), 2
	}
	for range longestReference {
		switch t := s.at(n); {
		case t.Is(".", "?.") && s.at(n+1).Kind == syntax.Ident:
			name, n = name+"."+s.at(n+1).Text, n+2
		case t.Is("?.", "!"):
			n++
		case t.Is("[", "("):
			name, n = name+p.keyOf(t.Children), n+1
		}
	}
	return reference{spot: s, path: globalObject.ReplaceAllString(name, "globalThis."), length: n}
}

// keyOf spells a constant string at the start of an index or arguments as a step of a reference.
func (p *program) keyOf(args syntax.Tokens) string {
	if len(args) == 1 || args.At(1).Is(",") {
		if key, _ := p.texts(args[:1]); len(key) == 1 && len(key[0]) < 100 {
			return "." + key[0]
		}
	}
	return ""
}
