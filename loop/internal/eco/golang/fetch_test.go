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
