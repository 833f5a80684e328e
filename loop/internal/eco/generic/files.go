package generic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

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
	rescued = "rescued.xml" // under workspace.Out: reports from the sandbox's /tmp
	marker  = "started"     // under workspace.In
)

// usual is where Maven and Gradle write.
var usual = []string{"**/{surefire,failsafe}-reports/*.xml", "**/build/test-results/**/*.xml"}

var pathLike = regexp.MustCompile(`[\pL\pN_.*/+@-]+`)

// files are the JUnit reports that a command may write.
type files struct {
	ws    *workspace.Workspace
	inv   *check.Invocation
	globs []string // from the repository's root
	since time.Time
	err   error
	left  int64 // of maxBytes
}

func watchFiles(ws *workspace.Workspace, inv *check.Invocation) *files {
	f := &files{ws: ws, inv: inv, left: maxBytes}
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
		if word = strings.TrimLeft(word, "./"); strings.HasSuffix(word, ".xml") {
			f.globs = append(f.globs, "**/{,.}"+word)
		} else if directory && strings.Trim(word, "*/") != "" {
			f.globs = append(f.globs, "**/{,.}"+word+"/**/*.xml")
		}
	}
	if len(temporary) > 0 { // /tmp ends with the sandbox
		inv.Files[marker] = ""
		inv.Shell = fmt.Sprintf("(%s\n)\nstatus=$?\nfind %s -type f -name '*.xml' -newer %s -exec awk 1 {} + >%s 2>/dev/null\nexit $status",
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

// read adds every report that the command wrote to res.
func (f *files) read(res *report.Result) error {
	if f.err != nil {
		return f.err
	}
	add := func(r io.Reader) error {
		junit := report.NewJUnit(f.inv.Place)
		n, err := io.Copy(junit, io.LimitReader(r, f.left+1))
		if f.left -= n; f.left < 0 {
			return fmt.Errorf("there are more than %d MiB of XML", maxBytes>>20)
		}
		res.Add(junit.Report())
		return err
	}
	for _, name := range []string{offered, rescued} {
		if err := f.ws.ReadOut(name, maxBytes, add); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	root, err := os.OpenRoot(f.ws.Worktree.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	untracked, err := f.ws.Worktree.Untracked(context.Background())
	entries := 0
	visit := func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case entries > maxEntries:
			return fs.SkipAll
		case err != nil, entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !f.wanted(name):
			return nil
		}
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		// A program can set the first of these times ahead, but not the second.
		var stat unix.Stat_t
		if err := unix.Fstat(int(file.Fd()), &stat); err != nil || min(stat.Mtim.Nano(), stat.Ctim.Nano()) <= f.since.UnixNano() {
			return err
		}
		return add(file)
	}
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
		return nil
	}
	return err
}

func (f *files) wanted(name string) bool {
	if f.inv.Check.JUnit == "" && path.Ext(name) != ".xml" ||
		!slices.ContainsFunc(f.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }) {
		return false
	}
	_, err := f.inv.Tree.Lstat(name)
	return errors.Is(err, fs.ErrNotExist) // a committed file is no result
}
