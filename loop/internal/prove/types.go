package prove

// This file tells whether a change is to types alone.

import (
	"bytes"
	"io/fs"
	"path"
	"slices"

	"github.com/evanw/esbuild/pkg/api"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var (
	declarationFile = lazy.Compile(`\.d\.[cm]?ts$`)
	loaders         = map[string]api.Loader{
		".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX,
		".js": api.LoaderJSX, ".mjs": api.LoaderJSX, ".cjs": api.LoaderJSX, ".jsx": api.LoaderJSX,
	}
)

// changesOnlyTypes reports whether the product changes, and stays the same program once its types are gone.
func changesOnlyTypes(c guard.Change) bool {
	isScript := func(f evidence.FileChange) bool { return !f.TestSide && lang.Of(f.Path) == lang.JavaScript }
	changesProgram := func(f evidence.FileChange) bool {
		old, _ := fs.ReadFile(c.Base, f.BasePath()) // an absent file is an empty program
		now, _ := fs.ReadFile(c.Head, f.Path)
		return !f.TestSide && (f.OldPath != "" || !sameWithoutTypes(f.Path, old, now))
	}
	return slices.ContainsFunc(c.Files, isScript) && !slices.ContainsFunc(c.Code(), changesProgram)
}

// sameWithoutTypes reports whether two versions of a file of TypeScript or JavaScript are one program once types and comments are gone.
func sameWithoutTypes(file string, old, now []byte) bool {
	if declarationFile.MatchString(file) {
		return true
	}
	loader, known := loaders[path.Ext(file)]
	if !known || max(len(old), len(now)) > syntax.MaxSize {
		return false
	}
	options := api.TransformOptions{Loader: loader, MinifyWhitespace: true, LegalComments: api.LegalCommentsNone}
	before, after := api.Transform(string(old), options), api.Transform(string(now), options)
	return len(before.Errors)+len(after.Errors) == 0 && bytes.Equal(before.Code, after.Code)
}
