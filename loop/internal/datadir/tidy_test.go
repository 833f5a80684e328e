package datadir

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"autonom/loop/git"
	"autonom/loop/internal/flock"
	"autonom/loop/internal/sandbox"
)

func tidy(t *testing.T, d Dir, room int64) {
	t.Helper()
	must(t, d.Tidy(t.Context(), Limits{SharedCaches: filepath.Join(string(d), "cache"), Bytes: room}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// plant writes a file under the data directory, and dates it and its directory back.
func plant(t *testing.T, d Dir, name string, size int, age time.Duration) string {
	t.Helper()
	file := filepath.Join(string(d), name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, make([]byte, size), 0o644))
	backdate(t, age, file, filepath.Dir(file))
	return file
}

func backdate(t *testing.T, age time.Duration, paths ...string) {
	t.Helper()
	for _, path := range paths {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
}

func exists(path string) bool { _, err := os.Lstat(path); return err == nil }

func TestTidyRemovesLeftoversAndWhatIsOld(t *testing.T) {
	t.Parallel()
	d := Dir(t.TempDir())
	_, err := d.Mirror(t.Context(), "r")
	must(t, err)
	key := strings.Repeat("a", 24)
	stays := map[string]bool{}
	for name, c := range map[string]struct {
		age   time.Duration
		stays bool
	}{
		"work/killed/tree/f": {}, "sandbox/run-1/passwd": {}, "repos/r/installed/k.new/f": {}, "repos/r/mirror.git.old/f": {},
		"repos/r/mirror.git/shallow.lock": {age: time.Hour}, "repos/r/mirror.git/objects/pack/tmp_pack_1": {age: time.Hour},
		"repos/r/mirror.git/packed-refs.lock": {stays: true}, "runs/.partial-1": {age: day},
		"repos/r/build/old/f": {age: 31 * day}, "repos/r/build/new/f": {29 * day, true}, "repos/r/downloads/f": {age: 31 * day},
		"repos/r/baseline/old": {age: 31 * day}, "repos/r/baseline/new": {29 * day, true},
		"runs/old.json": {age: 91 * day}, "runs/new.json": {89 * day, true},
		"cache/go-" + key + "/f": {age: 31 * day}, "cache/the-operators-own/f": {400 * day, true},
	} {
		stays[plant(t, d, name, 1, c.age)] = c.stays
	}
	tidy(t, d, 1<<30)
	for file, want := range stays {
		equal(t, file, exists(file), want)
	}
}

func TestTidyEvictsTheLeastRecentlyUsedFirst(t *testing.T) {
	t.Parallel()
	d := Dir(t.TempDir())
	oldest, older := plant(t, d, "repos/a/build/k/f", 1<<20, 4*day), plant(t, d, "repos/b/baseline/k", 1<<20, 3*day)
	newer, newest := plant(t, d, "repos/a/installed/k/f", 1<<20, 2*day), plant(t, d, "repos/b/downloads/f", 1<<20, day)
	tidy(t, d, 5<<19)
	equal(t, "what is left", [4]bool{exists(oldest), exists(older), exists(newer), exists(newest)}, [4]bool{2: true, 3: true})
}

func TestTidyCollectsOnlyAnIdleMirror(t *testing.T) {
	t.Parallel()
	d := Dir(t.TempDir())
	dir := filepath.Join(string(d), "repos", "r")
	mirror, err := d.Mirror(t.Context(), "r")
	must(t, err)
	var commits []string
	for i := range 7 { // the newest five stay whatever their age
		commit, err := mirror.Commit(t.Context(), "4b825dc642cb6eb9a060e54bf8d69288fbee4904", nil, strings.Repeat("m", i+1), git.Author{Name: "a", Email: "a@example.test"})
		must(t, err)
		backdate(t, time.Duration(31+i)*day, filepath.Join(dir, "mirror.git/refs/autonom/kept", commit))
		commits = append(commits, commit)
	}
	left := func() (n int) {
		tidy(t, d, 1<<30)
		for n < len(commits) && exec.Command("git", "--git-dir", filepath.Join(dir, "mirror.git"), "cat-file", "-e", commits[n]).Run() == nil {
			n++
		}
		return n
	}
	equal(t, "commits in a mirror just opened", left(), 7)
	backdate(t, 2*time.Hour, filepath.Join(dir, "used"))
	equal(t, "commits in an idle mirror", left(), 5)
}

func TestTidyKeepsAKilledRunsWorkForNinetyDays(t *testing.T) {
	t.Parallel()
	for age, stays := range map[time.Duration]bool{89 * day: true, 91 * day: false} {
		d := Dir(t.TempDir())
		mirror, err := d.Mirror(t.Context(), "r")
		must(t, err)
		inMirror := func(args ...string) *exec.Cmd {
			return exec.Command("git", append([]string{"--git-dir", mirror.Dir(), "-c", "user.name=a", "-c", "user.email=a@example.test"}, args...)...)
		}
		commitTree := inMirror("commit-tree", "-m", "work", "4b825dc642cb6eb9a060e54bf8d69288fbee4904")
		commitTree.Env = append(os.Environ(), "GIT_COMMITTER_DATE="+time.Now().Add(-age).Format(time.RFC3339))
		out, err := commitTree.Output()
		must(t, err)
		commit := strings.TrimSpace(string(out))
		must(t, mirror.Pin(t.Context(), "killed", commit))
		must(t, inMirror("gc", "--quiet", "--prune=now").Run())
		record := plant(t, d, "runs/killed.json", 1, age)
		backdate(t, age, filepath.Join(d.repos(), "r", "used"))

		tidy(t, d, 1)
		equal(t, "the record stays", exists(record), stays)
		equal(t, "the commit stays", inMirror("cat-file", "-e", commit).Run() == nil, stays)
	}
}

func TestThreeHundredRunsStayWithinTheLimit(t *testing.T) {
	t.Parallel()
	d := Dir(t.TempDir())
	limits := Limits{SharedCaches: filepath.Join(string(d), "cache"), Bytes: 4 << 20}
	live, err := flock.Own(t.Context(), d.Alive("live"))
	must(t, err)
	defer live.Release()
	unfinished := plant(t, d, "runs/live.json", 1, day)
	var newest string
	for i := range 300 {
		newest = plant(t, d, fmt.Sprintf("runs/%d.json", i), 16<<10, 0)
		d.CountRun(t.Context(), limits)
		if size := sandbox.Size(t.Context(), string(d)); size > limits.Bytes {
			t.Fatalf("%d bytes after %d runs", size, i+1)
		}
	}
	equal(t, "a live run's record, and the newest", [2]bool{exists(unfinished), exists(newest)}, [2]bool{true, true})
}
