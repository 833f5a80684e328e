package generic

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	// maxBytes bounds all the XML of one check.
	maxBytes = 256 << 20
	// maxEntries bounds the search of the worktree.
	maxEntries = 1_000_000

	offered = "junit.xml"   // under workspace.Out, as $AUTONOM_JUNIT
	rescued = "rescued.tar" // under workspace.Out: reports from the sandbox's /tmp
	marker  = "started"     // under workspace.In
)

// usual is where Maven and Gradle write.
var usual = []string{"**/{surefire,failsafe}-reports/*.xml", "**/build/test-results/**/*.xml"}

var (
	pathLike   = lazy.Compile(`[\pL\pN_.*/+@-]+`)
	reportLike = lazy.Compile(`(?i)junit|test|report|result`)
)

// files are the JUnit reports that a command may write.
type files struct {
	ws    *workspace.Workspace
	inv   *check.Invocation
	globs []string // from the repository's root
	since time.Time
	err   error
	left  int64 // of maxBytes

	junit      *report.JUnit
	vocabulary func() vocabulary
	unreadable error // the first report that could not be read
	foreign    error // the first file that was to be a report, and is other XML
}

func watchFiles(ws *workspace.Workspace, inv *check.Invocation) *files {
	f := &files{ws: ws, inv: inv, left: maxBytes, junit: report.NewJUnit(inv.Place)}
	f.vocabulary = sync.OnceValue(func() vocabulary { return newVocabulary(inv.Check.Run, inv.Tree.Paths()) })
	f.since, f.err = fileTime(ws.Dir)
	inv.Env = append(inv.Env, "AUTONOM_JUNIT="+path.Join(workspace.Out, offered))
	if inv.Check.JUnit != "" {
		f.globs = []string{path.Join(inv.Check.Dir, inv.Check.JUnit)}
		return f
	}
	f.globs = slices.Clone(usual)
	var temporary []string
	words := pathLike.FindAllString(inv.Check.Run, -1)
	for i, word := range words {
		// In "make test" the word is no directory, though there may be one of that name.
		directory := strings.Contains(word, "/") || i > 0 && words[i-1][0] == '-'
		word = path.Clean(word)
		if strings.HasPrefix(word, "/tmp/") {
			temporary = append(temporary, word) // it has no character that needs quoting
		}
		// The command may change its directory first, so a path is known by its end.
		word = strings.TrimLeft(word, "./")
		if strings.HasSuffix(word, ".xml") {
			f.globs = append(f.globs, "**/{,.}"+word)
		} else if directory && strings.Trim(word, "*/") != "" {
			f.globs = append(f.globs, "**/{,.}"+word+"/**/*.xml")
		}
	}
	if len(temporary) > 0 { // /tmp ends with the sandbox
		inv.Files[marker] = ""
		inv.Shell = fmt.Sprintf("(%s\n)\nstatus=$?\nfind %s -type f -name '*.xml' -newer %s 2>/dev/null | sort | tar -cPf %s -T - 2>/dev/null\nexit $status",
			inv.Shell, strings.Join(temporary, " "), check.Quote(path.Join(workspace.In, marker)), check.Quote(path.Join(workspace.Out, rescued)))
	}
	return f
}

// fileTime is the present by the clock that stamps files, which lags behind time.Now.
func fileTime(dir string) (time.Time, error) {
	file, err := os.CreateTemp(dir, "clock")
	if err != nil {
		return time.Time{}, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// read returns the tests of every report that the command wrote, or nil. The error names a report that cannot be read.
func (f *files) read(exit int) (*report.Report, error) {
	if f.err != nil {
		return nil, f.err
	}
	offeredErr := f.readOut(offered, func(file io.Reader) error {
		f.add("$AUTONOM_JUNIT", file, true)
		return nil
	})
	rescuedErr := f.readOut(rescued, f.addArchive)
	worktreeErr := f.addWorktree()
	tests := f.junit.Report(exit)
	if tests != nil {
		f.foreign = nil // a glob may well match other XML beside the reports
	}
	return tests, cmp.Or(offeredErr, rescuedErr, worktreeErr, f.unreadable, f.foreign)
}

func (f *files) readOut(name string, read func(io.Reader) error) error {
	err := f.ws.ReadOut(name, maxBytes, read)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// add reads one file. Unless it is meant as a report, its path was a guess, and it may be any other file.
func (f *files) add(name string, file io.Reader, meant bool) {
	limited := &io.LimitedReader{R: file, N: f.left + 1}
	err := f.junit.ReadFile(limited, f.vocabulary().source(name))
	f.left = limited.N - 1
	if f.left < 0 {
		err = fmt.Errorf("with it there are more than %d MiB of XML", maxBytes>>20)
	}
	switch {
	case err == nil:
	case errors.Is(err, report.ErrNotJUnit):
		if meant {
			f.foreign = cmp.Or(f.foreign, fmt.Errorf("%s: %w", name, err))
		}
	case meant || reportLike.MatchString(name) || !errors.Is(err, report.ErrNoXML):
		f.unreadable = cmp.Or(f.unreadable, fmt.Errorf("%s: %w", name, err))
	}
}

func (f *files) addArchive(file io.Reader) error {
	archive := tar.NewReader(file)
	for range maxEntries {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // nothing is unpacked
			return fmt.Errorf("the files under /tmp: %w", err)
		}
		f.add(header.Name, archive, false)
	}
	return nil
}

func (f *files) addWorktree() error {
	root, err := os.OpenRoot(f.ws.Worktree.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	found, err := f.find(root)
	if err != nil {
		return err
	}
	slices.SortFunc(found, compareWritten)
	for _, w := range found {
		file, err := root.OpenFile(w.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		// A program can set the first of these times ahead, but not the second.
		var stat unix.Stat_t
		err = unix.Fstat(int(file.Fd()), &stat)
		if err == nil && min(stat.Mtim.Nano(), stat.Ctim.Nano()) > f.since.UnixNano() {
			f.add(w.name, file, f.inv.Check.JUnit != "")
		}
		if err := cmp.Or(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// find lists the untracked regular files that the globs match.
func (f *files) find(root *os.Root) ([]written, error) {
	var found []written
	entries := 0
	visit := func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > maxEntries:
			return fs.SkipAll
		case err != nil, entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !f.wanted(name):
			return nil
		}
		info, err := root.Lstat(name)
		found = append(found, written{name, info})
		return err
	}
	untracked, err := f.ws.Worktree.Untracked(context.Background())
	for _, name := range untracked {
		switch info, gone := root.Lstat(name); {
		case err != nil || gone != nil || strings.Contains("/"+name, "/node_modules/"):
		case info.IsDir():
			err = fs.WalkDir(root.FS(), name, visit)
		default: // a walk would follow a link at its start
			err = visit(name, fs.FileInfoToDirEntry(info), nil)
		}
	}
	if errors.Is(err, fs.SkipAll) {
		return found, nil
	}
	return found, err
}

func (f *files) wanted(name string) bool {
	if f.inv.Check.JUnit == "" && path.Ext(name) != ".xml" ||
		!slices.ContainsFunc(f.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }) {
		return false
	}
	_, err := f.inv.Tree.Lstat(name)
	return errors.Is(err, fs.ErrNotExist) // a committed file is no result
}
