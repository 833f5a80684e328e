package leftover

// This file recognises what tools make, whether git ignores it or not.

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A litter is a file or a directory that a tool made. The zero litter is none.
type litter struct{ path, what string }

// What a litter can be, in the words of the card.
const (
	cache    = "a cache"
	output   = "build output"
	compiled = "compiled"
	measured = "a log, a report or a profile"
	backup   = "a backup"
)

func (s sorter) litter(file string) litter {
	for _, dir := range ancestors(file) {
		left, known := s.dirs[dir]
		if !known {
			left = litter{dir + "/", s.toolDir(dir)}
			s.dirs[dir] = left
		}
		if left.what == cache || left.what == output && !s.writtenIn(dir, file) {
			return left
		}
	}
	return litter{file, s.toolFile(file)}
}

// toolDir says what a directory is, if all in it is a tool's.
func (s sorter) toolDir(dir string) string {
	name := path.Base(dir)
	switch {
	case s.tracked(dir):
		return ""
	case cacheDir.MatchString(name):
		return cache
	case fixtureDir.MatchString(dir):
		return ""
	case name == "node_modules" || holds(s.After, dir, cacheMark.MatchString):
		return cache
	}
	for _, known := range outputDirs {
		if known.path.MatchString(dir) && holds(s.After, path.Join(dir, known.where), known.sign.MatchString) {
			return output
		}
	}
	return ""
}

// toolFile says what a file is, if it is a tool's and the task is unlikely to need it.
func (s sorter) toolFile(file string) string {
	name := path.Base(file)
	if cacheFile.MatchString(name) {
		return cache
	}
	if fixtureDir.MatchString(file) || wrapperJar.MatchString(name) {
		return ""
	}
	start := head(s.After, file, headSize)
	var what string
	switch {
	case backupFile.MatchString(name):
		return backup
	case measuredFile.MatchString(name) || goCoverage.Match(start):
		what = measured
	case compiledFile.MatchString(name) || isMachineCode(start) || s.transpiled(file, false):
		what = compiled
	case path.Ext(file) == ".d" && s.exists(strings.TrimSuffix(file, ".d"), ".o"):
		what = compiled
	}
	if what == "" || s.customary(file) || s.testInput(file) {
		return ""
	}
	return what
}

func isMachineCode(start []byte) bool {
	hasMagic := slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
	return hasMagic && bytes.IndexByte(start, 0) >= 0
}

// customary reports whether the repository already tracks files of this type in the same directory.
func (s sorter) customary(file string) bool {
	ext := path.Ext(file)
	if ext == "" || reportFile.MatchString(path.Base(file)) {
		return false
	}
	return holds(s.Before, path.Dir(file), func(name string) bool { return path.Ext(name) == ext })
}

// testInput reports whether a file stands among the tests, and shows no sign of having been built or written by them.
func (s sorter) testInput(file string) bool {
	info, err := fs.Lstat(s.After, file)
	if err != nil || !testDir.MatchString(file) {
		return false
	}
	name := path.Base(file)
	if info.Mode()&0o100 != 0 || reportFile.MatchString(name) || byProduct.MatchString(name) {
		return false
	}
	stem, _, _ := strings.Cut(name, ".")
	hasSource := holds(s.After, path.Dir(file), func(other string) bool { return other != name && strings.HasPrefix(other, stem+".") })
	return !hasSource
}

// transpiled reports whether a script or a style sheet has its source beside it, or at the same
// place in another directory. With fromScript, that source may be JavaScript under src.
func (s sorter) transpiled(file string, fromScript bool) bool {
	ext := emittedExt.FindString(file)
	if ext == "" {
		return false
	}
	stem := strings.TrimSuffix(file, ext)
	sources := scriptSources
	if strings.HasPrefix(ext, ".css") {
		sources = styleSources
	}
	if s.exists(stem, sources...) {
		return true
	}
	parts := emitDir.FindStringSubmatch(stem)
	if parts == nil || s.tracked(parts[1]+parts[2]) {
		return false
	}
	project, rest := parts[1], parts[3]
	inSrc := project + "src/" + rest
	return s.exists(project+rest, sources...) || s.exists(inSrc, sources...) || fromScript && s.exists(inSrc, ".js", ".jsx", ".mjs", ".css")
}
