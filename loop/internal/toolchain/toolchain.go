// Package toolchain finds what the sandbox must show of the host for a program to work there.
//
// Everything is mounted read-only at its own path, and as little as will do: the program, the links that lead to it,
// its interpreter and libraries, and the code of the installation that it belongs to. The only thing that runs on
// the host is a version manager, asked what its shim stands for, outside any repository.
package toolchain

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autonom/loop/internal/sandbox"
)

// linkDir holds a link to each program that the order of PATH alone would get wrong.
const linkDir = "/autonom/tools"

// A Set is what a sandbox needs to run some programs.
type Set struct {
	Mounts  []sandbox.Mount
	Path    []string // the whole PATH, ending with the system's directories
	Missing []string // programs and extra paths, as given, that the host lacks
}

// Find returns a Set in which each of programs is the one that the host's PATH gives or, failing that, one in extra.
// An absolute path in programs may be any regular file, so it must come from the operator. Other names with a slash
// are ignored. The extra paths are mounted whole, and each directory among them, or its bin, goes on PATH.
func Find(ctx context.Context, programs, extra []string) Set {
	f := newFinder()
	var missing []string
	for _, path := range extra {
		if path != "" && !f.addExtra(path) {
			missing = append(missing, path)
		}
	}
	f.search = slices.Concat(f.search, f.extra, systemDirs)
	f.askManagers(ctx, programs)
	for _, name := range programs {
		found := true
		if filepath.IsAbs(name) {
			found = f.addFile(ctx, name)
		} else if !strings.Contains(name, "/") {
			found = f.addNamed(ctx, name)
		}
		if !found && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
	}
	path := f.path()
	return Set{Mounts: f.outermost(), Path: path, Missing: missing}
}

// Which gives the file that Find would use for a program, or "".
func Which(ctx context.Context, program string, extra []string) string {
	f := newFinder()
	for _, path := range extra {
		f.search = append(f.search, filepath.Join(path, "bin"), path)
	}
	dir := lookUp(append(f.search, systemDirs...), program)
	if dir == "" {
		return ""
	}
	return unshim(ctx, filepath.Join(dir, program), f.search)
}

func newFinder() *finder {
	f := &finder{mounts: map[string]sandbox.Mount{}, named: map[string]program{}, added: map[string]bool{}}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			f.search = append(f.search, filepath.Clean(dir))
		}
	}
	return f
}

var systemDirs = filepath.SplitList(sandbox.SystemPath)

// A finder collects one Set.
type finder struct {
	search []string                 // where names are looked up, in order
	extra  []string                 // the operator's part of search
	mounts map[string]sandbox.Mount // by path
	named  map[string]program
	added  map[string]bool // whether each file seen so far can run
}

// A program is a name on PATH. Its file is in dir, unless dir holds only a shim.
type program struct{ dir, file string }

func (f *finder) addExtra(path string) bool {
	path, err := filepath.Abs(path)
	if err != nil {
		return false
	}
	target, _ := f.follow(path)
	if target == "" || target == "/" {
		return false
	}
	f.mount(sandbox.Mount{Host: target, Path: target})
	if bin := filepath.Join(path, "bin"); isDir(bin) {
		f.extra = append(f.extra, bin)
	} else if isDir(path) {
		f.extra = append(f.extra, path)
	}
	return true
}

func (f *finder) addNamed(ctx context.Context, name string) bool {
	p, ok := f.named[name]
	if !ok {
		p.dir = lookUp(f.search, name)
		if p.dir == "" {
			return false
		}
		p.file = unshim(ctx, filepath.Join(p.dir, name), f.search)
		if p.file == "" {
			return false
		}
		f.named[name] = p
	}
	return f.addFile(ctx, p.file)
}

// path keeps the host's order among the directories that the sandbox has, so that names resolve as they do there.
func (f *finder) path() []string {
	names := slices.Sorted(maps.Keys(f.named))
	var dirs []string
	add := func(dir string) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range f.search {
		for _, name := range names {
			p := f.named[name]
			if home := filepath.Dir(p.file); home == dir || p.dir == dir && !slices.Contains(f.search, home) {
				add(home)
			}
		}
		if slices.Contains(f.extra, dir) || sandbox.Provided(dir) && filepath.Base(dir) != "shims" {
			add(dir)
		}
	}
	var links []string
	for _, name := range names {
		if file := f.named[name].file; filepath.Join(lookUp(dirs, name), name) != file {
			f.mount(sandbox.Mount{Host: file, Path: filepath.Join(linkDir, name), Symlink: true})
			links = []string{linkDir}
		}
	}
	return slices.Concat(links, dirs, systemDirs)
}

func (f *finder) mount(m sandbox.Mount) {
	if !sandbox.Provided(m.Path) {
		f.mounts[m.Path] = m
	}
}

// outermost returns the mounts that no other one already shows.
func (f *finder) outermost() []sandbox.Mount {
	var all []sandbox.Mount
	for _, path := range slices.Sorted(maps.Keys(f.mounts)) {
		if !slices.ContainsFunc(all, func(m sandbox.Mount) bool { return strings.HasPrefix(path, m.Path+"/") }) {
			all = append(all, f.mounts[path])
		}
	}
	return all
}

// lookUp returns the first of dirs that has an executable called name.
func lookUp(dirs []string, name string) string {
	for _, dir := range dirs {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return dir
		}
	}
	return ""
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
