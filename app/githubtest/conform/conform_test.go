package conform

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/app/githubtest"
)

// A spy notes what would have been reported about a test.
type spy struct {
	testing.TB
	report strings.Builder
}

func (s *spy) Logf(format string, args ...any)   { fmt.Fprintf(&s.report, "log: "+format, args...) }
func (s *spy) Errorf(format string, args ...any) { fmt.Fprintf(&s.report, "fail: "+format, args...) }
func (s *spy) Fatalf(format string, args ...any) { s.Errorf(format, args...) }

// watch returns what story reported, its cleanup included.
func watch(t *testing.T, story func(testing.TB)) string {
	s := &spy{}
	t.Run("story", func(t *testing.T) {
		s.TB = t
		story(s)
	})
	return s.report.String()
}

// smallDescription has one operation, whose 401 needs a field that the stand-in does not send.
const smallDescription = `{"openapi": "3.0.3", "info": {"title": "small", "version": "1"}, "paths": {
"/repos/{owner}/{repo}/issues": {"get": {
	"parameters": [{"name": "state", "in": "query", "schema": {"type": "string", "enum": ["open"]}}],
	"responses": {"401": {"description": "no", "content": {"application/json": {"schema": {"type": "object", "required": ["absent"]}}}}}}}}}`

func TestEachKindOfFaultFailsTheTest(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, descriptionFile), []byte(smallDescription), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AUTONOM_TEST_GITHUB_DATA", dir)
	for path, want := range map[string]string{
		"/repos/a/b/issues?state=ajar": "the request does not fit",
		"/repos/a/b/issues":            `"absent"`,
		"/app":                         "description has no GET /app",
		"/nowhere":                     "unknown route",
	} {
		report := watch(t, func(tb testing.TB) {
			resp, err := http.Get(Start(tb).URL + path)
			if err != nil {
				tb.Fatal(err)
			}
			resp.Body.Close()
		})
		if !strings.HasPrefix(report, "fail: ") || !strings.Contains(report, want) {
			t.Errorf("GET %s reported %q, want a failure with %q", path, report, want)
		}
	}
	if report := watch(t, func(tb testing.TB) { Start(tb) }); report != "" {
		t.Errorf("an idle stand-in reported %q", report)
	}
}

func TestAbsentDataIsLoggedUnlessRequired(t *testing.T) {
	t.Setenv("AUTONOM_TEST_GITHUB_DATA", t.TempDir())
	for required, want := range map[string]string{"": "log: ", "1": "fail: "} {
		t.Setenv("AUTONOM_TEST_REQUIRE_DATA", required)
		if report := watch(t, func(tb testing.TB) { Start(tb) }); !strings.HasPrefix(report, want) {
			t.Errorf("with AUTONOM_TEST_REQUIRE_DATA=%s: reported %q, want %q", required, report, want)
		}
	}
}

func TestGitHubsDescriptionCatchesBadBodies(t *testing.T) {
	dir := DataDir(t)
	if dir == "" {
		t.Skip("GitHub's API description is absent")
	}
	d, err := load(filepath.Join(dir, descriptionFile))
	if err != nil {
		t.Fatal(err)
	}
	req := httptest.NewRequest(http.MethodPost, "/repos/a/b/issues/1/reactions", nil)
	req.Header.Set("Content-Type", "application/json")
	err = d.validate(githubtest.Exchange{
		Request: req, RequestBody: []byte(`{"content": "wink"}`),
		Route:  "/repos/{owner}/{repo}/issues/{issue_number}/reactions",
		Params: map[string]string{"owner": "a", "repo": "b", "issue_number": "1"},
		Status: http.StatusCreated, Header: req.Header, ResponseBody: []byte(`{"id": 1}`),
	})
	for _, want := range []string{"the request does not fit", "/content", "the response does not fit", "node_id"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
