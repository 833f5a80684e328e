package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"autonom/evidence/report"
	"autonom/loop/internal/atomicfile"
	"autonom/loop/internal/sandbox"
)

// Key makes a short file name that stands for parts.
func Key(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// upper is where a command's writes to the build cache go. The builder has its
// own, and so has each commit: no tree's code can plant a result for another's.
func (w *Workspace) upper(stage Stage) string {
	name := w.commit
	switch stage {
	case Build:
		name = "builder"
	case Fetch:
		name = "fetch"
	case Install:
		name = "install"
	case Check:
		name += strconv.FormatBool(w.added)
	}
	return filepath.Join(w.Dir, "cache", Key(append([]string{name}, w.layers...)...))
}

// Warm puts a cache that all repositories share under the build cache. If there
// is none by that key yet, shell fills it, and must run none of the repository's code.
func (w *Workspace) Warm(ctx context.Context, key, shell string) error {
	dir := filepath.Join(w.Shared, key)
	err := w.obtain(ctx, dir, func(staged string) error {
		log := &report.Log{Limit: 4 << 10}
		res, err := w.Exec(ctx, Command{Shell: shell, Stderr: log, cache: &sandbox.Mount{Host: staged, Path: Cache, Writable: true}})
		if err == nil && res.Exit != 0 {
			err = fmt.Errorf("the toolchain does not work in the sandbox:\n%s%s", log, string(res.Excess))
		}
		return err
	})
	if err != nil {
		return err
	}
	w.layers = append(w.layers, dir)
	return nil
}

// Reuse puts the repository's cache with this key under the build cache, and reports whether there is one.
func (w *Workspace) Reuse(key string) bool {
	dir := filepath.Join(w.RepoDir, "build", key)
	if w.holdSoon(dir) != nil {
		return false
	}
	w.layers = append(w.layers, dir)
	return true
}

// Keep stores what checks have built on the commit that is checked out as the cache with this key, and reuses it.
func (w *Workspace) Keep(key string) {
	dir := filepath.Join(w.RepoDir, "build", key)
	// A rename fails if another run was first, and then that run's cache serves.
	_ = os.MkdirAll(filepath.Dir(dir), 0o700)
	_ = os.Rename(w.upper(Check), dir)
	w.Reuse(key)
}

// holdSoon does not wait out an eviction.
func (w *Workspace) holdSoon(dir string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return w.hold(ctx, dir)
}

// Note gives the text that work made for key in this or an earlier run. It lasts as long as the downloads do.
func (w *Workspace) Note(key string, work func() (string, error)) (string, error) {
	file := filepath.Join(w.downloads(), "notes", key)
	if text, err := fs.ReadFile(w.Downloaded("notes"), key); err == nil {
		return string(text), nil
	}
	if err := sandbox.Remove(w.upper(Install)); err != nil { // as for an Installation
		return "", err
	}
	text, err := work()
	if err == nil {
		err = atomicfile.Write(file, func(to io.Writer) error {
			_, err := io.WriteString(to, text)
			return err
		})
	}
	return text, err
}
