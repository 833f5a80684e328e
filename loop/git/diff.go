package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// renameLimit bounds the search for renames with edits. Past this many added
// and deleted files, such a rename shows as a deletion and an addition.
const renameLimit = "2000"

// The limits on one Diff.
const (
	maxDiffFiles = 60_000
	maxDiffBytes = 512 << 20 // of its patch
	maxDiffHunks = 1_000_000
)

// ErrDiffTooLarge means that a Diff is past its limits.
var ErrDiffTooLarge = fmt.Errorf("the change has more than %d files, %d hunks or %d MiB", maxDiffFiles, maxDiffHunks, maxDiffBytes>>20)

func diffArgs(from, to string, format ...string) []string {
	args := append([]string{"diff-tree", "-r", "-M", "-l" + renameLimit, "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}, format...)
	return append(args, "--end-of-options", from+"^{tree}", to+"^{tree}", "--")
}

// Diff lists the paths that differ between two commits or trees. Content alone
// decides whether a file is binary.
func (m *Mirror) Diff(ctx context.Context, from, to string) (changes []evidence.FileChange, err error) {
	err = m.repo.stream(ctx, "", func(out io.Reader) error {
		limited := &io.LimitedReader{R: out, N: maxDiffBytes}
		r := bufio.NewReader(limited)
		if changes, err = readRaw(r); err == nil {
			err = readHunks(r, changes)
		}
		if limited.N == 0 {
			return ErrDiffTooLarge
		}
		return err
	}, diffArgs(from, to, "-z", "--raw", "--patch", "--unified=0")...)
	if err != nil {
		return nil, fmt.Errorf("comparing %s with %s: %w", from, to, err)
	}
	return changes, nil
}

// readRaw reads the list of files, up to the empty record that comes before the patch.
func readRaw(r *bufio.Reader) (changes []evidence.FileChange, err error) {
	next := func() (field string) {
		if err == nil {
			field, err = r.ReadString(0)
		}
		return strings.TrimSuffix(field, "\x00")
	}
	mode := func(text string) string { return strings.TrimPrefix(text, "000000") }
	for {
		fields := strings.Fields(strings.TrimPrefix(next(), ":"))
		if len(fields) != 5 {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return changes, err
		}
		change := evidence.FileChange{OldMode: mode(fields[0]), NewMode: mode(fields[1]), Path: next()}
		if fields[4][0] == 'R' {
			change.OldPath, change.Path = change.Path, next()
		}
		changes = append(changes, change)
		if len(changes) > maxDiffFiles {
			return nil, ErrDiffTooLarge
		}
	}
}

var hunkHeader = lazy.Compile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// readHunks reads a patch whose sections come in the order of changes.
func readHunks(r *bufio.Reader, changes []evidence.FileChange) error {
	var sections []*evidence.FileChange
	for i, c := range changes {
		sections = append(sections, &changes[i])
		// A change of type, such as from file to link, is a deletion and an addition.
		if c.OldMode != "" && c.NewMode != "" && c.OldMode[:2] != c.NewMode[:2] {
			sections = append(sections, &changes[i])
		}
	}
	var current *evidence.FileChange
	for continued, hunks := false, 0; hunks <= maxDiffHunks; {
		line, more, err := r.ReadLine()
		switch {
		case errors.Is(err, io.EOF) && len(sections) == 0:
			return nil
		case err != nil:
			return fmt.Errorf("reading the patch: %w", err)
		case continued:
		case bytes.HasPrefix(line, []byte("diff --git ")) && len(sections) > 0:
			current, sections = sections[0], sections[1:]
		case current == nil:
			return fmt.Errorf("the patch begins with %q", line)
		case bytes.HasPrefix(line, []byte("Binary files ")):
			current.Binary = true
		default:
			if match := hunkHeader.FindSubmatch(line); match != nil {
				addHunk(current, match)
				hunks++
			}
		}
		continued = more
	}
	return ErrDiffTooLarge
}

func addHunk(c *evidence.FileChange, header [][]byte) {
	number := func(i int) int {
		if n, err := strconv.Atoi(string(header[i])); err == nil {
			return n
		}
		return 1 // git leaves out a count of one
	}
	h := evidence.Hunk{OldStart: number(1), OldLines: number(2), NewStart: number(3), NewLines: number(4)}
	c.Hunks = append(c.Hunks, h)
	c.Added += h.NewLines
	c.Deleted += h.OldLines
	if c.Line == 0 && c.NewMode != "" {
		c.Line = max(h.NewStart, 1)
	}
}

// ExactPatch gives a patch that turns one commit's tree into the other's, binary files and modes included.
// One of more than limit bytes is ErrDiffTooLarge.
func (m *Mirror) ExactPatch(ctx context.Context, from, to string, limit int) (patch []byte, err error) {
	err = m.repo.stream(ctx, "", func(out io.Reader) (err error) {
		patch, err = io.ReadAll(io.LimitReader(out, int64(limit)+1))
		return err
	}, diffArgs(from, to, "--binary", "--full-index")...)
	if len(patch) > limit {
		return nil, ErrDiffTooLarge
	}
	return patch, err
}

// Patch gives the unified diff between two commits or trees in at most limit
// bytes. A longer one is cut at the end of a line and says so, if that fits.
func (m *Mirror) Patch(ctx context.Context, from, to string, limit int) (string, error) {
	const notice = "[the rest of the diff is cut]\n"
	var patch []byte
	err := m.repo.stream(ctx, "", func(out io.Reader) (err error) {
		patch, err = io.ReadAll(io.LimitReader(out, int64(limit)+1))
		return err
	}, diffArgs(from, to, "--patch")...)
	switch {
	case err != nil:
		return "", fmt.Errorf("comparing %s with %s: %w", from, to, err)
	case len(patch) <= limit:
		return string(patch), nil
	case limit < len(notice):
		return "", nil
	}
	return string(patch[:bytes.LastIndexByte(patch[:limit-len(notice)], '\n')+1]) + notice, nil
}
