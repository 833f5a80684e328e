// Package conform starts a GitHub stand-in for a test, and fails the test if
// the App breaks a promise or either side strays from GitHub's API description.
//
// The description is not part of the repository. AUTONOM_TEST_GITHUB_DATA names
// its directory, by default ../shared/github-data from the module's root.
// Without it, tests run unvalidated and log that, unless
// AUTONOM_TEST_REQUIRE_DATA=1 makes them fail.
package conform

import (
	"os"
	"path/filepath"
	"testing"

	"autonom/app/githubtest"
)

const descriptionFile = "openapi.trimmed.json"

// startDir is taken before any test changes directory.
var startDir, _ = os.Getwd()

// Start starts a stand-in. When the test ends, it closes the stand-in and
// fails the test for each violation.
func Start(t testing.TB) *githubtest.Server {
	t.Helper()
	var opts githubtest.Options
	if dir := DataDir(t); dir != "" {
		d, err := load(filepath.Join(dir, descriptionFile))
		if err != nil {
			t.Fatal(err)
		}
		opts.Inspect = d.validate
	}
	s, err := githubtest.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("closing the GitHub stand-in: %v", err)
		}
		for _, v := range s.Violations() {
			t.Errorf("violation on GitHub: %s", v)
		}
	})
	return s
}

// DataDir returns the directory that holds GitHub's API description and the
// example payloads under webhooks/, or "" if it is absent and not required.
func DataDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("AUTONOM_TEST_GITHUB_DATA")
	if dir == "" {
		dir = filepath.Join("..", "shared", "github-data")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(moduleRoot(), dir)
	}
	_, err := os.Stat(filepath.Join(dir, descriptionFile))
	if err == nil {
		return dir
	}
	report := t.Logf
	if os.Getenv("AUTONOM_TEST_REQUIRE_DATA") == "1" {
		report = t.Fatalf
	}
	report("nothing is checked against GitHub's API description: %v; set AUTONOM_TEST_GITHUB_DATA to its directory", err)
	return ""
}

func moduleRoot() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return startDir
}
