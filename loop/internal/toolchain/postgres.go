package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"autonom/evidence/lazy"
)

// postgresDirs are where Debian, Red Hat's family, Alpine, a build from source and Homebrew keep the server, off PATH.
var postgresDirs = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
}

var number = lazy.Compile(`\d+`)

// A Server is an installation of PostgreSQL.
type Server struct {
	Dir   string   // holds initdb and postgres; empty if the host has none
	Files []string // for Find
}

// Postgres finds the server on the host's PATH, then in the extra paths, and failing that the newest in the usual places.
func Postgres(extra []string) Server {
	var usual []string
	for _, pattern := range postgresDirs {
		dirs, _ := filepath.Glob(pattern) // the patterns are valid
		usual = append(usual, dirs...)
	}
	version := func(dir string) int {
		n, _ := strconv.Atoi(number.FindString(dir))
		return n
	}
	slices.SortStableFunc(usual, func(a, b string) int { return cmp.Compare(version(b), version(a)) })
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, path := range extra {
		dirs = append(dirs, filepath.Join(path, "bin"), path)
	}
	for _, dir := range append(dirs, usual...) {
		// initdb looks for postgres beside its own real file.
		initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
		if home := filepath.Dir(initdb); err == nil && filepath.IsAbs(dir) && lookUp([]string{home}, "postgres") != "" {
			return Server{Dir: home, Files: []string{initdb, filepath.Join(home, "postgres")}}
		}
	}
	return Server{}
}
