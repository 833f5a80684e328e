package impact

// This file spells a Go type in one way, whichever aliases, import names and parameter names its author used.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"autonom/evidence/lazy"
)

// A goScope is what the type names in one package stand for.
type goScope struct {
	aliases map[string]goAlias
	imports map[string]map[string]string // by file, then by name
}

type goAlias struct {
	file   string
	params []string
	target string // source text
}

// readScope reads the files of v's package, as far as the reader's allowance goes.
func readScope(tree *reader, v *version) *goScope {
	s := &goScope{
		aliases: map[string]goAlias{"any": {target: "interface{}"}, "byte": {target: "uint8"}, "rune": {target: "int32"}},
		imports: map[string]map[string]string{},
	}
	entries, _ := fs.ReadDir(tree.tree, path.Dir(v.path)) // Without them, names are compared as written.
	for _, entry := range entries {
		name := path.Join(path.Dir(v.path), entry.Name())
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || !built(name) {
			continue
		}
		src, _ := tree.read(name)
		file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
		if err == nil && file.Name.Name == v.pkg {
			s.add(name, src, file)
		}
	}
	return s
}

// importName finds the name that a package most likely has, as yaml for gopkg.in/yaml.v3.
var importName = lazy.Compile(`(?:^|/)(?:go-)?(\w+)[^/]*?(?:/v\d+)?$`)

func (s *goScope) add(name string, src []byte, file *ast.File) {
	s.imports[name] = map[string]string{}
	for _, spec := range file.Imports {
		guess := importName.FindStringSubmatch(strings.Trim(spec.Path.Value, "\"`"))
		if spec.Name != nil {
			s.imports[name][spec.Name.Name] = spec.Path.Value
		} else if guess != nil {
			s.imports[name][guess[1]] = spec.Path.Value
		}
	}
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.TYPE {
			continue
		}
		for _, spec := range group.Specs {
			spec := spec.(*ast.TypeSpec)
			delete(s.aliases, spec.Name.Name) // A package may declare its own any.
			if spec.Assign.IsValid() {
				target := src[spec.Type.Pos()-file.FileStart : spec.Type.End()-file.FileStart]
				s.aliases[spec.Name.Name] = goAlias{name, namesIn(spec.TypeParams), string(target)}
			}
		}
	}
}

// retargets reports whether an alias stands for something else in other.
func (s *goScope) retargets(other *goScope) bool {
	for name, alias := range s.aliases {
		if theirs, known := other.aliases[name]; known && theirs.target != alias.target {
			return true
		}
	}
	return false
}

// A speller spells the types of one export.
type speller struct {
	*goScope
	file     string
	params   map[string]string // what each type parameter is spelled as
	means    meanings
	expanded *int
}

// spellerFor names type parameters by their place.
func (s *goScope) spellerFor(file string, params []string) speller {
	sp := speller{s, file, map[string]string{}, meanings{}, new(int)}
	for i, name := range params {
		sp.params[name] = "#" + strconv.Itoa(i)
	}
	return sp
}

// spell uses up expr.
func (s speller) spell(expr ast.Expr) string {
	return types.ExprString(astutil.Apply(expr, s.enter, leave).(ast.Expr))
}

func (s speller) spellFields(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	return s.spell(&ast.FuncType{Params: fields})
}

// enter replaces a name by an identifier that holds its whole spelling.
func (s speller) enter(c *astutil.Cursor) bool {
	spelled := ""
	switch n := c.Node().(type) {
	case *ast.ParenExpr:
		spelled = s.spell(n.X)
	case *ast.SelectorExpr:
		qualifier := types.ExprString(n.X)
		spelled = types.ExprString(n)
		if imported := s.imports[s.file][qualifier]; imported != "" {
			s.means[qualifier] = imported
			spelled = imported + "." + n.Sel.Name
		}
	case *ast.IndexExpr:
		spelled = s.expand(types.ExprString(n.X), n.Index)
	case *ast.IndexListExpr:
		spelled = s.expand(types.ExprString(n.X), n.Indices...)
	case *ast.Ident:
		if c.Name() != "Names" { // The name of a field or a method is no type.
			spelled = s.expand(n.Name)
		}
	}
	if spelled != "" {
		c.Replace(ast.NewIdent(spelled))
	}
	return spelled == ""
}

// leave drops the names of parameters, and puts an interface's methods in order.
func leave(c *astutil.Cursor) bool {
	switch n := c.Node().(type) {
	case *ast.FuncType:
		unname(n.Params)
		unname(n.Results)
	case *ast.InterfaceType:
		slices.SortFunc(n.Methods.List, func(a, b *ast.Field) int { return strings.Compare(fieldNames(a)[0], fieldNames(b)[0]) })
	}
	return true
}

// expand spells a type parameter, or an alias with its arguments. For any other name it returns "".
func (s speller) expand(name string, args ...ast.Expr) string {
	if spelled := s.params[name]; spelled != "" {
		return spelled
	}
	alias, isAlias := s.aliases[name]
	if !isAlias || len(alias.params) != len(args) || *s.expanded >= maxExpansions {
		return ""
	}
	target, err := parser.ParseExpr(alias.target)
	if err != nil {
		return ""
	}
	*s.expanded++
	s.means[name] = types.ExprString(target)
	inner := speller{s.goScope, alias.file, map[string]string{}, s.means, s.expanded}
	for i, arg := range args {
		inner.params[alias.params[i]] = s.spell(arg)
	}
	spelled := inner.spell(target)
	if len(spelled) > maxFileBytes { // Generic aliases can double it at each step.
		*s.expanded = maxExpansions
		return name
	}
	return spelled
}

// files lists the package's files that were read.
func (s *goScope) files() []string { return slices.Sorted(maps.Keys(s.imports)) }

func unname(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	var bare []*ast.Field
	for _, f := range fields.List {
		for range max(len(f.Names), 1) {
			bare = append(bare, &ast.Field{Type: f.Type})
		}
	}
	fields.List = bare
}

func namesIn(fields *ast.FieldList) (names []string) {
	if fields == nil {
		return nil
	}
	for _, f := range fields.List {
		names = append(names, fieldNames(f)...)
	}
	return names
}

// fieldNames gives a field's names, or that of the type that it embeds.
func fieldNames(f *ast.Field) (names []string) {
	for _, id := range f.Names {
		names = append(names, id.Name)
	}
	if names == nil {
		name, _, _ := strings.Cut(types.ExprString(f.Type), "[")
		names = []string{name[strings.LastIndexAny(name, ".*")+1:]}
	}
	return names
}
