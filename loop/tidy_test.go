package loop_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/modeltest"
)

const day = 24 * time.Hour

// tidier is another process's Runner on the world's data directory. Its shared caches are its own.
func (w *world) tidier(room int64) *loop.Runner {
	w.t.Helper()
	opts := w.opts
	opts.NoBuilder, opts.CacheDir, opts.MaxStorage = true, "", room
	runner, err := loop.New(w.ctx, opts)
	must(w.t, err)
	return runner
}

// plant writes a file under the data directory, and dates it and its directory back.
func (w *world) plant(name string, size int, age time.Duration) string {
	w.t.Helper()
	file := filepath.Join(w.opts.DataDir, name)
	must(w.t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(w.t, os.WriteFile(file, make([]byte, size), 0o644))
	backdate(w.t, age, file, filepath.Dir(file))
	return file
}

func backdate(t *testing.T, age time.Duration, paths ...string) {
	t.Helper()
	for _, path := range paths {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
}

func TestTidySparesALiveRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	w.run(fixAnswer, "echo 42 >answer")
	tidier := w.tidier(1)
	find := func(pattern string) []string {
		found, _ := filepath.Glob(filepath.Join(w.opts.DataDir, pattern))
		return found
	}
	var once sync.Once
	w.reply = func(modeltest.Request) modeltest.Turn {
		once.Do(func() {
			backdate(t, 40*day, find("repos/*/*")...)
			backdate(t, 40*day, find("repos/*/build/*")...)
			if err := tidier.Tidy(w.ctx); err != nil {
				t.Error(err)
			}
			for _, pattern := range []string{"work/*/tree", "sandbox/run-*", "repos/*/mirror.git", "repos/*/downloads", "repos/*/build/*"} {
				equal(t, pattern+" exists", len(find(pattern)) > 0, true)
			}
		})
		return modeltest.Turn{Text: "Go on."}
	}
	w.run(fixAnswer, "tell </dev/null && echo 42 >answer").ended(evidence.Verified, evidence.StopDone, 1)

	must(t, tidier.Tidy(w.ctx))
	equal(t, "caches after the run", len(find("repos/*/build/*")), 0)
	equal(t, "mirrors just after the run", len(find("repos/*/mirror.git")), 1)
	backdate(t, 2*time.Hour, find("repos/*/used")...)
	must(t, tidier.Tidy(w.ctx))
	equal(t, "mirrors two hours later", len(find("repos/*/mirror.git")), 0)
	w.run(fixAnswer, "echo 42 >answer").ended(evidence.Verified, evidence.StopDone, 1)
}

func TestRunStartsCleanlyWhereOneWasKilled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	w.job.ID = "killed"
	for _, name := range []string{"tree/stray", "tree.index.lock", "out/report.json"} {
		w.plant("work/killed/"+name, 1, 0)
	}
	w.run(fixAnswer, "test ! -e stray && echo 42 >answer").ended(evidence.Verified, evidence.StopDone, 1)
}
