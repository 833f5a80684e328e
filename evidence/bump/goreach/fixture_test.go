package goreach_test

import (
	"cmp"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/bump/goreach"
)

// files maps paths to their content, in which «old¦new» marks what the bump changes. The
// first folder is the module: app is the repository, dep moves, and mid does not.
type files map[string]string

// library declares the little of the standard library that the tests use. Its code is never read.
var library = files{
	"fmt/a.go":           `type Stringer interface{ String() string }; func Sprint(...any) string; func Errorf(string, ...any) error`,
	"encoding/json/a.go": `func Marshal(any) ([]byte, error); func Unmarshal([]byte, any) error`,
	"errors/a.go":        `func Is(err, target error) bool; func New(string) error`,
	"io/a.go":            `type Reader interface{ Read() }; type Closer interface{ Close() }; type WriterTo interface{ WriteTo() }`,
	"math/big/a.go":      `type Int struct{}; func (*Int) Sub(x, y *Int); func (*Int) QuoRem(x, y, r *Int)`,
	"net/http/a.go":      `type Handler interface{ ServeHTTP() }`,
	"database/sql/a.go":  `type Driver interface{ Open() }; type Pinger interface{ Ping() }; func Register(Driver)`,
	"reflect/a.go":       `type Value struct{}; func ValueOf(any) Value; func (Value) NumField() int; func (Value) MethodByName(string)`,
	"text/template/a.go": `func Execute(any)`,
}

var choice = regexp.MustCompile(`«([^¦]*)¦([^»]*)»`)

func (f files) bump() goreach.Bump {
	return goreach.Bump{Old: f.build("1"), New: f.build("2"), Root: "/1/app"}
}

func (f files) build(side string) goreach.Build {
	content, packages := map[string]string{}, map[string]*goreach.Package{}
	all := maps.Clone(library)
	maps.Copy(all, f)
	for _, marked := range slices.Sorted(maps.Keys(all)) {
		name, text := choice.ReplaceAllString(marked, "$"+side), choice.ReplaceAllString(all[marked], "$"+side)
		dir, base := path.Dir(name), path.Base(name)
		p := cmp.Or(packages[dir], &goreach.Package{ImportPath: dir, Name: path.Base(dir), Dir: "/1/" + dir, Standard: library[name] != ""})
		packages[dir] = p
		if module := regexp.MustCompile(`^\w+(/v2)?`).FindString(dir); strings.HasPrefix(module, "dep") {
			p.Module, p.Dir, p.Name = &goreach.Module{Path: module, Version: "v" + side}, "/"+side+"/"+dir, path.Base(strings.TrimSuffix(dir, "/v2"))
		} else if !p.Standard {
			p.Module = &goreach.Module{Path: module, Version: "v1"}
		}
		if strings.HasPrefix(text, "package main") {
			p.Name = "main"
		} else if path.Ext(name) == ".go" && !strings.HasPrefix(text, "package") && !strings.HasPrefix(text, "//go:build") {
			text = "package " + p.Name + "; " + text
		}
		content[p.Dir+"/"+base] = text
		list := &p.GoFiles
		switch {
		case path.Ext(name) == ".s":
			list = &p.SFiles
		case path.Ext(name) != ".go":
			list = &p.EmbedFiles
		case strings.HasSuffix(name, "_windows.go"):
			list = &p.IgnoredGoFiles
		case strings.HasPrefix(text, "package "+p.Name+"_test"):
			list = &p.XTestGoFiles
		case strings.HasSuffix(name, "_test.go"):
			list = &p.TestGoFiles
		default:
			syntax, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
			for _, spec := range syntax.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if p.Imports = append(p.Imports, imported); imported == "C" {
					list = &p.CgoFiles
				}
			}
		}
		*list = append(*list, base)
	}
	b := goreach.Build{Read: func(file string) ([]byte, error) {
		if strings.Contains(file, "unreadable") {
			return nil, fs.ErrPermission
		}
		return []byte(content[file]), nil
	}}
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		b.Packages = append(b.Packages, *packages[dir])
	}
	return b
}
