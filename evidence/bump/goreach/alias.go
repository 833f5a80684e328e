package goreach

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
)

// mayForward matches a file that may hold an exported alias. The others need not be parsed.
var mayForward = lazy.Compile(`(?m)^(type |var |\t)[A-Z]\w* += [\w.]+\s*(//.*)?$`)

// keyOf gives the key of a package-level object, which is the one that it had on the old side.
func (s *side) keyOf(obj types.Object) string {
	key := obj.Pkg().Path() + "." + obj.Name()
	return cmp.Or(s.formerly[key], key)
}

// isForward reports whether obj only stands for a declaration that has taken over its key.
func (s *side) isForward(obj types.Object) bool {
	return obj.Parent() == obj.Pkg().Scope() && s.forwards[obj.Pkg().Path()+"."+obj.Name()]
}

// nameIn gives the name, within its package, that a key of u stands for.
func (s *side) nameIn(u *unit, key string) string {
	if name, ok := strings.CutPrefix(key, u.types.Path()+"."); ok {
		return name
	}
	for _, home := range s.homes {
		if name, ok := strings.CutPrefix(key, home+"."); ok {
			return name
		}
	}
	return key
}

// findAliases notes the declarations that the new version has moved or renamed, with an alias in their old place.
func (s *side) findAliases(before *side) {
	for _, old := range before.units {
		if old == nil || old.own || s.report.Modules[old.module] == nil || s.listed[old.ImportPath] == nil {
			continue
		}
		targets := map[string]bool{}
		for name, target := range s.aliasesIn(s.listed[old.ImportPath]) {
			was := old.types.Scope().Lookup(name)
			key, targetKey := old.ImportPath+"."+name, target.pkg+"."+target.name
			// A name that others could import before must keep its own key.
			taken := before.declares(target.pkg, target.name) && !strings.Contains(target.pkg+"/", "/internal/")
			if was == nil || isAlias(was) || taken || !s.inModule(target.pkg, old.module) {
				continue
			}
			// Of two aliases for one declaration, the first by name stands for it.
			if other := s.formerly[targetKey]; other == "" || key < other {
				delete(s.forwards, other)
				s.formerly[targetKey], s.forwards[key], targets[target.pkg] = key, true, true
			}
		}
		delete(targets, old.ImportPath)
		for target := range targets {
			s.takeCompanions(before, old, target)
		}
	}
}

// takeCompanions gives their old keys to the declarations that moved to target with no alias.
func (s *side) takeCompanions(before *side, old *unit, target string) {
	s.homes = append(s.homes, old.ImportPath)
	left := s.namesIn(s.listed[old.ImportPath])
	for name := range s.namesIn(s.listed[target]) {
		moved := old.types.Scope().Lookup(name) != nil && !left[name] && !before.declares(target, name)
		if key := target + "." + name; moved && !token.IsExported(name) && s.formerly[key] == "" {
			s.formerly[key] = old.ImportPath + "." + name
		}
	}
}

func isAlias(obj types.Object) bool {
	t, ok := obj.(*types.TypeName)
	return ok && t.IsAlias()
}

func (s *side) declares(pkg, name string) bool {
	u := s.units[pkg]
	return u != nil && u.types.Scope().Lookup(name) != nil
}

func (s *side) inModule(pkg, module string) bool {
	p := s.listed[pkg]
	return p != nil && p.Module != nil && (p.Module.Path == module || p.Module.Path == s.Moved[module])
}

// A qualified is a name in a package, which is known by its old path.
type qualified struct{ pkg, name string }

// aliasesIn gives what each alias of a type, and each variable that is just set to another package's name, stands for.
func (s *side) aliasesIn(p *Package) map[string]qualified {
	found := map[string]qualified{}
	for _, file := range s.skim(p, mayForward.Match) {
		for _, spec := range specs(file, token.TYPE, token.VAR) {
			var name *ast.Ident
			var target ast.Expr
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				if spec.Assign.IsValid() {
					name, target = spec.Name, spec.Type
				}
			case *ast.ValueSpec:
				if len(spec.Values) == 1 && spec.Type == nil {
					name, target = spec.Names[0], spec.Values[0]
				}
			}
			_, isType := spec.(*ast.TypeSpec)
			if id, ok := target.(*ast.Ident); ok && isType && types.Universe.Lookup(id.Name) == nil {
				found[name.Name] = qualified{cmp.Or(s.oldOf[p.ImportPath], p.ImportPath), id.Name}
			} else if sel, ok := target.(*ast.SelectorExpr); ok {
				found[name.Name] = qualified{s.imported(file, sel.X), sel.Sel.Name}
			}
		}
	}
	return found
}

// imported gives the old path of the package that a file knows by a name, or "".
func (s *side) imported(file *ast.File, name ast.Expr) string {
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		p := s.listed[imported]
		if p != nil && cmp.Or(spec.Name, ast.NewIdent(p.Name)).Name == types.ExprString(name) {
			return cmp.Or(s.oldOf[imported], imported)
		}
	}
	return ""
}

// namesIn gives the package-level names of a package.
func (s *side) namesIn(p *Package) map[string]bool {
	names := map[string]bool{}
	for _, file := range s.skim(p, func([]byte) bool { return true }) {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil {
				names[fn.Name.Name] = true
			}
		}
		for _, spec := range specs(file, token.CONST, token.VAR, token.TYPE) {
			if t, ok := spec.(*ast.TypeSpec); ok {
				names[t.Name.Name] = true
				continue
			}
			for _, id := range spec.(*ast.ValueSpec).Names {
				names[id.Name] = true
			}
		}
	}
	return names
}

func specs(file *ast.File, kinds ...token.Token) (all []ast.Spec) {
	for _, decl := range file.Decls {
		if d, ok := decl.(*ast.GenDecl); ok && slices.Contains(kinds, d.Tok) {
			all = append(all, d.Specs...)
		}
	}
	return all
}

// skim parses the wanted files of a package. One that cannot be read is reported when the package is loaded.
func (s *side) skim(p *Package, wanted func([]byte) bool) (files []*ast.File) {
	for _, name := range p.GoFiles {
		src, err := s.read(path.Join(p.Dir, name))
		if err != nil || len(src) > MaxPackage || s.stopped() || !wanted(src) {
			continue
		}
		if file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.SkipObjectResolution); err == nil {
			files = append(files, file)
		}
	}
	return files
}
