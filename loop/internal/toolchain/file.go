package toolchain

import (
	"bytes"
	"context"
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autonom/loop/internal/sandbox"
)

const (
	maxLinks = 40   // as in Linux
	headSize = 4096 // bytes read of a script or a small config file
)

// addFile mounts a regular file with all that it needs, and reports whether it and its interpreter exist.
func (f *finder) addFile(ctx context.Context, path string) bool {
	if ok, seen := f.added[path]; seen {
		return ok
	}
	if !isFile(path) {
		return false
	}
	f.added[path] = true // scripts can name each other
	file, aliases := f.follow(path)
	if file == "" {
		f.added[path] = false
		return false
	}
	f.mount(sandbox.Mount{Host: file, Path: file})
	for _, at := range append(aliases, file) {
		f.addInstallation(ctx, at)
	}
	f.addLibraries(file)
	f.added[path] = f.addInterpreter(ctx, file)
	return f.added[path]
}

// follow mounts every link on the way to path, and returns where it leads, or "" if nowhere.
// aliases are those links that stand for the file itself, not for a directory above it.
func (f *finder) follow(path string) (target string, aliases []string) {
	target = "/"
	for rest, links := strings.Split(path, "/"), 0; len(rest) > 0; {
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		to, err := os.Readlink(next)
		if err != nil {
			if _, err := os.Lstat(next); err != nil {
				return "", nil
			}
			target = next
			continue
		}
		links++
		if links > maxLinks {
			return "", nil
		}
		if len(rest) == 0 {
			aliases = append(aliases, next)
		}
		if filepath.IsAbs(to) {
			target = "/"
		}
		text := to
		if !filepath.IsAbs(to) {
			text = target + "/" + to
		}
		f.mount(sandbox.Mount{Host: text, Path: next, Symlink: true})
		rest = append(strings.Split(to, "/"), rest...)
	}
	return target, aliases
}

// addInterpreter adds what a script's #! line names, directly or through env.
func (f *finder) addInterpreter(ctx context.Context, file string) bool {
	line, _, _ := strings.Cut(head(file), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 || !filepath.IsAbs(words[0]) {
		return true
	}
	if filepath.Base(words[0]) == "env" {
		if rest := wrappers["env"].command(words[1:]); len(rest) > 0 && filepath.IsAbs(rest[0]) {
			return f.addFile(ctx, rest[0])
		} else if len(rest) > 0 && !strings.Contains(rest[0], "/") {
			return f.addNamed(ctx, rest[0])
		}
	}
	return f.addFile(ctx, words[0])
}

// addLibraries mounts a binary's loader, and the shared libraries that it finds through its own search path.
func (f *finder) addLibraries(file string) {
	if sandbox.Provided(file) {
		return
	}
	binary, err := elf.Open(file)
	if err != nil {
		return
	}
	defer binary.Close()
	var needed []string
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, _ := io.ReadAll(io.LimitReader(segment.Open(), headSize))
			needed = append(needed, string(bytes.TrimRight(loader, "\x00")))
		}
	}
	names, _ := binary.ImportedLibraries()
	runpath, _ := binary.DynString(elf.DT_RUNPATH)
	rpath, _ := binary.DynString(elf.DT_RPATH)
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(file), "${ORIGIN}", filepath.Dir(file))
	for _, dir := range filepath.SplitList(origin.Replace(strings.Join(slices.Concat(runpath, rpath), ":"))) {
		for _, name := range names {
			needed = append(needed, filepath.Join(dir, name))
		}
	}
	for _, path := range needed {
		if !filepath.IsAbs(path) || !isFile(path) {
			continue
		}
		if library, _ := f.follow(path); library != "" && f.mounts[library].Host == "" {
			f.mount(sandbox.Mount{Host: library, Path: library})
			f.addLibraries(library)
		}
	}
}

// head returns the start of a file, or "" if it cannot be read.
func head(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, headSize))
	return string(data)
}
