package check

import "testing"

func TestTheHostThatADownloadNeededIsNamed(t *testing.T) {
	for log, want := range map[string]string{
		"See https://docs.test/git.\nUpdating git repository `https://user:secret@Git.test/fork`": "git.test",
		"npm error command git ls-remote ssh://git@forge.test/a/b.git":                            "forge.test",
		"Failed to build `fork @ git+ssh://git@forge.test/fork`":                                  "forge.test",
		"404 Not Found - GET http://127.0.0.1:80/registry/npm/a. See https://docs.test":           "",
	} {
		if got := outsideHost(log, []string{"git.test", "telemetry.test"}); got != want {
			t.Errorf("%s: got %q, want %q", log, got, want)
		}
	}
}
