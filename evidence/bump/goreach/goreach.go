// Package goreach tells which of the symbols that a Go repository uses differ between two versions of its dependencies.
//
// It type-checks the repository against both, and follows references from each
// use. A method counts if it is named, or if its type is put into an interface
// in reached code and something can call it there. Declarations are compared by
// syntax, with names resolved, so most rewrites that behave the same are changes too.
// The usual ones of linters, a name that moved behind an alias, and a module's own version in a string, are none.
//
// Dependencies are read as they are built on one or two platforms, without build tags.
// The standard library, and packages that import nothing that moved, are known
// by their declarations alone. Calls by go:linkname or from assembly are not followed.
package goreach

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"io"

	"autonom/evidence"
)

const (
	// MaxSource bounds the source that is read for both versions together, in bytes.
	MaxSource = 128 << 20
	// MaxPackage bounds the Go source of one package, whose syntax is in memory all at once.
	MaxPackage = 20 << 20

	maxUses   = 12 // of one module
	maxSites  = 40 // of one use
	maxPlaces = 8  // of one use
)

// Fields are those of "go list -json" that a Package needs.
const Fields = "ImportPath,Name,Dir,Standard,Module,Error,Imports,ImportMap,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles," +
	"CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles"

// A Package is as "go list" prints it.
type Package struct {
	ImportPath, Name, Dir string
	Standard              bool
	Module                *Module
	Error                 *struct{ Err string }
	Imports               []string
	ImportMap             map[string]string

	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles, IgnoredGoFiles []string
	CFiles, CXXFiles, HFiles, SFiles, SysoFiles, EmbedFiles      []string
}

// A Module is as "go list" prints it.
type Module struct {
	Path, Version string
	Replace       *Module
}

// source tells one copy of a module's code from another.
func (m *Module) source() string {
	if m.Replace != nil {
		return m.Replace.source()
	}
	return m.Path + "@" + m.Version
}

// ReadList reads the output of "go list -json".
func ReadList(r io.Reader) ([]Package, error) {
	var all []Package
	for dec := json.NewDecoder(r); ; {
		var p Package
		if err := dec.Decode(&p); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the list of packages: %w", err)
		}
		all = append(all, p)
	}
}

// A Build is the repository with one version of its dependencies.
type Build struct {
	// Packages come from "go list -e -deps" on the repository's packages and on all that their files import.
	Packages []Package
	// Read gives a file by its absolute path under a Package's Dir.
	Read func(file string) ([]byte, error)
}

// A Bump is two builds to compare. The repository's own source is taken from Old alone.
type Bump struct {
	Old, New Build
	// Root is the repository's directory in both lists.
	Root string
	// Moved maps the old paths of modules to their new ones, which differ for a new major version.
	// A module that the lists show in two versions need not be named.
	Moved map[string]string
	// Tools are the packages of go.mod's tool directives.
	Tools []string

	elsewhere []Package // of the old build for another system
}

// A Report is the outcome of Compare.
type Report struct {
	// Why says why nothing can be cleared, if that is so.
	Why string
	// Modules has the moved modules of which the old build has a package, by their old paths.
	Modules map[string]*Result
}

// A Result is what the repository uses of one module.
type Result struct {
	// From and To are the versions in the lists.
	From, To string
	// Why says why Uses may lack something, if it may.
	Why string
	// Tool is set when only the repository's tools are built from it.
	Tool bool
	// Programs are the names by which those tools are called.
	Programs []string
	// Symbols are those through which the repository reaches it, sorted.
	Symbols  []string
	Uses     []evidence.Use
	MoreUses int
}

// CoverPrefix starts each Place's CoverKey. The rest is the file's name in a coverage profile.
const CoverPrefix = "go:"

// Compare analyses a bump. If ctx ends first, the Report says so.
func Compare(ctx context.Context, b Bump) (report Report) {
	defer func() {
		// The source is anybody's, and go/types is known to panic on some.
		if p := recover(); p != nil {
			report = Report{Why: fmt.Sprintf("the analysis failed: %.100v", p)}
		}
	}()
	w := &world{Bump: b, ctx: ctx, fset: token.NewFileSet(), shared: map[string]*unit{}, parsed: map[string]*sourceFile{}}
	w.findMoved()
	before, after := w.newSide(b.Old, false), w.newSide(b.New, true)
	before.load()
	if len(w.report.Modules) > 0 {
		after.findAliases(before)
		after.load()
	}
	if !w.stopped() && len(w.report.Modules) > 0 {
		compare(before, after)
	}
	w.findTools(before)
	return w.report
}
