package goreach

// This file gives one spelling to the code that linters and "go fix" rewrite without changing what it does.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

var (
	// opposite gives the operator that holds when one does not, and mirrored the one for swapped operands.
	opposite = map[token.Token]token.Token{
		token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
		token.LAND: token.LOR, token.LOR: token.LAND,
	}
	mirrored = map[token.Token]token.Token{
		token.EQL: token.EQL, token.NEQ: token.NEQ, token.LSS: token.GTR, token.GTR: token.LSS, token.LEQ: token.GEQ, token.GEQ: token.LEQ,
	}
	steps = map[token.Token]token.Token{token.ADD_ASSIGN: token.INC, token.SUB_ASSIGN: token.DEC}
)

// respell gives other syntax for n, or nil if n has the usual spelling. New nodes have no types, but the parts that they take from n keep theirs.
func (u *unit) respell(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return u.respellAssignment(n)
	case *ast.DeclStmt:
		return shortDeclaration(n)
	case *ast.UnaryExpr:
		return u.negationInside(n)
	case *ast.BinaryExpr:
		if op, compares := mirrored[n.Op]; compares && u.isConstant(n.X) && !u.isConstant(n.Y) {
			return &ast.BinaryExpr{X: n.Y, Op: op, Y: n.X}
		}
	case *ast.CallExpr:
		return u.respellCall(n)
	case *ast.ForStmt:
		return u.rangeOverCount(n)
	case *ast.BlockStmt:
		return withoutElse(n)
	}
	return nil
}

func (u *unit) isConstant(e ast.Expr) bool { return u.info.Types[e].Value != nil }

func (u *unit) isNumber(e ast.Expr, text string) bool {
	return u.isConstant(e) && u.info.Types[e].Value.ExactString() == text
}

// respellAssignment turns "_ = f()" into "f()", and "n += 1" into "n++".
func (u *unit) respellAssignment(n *ast.AssignStmt) ast.Node {
	keepsResult := slices.ContainsFunc(n.Lhs, func(e ast.Expr) bool { return types.ExprString(e) != "_" })
	_, isCall := n.Rhs[0].(*ast.CallExpr)
	if isCall && len(n.Rhs) == 1 && !keepsResult {
		return &ast.ExprStmt{X: n.Rhs[0]}
	}
	if step, counts := steps[n.Tok]; counts && u.isNumber(n.Rhs[0], "1") {
		return &ast.IncDecStmt{X: n.Lhs[0], Tok: step}
	}
	return nil
}

// shortDeclaration turns "var x = y" into "x := y".
func shortDeclaration(n *ast.DeclStmt) ast.Node {
	decl, _ := n.Decl.(*ast.GenDecl)
	if decl == nil || decl.Tok != token.VAR || len(decl.Specs) != 1 {
		return nil
	}
	spec, _ := decl.Specs[0].(*ast.ValueSpec)
	if spec == nil || spec.Type != nil || len(spec.Values) == 0 {
		return nil
	}
	short := &ast.AssignStmt{Tok: token.DEFINE, Rhs: spec.Values}
	for _, name := range spec.Names {
		short.Lhs = append(short.Lhs, name)
	}
	return short
}

// negationInside applies De Morgan's laws. It leaves the order of what may be floats alone, since NaN is neither less nor greater.
func (u *unit) negationInside(n *ast.UnaryExpr) ast.Node {
	not := func(e ast.Expr) ast.Expr { return &ast.UnaryExpr{OpPos: e.Pos(), Op: token.NOT, X: e} }
	if n.Op != token.NOT {
		return nil
	}
	switch inner := ast.Unparen(n.X).(type) {
	case *ast.UnaryExpr:
		if inner.Op == token.NOT {
			return inner.X
		}
	case *ast.BinaryExpr:
		basic := as[*types.Basic](u.info.TypeOf(inner.X))
		ordered := basic != nil && basic.Info()&(types.IsInteger|types.IsString) != 0
		switch op, known := opposite[inner.Op]; {
		case op == token.LAND || op == token.LOR:
			return &ast.BinaryExpr{X: not(inner.X), Op: op, Y: not(inner.Y)}
		case op == token.EQL || op == token.NEQ || known && ordered:
			return &ast.BinaryExpr{X: inner.X, Op: op, Y: inner.Y}
		}
	}
	return nil
}

// respellCall gives the shorter function of the standard library for a call that needs no more.
func (u *unit) respellCall(n *ast.CallExpr) ast.Node {
	fn, _ := u.info.Uses[lastName(n.Fun)].(*types.Func)
	if fn == nil {
		return nil
	}
	call := func(name string, args []ast.Expr) ast.Node {
		return &ast.CallExpr{Fun: &ast.Ident{NamePos: n.Pos(), Name: name}, Args: args}
	}
	switch name := fn.FullName(); name {
	case "strings.Replace", "bytes.Replace":
		if len(n.Args) == 4 && u.isNumber(n.Args[3], "-1") {
			return call(name+"All", n.Args[:3])
		}
	case "fmt.Errorf":
		if len(n.Args) == 1 && u.isConstant(n.Args[0]) && !strings.Contains(u.info.Types[n.Args[0]].Value.ExactString(), "%") {
			return call("errors.New", n.Args)
		}
	}
	return nil
}

// rangeOverCount turns "for i := 0; i < n; i++" into "for i := range n", if the body changes neither i nor n.
func (u *unit) rangeOverCount(n *ast.ForStmt) ast.Node {
	start, _ := n.Init.(*ast.AssignStmt)
	test, _ := n.Cond.(*ast.BinaryExpr)
	step, _ := n.Post.(*ast.IncDecStmt)
	if start == nil || test == nil || step == nil {
		return nil
	}
	counter := u.localVariable(start.Lhs[0])
	fromZero := start.Tok == token.DEFINE && len(start.Lhs) == 1 && u.isNumber(start.Rhs[0], "0")
	upByOne := test.Op == token.LSS && u.localVariable(test.X) == counter && step.Tok == token.INC && u.localVariable(step.X) == counter
	if counter == nil || !fromZero || !upByOne {
		return nil
	}
	limit := u.limitOf(test.Y)
	if limit == nil && !u.isConstant(test.Y) || u.maySet(n.Body, counter) || u.maySet(n.Body, limit) {
		return nil
	}
	loop := &ast.RangeStmt{For: n.For, X: test.Y, Body: n.Body}
	for part := range ast.Preorder(n.Body) {
		if id, ok := part.(*ast.Ident); ok && u.info.Uses[id] == counter {
			loop.Key, loop.Tok = start.Lhs[0], token.DEFINE
		}
	}
	return loop
}

// limitOf gives the local variable on which alone the value of e depends, or nil. A map or a channel changes its length without being set.
func (u *unit) limitOf(e ast.Expr) types.Object {
	call, _ := e.(*ast.CallExpr)
	if call == nil || len(call.Args) != 1 || u.info.Uses[lastName(call.Fun)] != types.Universe.Lookup("len") {
		return u.localVariable(e)
	}
	t := u.info.TypeOf(call.Args[0])
	if as[*types.Slice](t) == nil && as[*types.Basic](t) == nil {
		return nil
	}
	return u.localVariable(call.Args[0])
}

// localVariable gives the variable of a function that e is, or nil.
func (u *unit) localVariable(e ast.Expr) types.Object {
	id, _ := ast.Unparen(e).(*ast.Ident)
	v, _ := u.info.ObjectOf(id).(*types.Var)
	if v == nil || v.Parent() == v.Pkg().Scope() {
		return nil
	}
	return v
}

// maySet reports whether syntax assigns to a variable, takes its address, or calls a method that may.
func (u *unit) maySet(syntax ast.Node, v types.Object) bool {
	var targets []ast.Expr
	for part := range ast.Preorder(syntax) {
		switch part := part.(type) {
		case *ast.AssignStmt:
			targets = append(targets, part.Lhs...)
		case *ast.RangeStmt:
			targets = append(targets, part.Key, part.Value)
		case *ast.IncDecStmt:
			targets = append(targets, part.X)
		case *ast.SelectorExpr:
			targets = append(targets, part.X)
		case *ast.UnaryExpr:
			if part.Op == token.AND {
				targets = append(targets, part.X)
			}
		}
	}
	return v != nil && slices.ContainsFunc(targets, func(e ast.Expr) bool { return u.localVariable(e) == v })
}

// withoutElse takes the first needless "else" out of a block: one whose "if" always leaves.
func withoutElse(n *ast.BlockStmt) ast.Node {
	for i, stmt := range n.List {
		choice, _ := stmt.(*ast.IfStmt)
		if choice == nil || choice.Else == nil || !leaves(choice.Body) {
			continue
		}
		rest := []ast.Stmt{choice.Else}
		if block, ok := choice.Else.(*ast.BlockStmt); ok {
			rest = block.List
		}
		alone := *choice
		alone.Else = nil
		return &ast.BlockStmt{Lbrace: n.Lbrace, List: slices.Concat(n.List[:i], []ast.Stmt{&alone}, rest, n.List[i+1:])}
	}
	return nil
}

func leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
