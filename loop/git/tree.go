package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
)

// MaxReadSize is the size of the largest file that a Tree reads.
const MaxReadSize = 32 << 20

// The modes of git's entries.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
	modeDir        = "040000"
)

// A TooLargeError is content past one of this package's limits.
type TooLargeError struct {
	Path        string // empty when the limit is on a total
	Size, Limit int64  // in bytes
}

func (e *TooLargeError) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("the new and changed files take %d bytes, past the limit of %d: delete generated files or add them to .gitignore", e.Size, e.Limit)
	}
	return fmt.Sprintf("%q has %d bytes, past the limit of %d for one file: shrink it or keep it out of git", e.Path, e.Size, e.Limit)
}

// A Tree is a git tree as a read-only file system, safe for concurrent use. It
// never follows a symbolic link, and shows a submodule as an empty directory.
// It is listed on first use, and stays readable until Close.
type Tree struct {
	ID string

	mirror *Mirror
	ctx    context.Context
	list   func() (*listing, error)

	mu     sync.Mutex
	blobs  *blobReader
	closed bool
	err    error // the first failure of a method that cannot return one
}

// Tree opens a tree, or the tree of a commit. The caller closes it.
func (m *Mirror) Tree(ctx context.Context, rev string) (*Tree, error) {
	id, err := m.peel(ctx, rev, "tree")
	if err != nil {
		return nil, err
	}
	t := &Tree{ID: id, mirror: m, ctx: context.WithoutCancel(ctx)}
	t.list = sync.OnceValues(t.load)
	return t, nil
}

// Paths lists every file, link and submodule, sorted.
func (t *Tree) Paths() []string {
	l, err := t.list()
	t.fail(err)
	if err != nil {
		return nil
	}
	return slices.Clone(l.paths())
}

// Named lists the paths of the files and links that have one of these names, sorted. It is far quicker than Paths.
func (t *Tree) Named(names ...string) (paths []string) {
	l, err := t.list()
	t.fail(err)
	if err != nil {
		return nil
	}
	for _, dir := range l.dirs() {
		for _, name := range names {
			if e := dir.byName[name]; e != nil && e.mode != modeDir {
				paths = append(paths, e.path)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// ObjectID names the content at a path, so that what is learnt from it can serve other trees. It is empty if there is none.
func (t *Tree) ObjectID(name string) string {
	if e, err := t.lookup("stat", name); err == nil {
		return e.id
	}
	return ""
}

// Submodules lists the paths of the submodules, sorted.
func (t *Tree) Submodules() []string {
	return t.paths(func(e *entry) bool { return e.mode == modeSubmodule })
}

// LFSPointers lists the files that stand for content in Git LFS, sorted. It
// reads only small files, and only if a .gitattributes file names the LFS filter.
func (t *Tree) LFSPointers() []string {
	const smallest, largest = 120, 1024 // the sizes that the pointer format allows
	text := func(e *entry) []byte {
		data, err := t.read(e)
		t.fail(err)
		return data
	}
	declared := t.paths(func(e *entry) bool {
		return e.name == ".gitattributes" && e.Mode().IsRegular() && bytes.Contains(text(e), []byte("filter=lfs"))
	})
	if len(declared) == 0 {
		return nil
	}
	return t.paths(func(e *entry) bool {
		return e.size >= smallest && e.size < largest && bytes.HasPrefix(text(e), []byte("version https://git-lfs.github.com/spec/"))
	})
}

func (t *Tree) paths(match func(*entry) bool) []string {
	l, err := t.list()
	t.fail(err)
	if err != nil {
		return nil
	}
	return l.matching(match)
}

func (t *Tree) fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err == nil {
		t.err = err
	}
}

// Err reports why a list from Paths, Submodules or LFSPointers was incomplete, if one was.
func (t *Tree) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

// Close ends the process that reads the files, and returns Err.
func (t *Tree) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.blobs != nil {
		t.blobs.close()
	}
	t.blobs, t.closed = nil, true
	return t.err
}

func (t *Tree) read(e *entry) (data []byte, err error) {
	if e.size > MaxReadSize {
		return nil, &TooLargeError{Path: e.name, Size: e.size, Limit: MaxReadSize}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errors.New("the tree is closed")
	}
	if t.blobs == nil {
		if t.blobs, err = startBlobReader(t.mirror.repo.command(t.ctx, "cat-file", "--batch")); err != nil {
			return nil, err
		}
	}
	if data, err = t.blobs.read(e.id, e.size); err != nil {
		t.blobs.close()
		t.blobs = nil
	}
	return data, err
}

// A blobReader is one running git cat-file --batch.
type blobReader struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func startBlobReader(cmd *exec.Cmd) (*blobReader, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &blobReader{cmd, in, bufio.NewReader(out)}, nil
}

func (b *blobReader) read(id string, size int64) ([]byte, error) {
	if _, err := fmt.Fprintln(b.in, id); err != nil {
		return nil, err
	}
	if header, _ := b.out.ReadString('\n'); header != fmt.Sprintf("%s blob %d\n", id, size) {
		return nil, fmt.Errorf("reading blob %s: git cat-file answered %q", id, header)
	}
	data := make([]byte, size+1) // a newline follows
	if _, err := io.ReadFull(b.out, data); err != nil {
		return nil, fmt.Errorf("reading blob %s: %w", id, err)
	}
	return data[:size], nil
}

// close kills the process, which only reads and so has nothing to finish.
func (b *blobReader) close() {
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait()
}
