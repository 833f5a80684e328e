package toolchain

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autonom/loop/internal/sandbox"
)

// A layout is a kind of installation. All its fields are patterns under the prefix, the directory above bin.
// A prefix is never mounted whole: it is where etc/npmrc, pip.conf and .condarc keep registry tokens.
type layout struct {
	marker string
	parts  []string // all that is mounted of a prefix that holds other things too
}

var layouts = []layout{
	{"pkg/tool", []string{"pkg", "src", "api", "misc", "go.env", "VERSION"}},
	{"pyvenv.cfg", []string{"pyvenv.cfg", "lib/python3*"}},
	{"conda-meta", []string{"ssl", "compiler_compat", "*-conda-*"}},
	{"lib/python3*/os.py", []string{"lib/python3*"}},
	{"lib/node_modules", []string{"lib/node_modules"}},
	{"include/node", []string{"include/node"}},
	{"lib/rustlib", []string{"lib/rustlib"}},
	{"lib/ruby", []string{"lib/ruby"}},
	{"bin/initdb", []string{"lib/postgresql", "share/postgresql"}},
	{"boot/plexus-classworlds*", []string{"boot", "conf/logging"}},
	{"lib/gradle-*.jar", []string{"init.d"}},
	{"lib/jvm.cfg", []string{"conf", "jmods", "release"}},
}

// codeDirs are mounted too when an installation has the prefix to itself.
var codeDirs = []string{"bin", "lib", "lib64", "libexec", "include", "share"}

// addInstallation mounts the code of the installation that holds file, whose directory has no link in its path.
func (f *finder) addInstallation(ctx context.Context, file string) {
	if above, _, ok := strings.Cut(file, "/node_modules/"); ok {
		f.addTree(above + "/node_modules")
		f.addNamed(ctx, "node") // launchers there call it without naming it in a #! line
	}
	bin := filepath.Dir(file)
	prefix := filepath.Dir(bin)
	if filepath.Base(bin) != "bin" || sandbox.Provided(bin) {
		return
	}
	for _, l := range layouts {
		if len(glob(prefix, l.marker)) == 0 {
			continue
		}
		parts := l.parts
		if !shared(prefix) {
			parts = slices.Concat(parts, codeDirs)
		}
		for _, part := range parts {
			for _, path := range glob(prefix, part) {
				f.addTree(path)
			}
		}
	}
	// A virtual environment borrows the standard library of the Python that made it.
	for line := range strings.Lines(head(filepath.Join(prefix, "pyvenv.cfg"))) {
		key, value, _ := strings.Cut(line, "=")
		if home := strings.TrimSpace(value); strings.TrimSpace(key) == "home" && filepath.IsAbs(home) {
			f.addFile(ctx, filepath.Join(bin, "python"))
			f.addFile(ctx, filepath.Join(home, "python3"))
		}
	}
}

func (f *finder) addTree(path string) {
	if target, _ := f.follow(path); target != "" && !shared(target) {
		f.mount(sandbox.Mount{Host: target, Path: target})
	}
}

// glob matches pattern under dir, whose own name is no pattern.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

var sharedDirs = []string{
	"/", "/home", "/home/*", "/Users", "/Users/*", "/root", "/tmp", "/var", "/var/*", "/opt", "/srv", "/mnt", "/etc", "/run",
}

// shared reports whether dir holds unrelated things: a home, its .local, a temporary directory, or a parent of these.
func shared(dir string) bool {
	if filepath.Base(dir) == ".local" {
		return true
	}
	home, _ := os.UserHomeDir()
	for _, known := range []string{home, os.TempDir()} {
		if known, err := filepath.EvalSymlinks(known); err == nil && strings.HasPrefix(known+"/", dir+"/") {
			return true
		}
	}
	return slices.ContainsFunc(sharedDirs, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, dir)
		return ok
	})
}
