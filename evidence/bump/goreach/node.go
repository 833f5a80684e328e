package goreach

import (
	"go/ast"
	"go/token"
	"go/types"
	"hash/maphash"
	"slices"
)

// A node is a declaration, reduced to what can be compared and followed.
// Its key, by which others refer to it, is the same in both versions.
type node struct {
	unit *unit
	name string // within its package
	kind kind
	pos  token.Pos
	obj  types.Object

	signature string
	sum       uint64
	folded    uint64   // as sum, with constant expressions as their values, and without names
	names     []string // the keys that folded leaves out
	lines     []line
	value     string // a constant's
	broken    bool   // it has a type error

	refs    []ref
	boxes   []box
	invokes []invoke

	// What running it does, not counting function literals that are left for later:
	calls, writes []string
	registers     bool // it changes the state of a package that is not followed
	// wraps is set for a variable whose initialiser only puts others into a new struct. It changes them only if it is changed itself.
	wraps bool
}

type kind int

const (
	code  kind = iota
	value      // a constant, a variable, or what initialises one
	hub        // it only refers to others
)

// Suffixes of the keys of nodes that are not declarations.
const (
	shapeKey   = "#shape"   // after a type: what reflection and type assertions see of it
	nativeKey  = "#native"  // after a package: its assembly and C
	effectsKey = "#effects" // after a package: what importing it does to others
	initsKey   = "#inits"   // after a package: all of its init functions
)

// A line stands for the tokens on one line of a file.
type line struct {
	file   string
	number int
	// exact tells local names apart by their order, which one new name upsets. loose does not.
	exact, loose uint64
}

type ref struct {
	key string
	pos token.Pos
	obj types.Object
	how how
}

type how int

const (
	named       how = iota
	dispatched      // a method or shape that is used through an interface
	implemented     // an interface or struct all of whose members the repository has to supply
	imported
)

// A box is a value of a concrete type that is put into an interface.
type box struct {
	t    types.Type
	pos  token.Pos
	open bool // the interface is empty, so reflection may well look inside
}

// An invoke is a call of a method of any boxed type that satisfies on.
type invoke struct {
	name string // or anyMethod, or shapeKey
	on   *types.Interface
}

const anyMethod = "*"

var seed = maphash.MakeSeed()

func mix(sum uint64, text string) uint64 {
	return maphash.Comparable(seed, [2]uint64{sum, maphash.String(seed, text)})
}

// add appends a token at a line.
func (n *node) add(file string, number int, exact, loose string) {
	n.sum, n.folded = mix(n.sum, exact), mix(n.folded, exact)
	if len(n.lines) == 0 || n.lines[len(n.lines)-1].number != number || n.lines[len(n.lines)-1].file != file {
		n.lines = append(n.lines, line{file: file, number: number})
	}
	last := &n.lines[len(n.lines)-1]
	last.exact, last.loose = mix(last.exact, exact), mix(last.loose, loose)
}

// merge takes in other. The order does not matter to the sum, as it changes when files move.
func (n *node) merge(other *node) {
	n.sum, n.folded = n.sum+other.sum, n.folded+other.folded
	n.lines, n.refs = append(n.lines, other.lines...), append(n.refs, other.refs...)
	n.boxes, n.invokes = append(n.boxes, other.boxes...), append(n.invokes, other.invokes...)
	n.names = append(n.names, other.names...)
	n.calls, n.writes = append(n.calls, other.calls...), append(n.writes, other.writes...)
	n.registers, n.broken = n.registers || other.registers, n.broken || other.broken
}

// hasError reports whether a type error lies in syntax. What comes from C has no types, so errors prove nothing there.
func (u *unit) hasError(syntax ast.Node) bool {
	return len(u.CgoFiles) == 0 && slices.ContainsFunc(u.errors, func(e types.Error) bool { return syntax.Pos() <= e.Pos && e.Pos < syntax.End() })
}
