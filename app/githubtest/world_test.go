package githubtest_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v88/github"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
)

const (
	owner = "acme"
	name  = "shop"
	trunk = "release/2.x"
)

// A world is a stand-in with one repository, and the App's clients for it.
type world struct {
	t    *testing.T
	s    *githubtest.Server
	repo *githubtest.Repo
	app  *github.Client // with the App's JWT
	api  *github.Client // with an installation token
}

func newWorld(t *testing.T) *world { return populate(t, conform.Start(t)) }

// newLawlessWorld is for tests that cause violations on purpose.
func newLawlessWorld(t *testing.T) *world {
	s := must(githubtest.Start(githubtest.Options{}))
	t.Cleanup(func() { check(t, s.Close()) })
	return populate(t, s)
}

func populate(t *testing.T, s *githubtest.Server) *world {
	t.Parallel()
	apps := must(ghinstallation.NewAppsTransport(&http.Transport{}, s.AppID, s.PrivateKey))
	apps.BaseURL = s.URL
	w := &world{t: t, s: s}
	w.repo = must(s.CreateRepo(githubtest.RepoSpec{
		FullName: owner + "/" + name, DefaultBranch: trunk,
		Files: map[string]string{"README.md": "shop\n", ".github/workflows/ci.yml": "on: push\n"},
	}))
	w.app = w.client(github.WithTransport(apps))
	w.api = w.client(github.WithTransport(ghinstallation.NewFromAppsTransport(apps, s.InstallationID)))
	return w
}

func (w *world) client(opts ...github.ClientOptionsFunc) *github.Client {
	return must(github.NewClient(append(opts, github.WithURLs(new(w.s.URL+"/"), nil))...))
}

func (w *world) token(opts *github.InstallationTokenOptions) string {
	return got(w.app.Apps.CreateInstallationToken(w.t.Context(), w.s.InstallationID, opts)).GetToken()
}

// branch makes a branch with one commit, as a person.
func (w *world) branch(branch string) string {
	return must(w.repo.Push("maintainer", branch, githubtest.Commit{Files: map[string]string{"branch": branch + w.repo.Head(branch) + "\n"}}))
}

func (w *world) draft(head, body string) (*github.PullRequest, *github.Response, error) {
	return w.api.PullRequests.Create(w.t.Context(), owner, name, &github.NewPullRequest{
		Title: new("Change"), Head: &head, Base: new(trunk), Body: &body, Draft: new(true),
	})
}

func (w *world) comment(number int, body string) (*github.IssueComment, *github.Response, error) {
	return w.api.Issues.CreateComment(w.t.Context(), owner, name, number, &github.IssueComment{Body: &body})
}

// A checkout is the App's clone, worked with real git.
type checkout struct{ dir, url string }

func (w *world) checkout(token string) checkout {
	url := strings.Replace(w.repo.CloneURL, "//", "//x-access-token:"+token+"@", 1)
	return checkout{w.t.TempDir(), url}
}

func (w *world) clone(flags ...string) checkout {
	c := w.checkout(w.token(nil))
	must(c.git(append([]string{"clone", c.url, "."}, flags...)...))
	return c
}

func (c checkout) git(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=App", "-c", "user.email=app@example.com"}, args...)...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", errors.New(string(out))
	}
	return strings.TrimSpace(string(out)), nil
}

func (c checkout) commit(path, content string) string {
	if err := os.WriteFile(filepath.Join(c.dir, path), []byte(content), 0o644); err != nil {
		panic(err)
	}
	must(c.git("add", "."))
	must(c.git("commit", "-m", "Change "+path))
	return must(c.git("rev-parse", "HEAD"))
}

func (c checkout) push(refspecs ...string) error {
	_, err := c.git(append([]string{"push", c.url}, refspecs...)...)
	return err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func got[T any](value T, _ *github.Response, err error) T { return must(value, err) }

func errOf[T any](_ T, _ *github.Response, err error) error { return err }

func check(t *testing.T, err error) {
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

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want one with %q", err, text)
		}
	}
}
