package syntax

import (
	"bytes"
	"path"

	"github.com/evanw/esbuild/pkg/api"

	"autonom/evidence/lazy"
)

var (
	declarationFile = lazy.Compile(`\.d\.[cm]?ts$`)
	loaders         = map[string]api.Loader{
		".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX,
		".js": api.LoaderJSX, ".mjs": api.LoaderJSX, ".cjs": api.LoaderJSX, ".jsx": api.LoaderJSX,
	}
)

// SameWithoutTypes reports whether two versions of a file of TypeScript or JavaScript are one program once types and comments are gone.
func SameWithoutTypes(file string, old, now []byte) bool {
	if declarationFile.MatchString(file) {
		return true
	}
	loader, known := loaders[path.Ext(file)]
	if !known || max(len(old), len(now)) > MaxSize {
		return false
	}
	options := api.TransformOptions{Loader: loader, MinifyWhitespace: true, LegalComments: api.LegalCommentsNone}
	before, after := api.Transform(string(old), options), api.Transform(string(now), options)
	return len(before.Errors)+len(after.Errors) == 0 && bytes.Equal(before.Code, after.Code)
}
