package golang_test

import (
	"testing"

	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/sandbox"
)

func TestWhatAWorkspaceAboveTheModuleAsksForIsFetched(t *testing.T) {
	publish(t, published)
	r := newRepo(t, sandbox.Options{}, files{"go.work": "go 1.21\nuse ./app\n", "app/go.mod": appMod, "app/app.go": app})
	for _, edit := range []string{"true", "echo 'replace example.com/lib => example.com/fork v1.0.0' >>go.work"} {
		must(0, r.load(t.Context(), r.commit(edit)))
		if res := must(r.runner.Run(t.Context(), config.Check{Run: "go build", Dir: "app"}, check.Selection{})); !res.OK() {
			t.Errorf("after %s: %s", edit, res.Log)
		}
	}
}

func TestSideModuleThatCannotBeFetchedIsLeftOutOfEachCommit(t *testing.T) {
	publish(t, published)
	r := newRepo(t, sandbox.Options{}, files{"go.mod": "module top\ngo 1.21", "side/go.mod": "module side\ngo 1.21\nrequire example.com/absent v1.0.0"})
	for _, edit := range []string{"true", "echo 'package top' >top.go"} {
		commit := r.source.Commit(edit)
		want := check.Want{Commit: commit, Tree: r.source.Tree(commit), Detected: true}
		want.Checks, _ = r.Detect(want.Tree)
		if env := must(r.Install(t.Context(), want)); len(env.Unready) != 3 || len(env.Gaps) != 1 {
			t.Errorf("after %s: %+v are left out, for %q", edit, env.Unready, env.Gaps)
		}
	}
}
