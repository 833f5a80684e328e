package main

import (
	"bufio"
	"context"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
	"autonom/app/server"
	"autonom/app/setup"
	"autonom/loop"
)

func TestServeFindsWhatSetupSavedAndNoSandboxDoes(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	hub, dir := conform.Start(t), t.TempDir()
	env, err := setUp(dir)
	check(err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var printed strings.Builder
	// start returns what the pattern's group first matches in the command's output.
	start := func(pattern string, args ...string) (cmd *exec.Cmd, found string, rest io.Reader) {
		cmd = exec.CommandContext(ctx, "autonom", args...)
		out, err := cmd.StdoutPipe()
		check(err)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, cmd.Stdout
		check(cmd.Start())
		rest = io.TeeReader(out, &printed)
		for lines := bufio.NewScanner(rest); lines.Scan(); {
			if m := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); m != nil {
				return cmd, m[1], rest
			}
		}
		t.Fatalf("%s ended early: %s", args[0], &printed)
		return
	}
	finish := func(cmd *exec.Cmd, rest io.Reader) {
		_, _ = io.Copy(io.Discard, rest)
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%v: %s", err, &printed)
		}
	}
	page := func(resp *http.Response, err error) string {
		check(err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}

	cmd, link, rest := start(`^  (http\S+)`, "setup", "--github-url", hub.URL, "--webhook-url", "https://bot.example.test")
	form := regexp.MustCompile(`action="(.*?)".*value="(.*?)"`).FindStringSubmatch(page(http.Get(link)))      //nolint:bodyclose // page does
	page(http.PostForm(html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}})) //nolint:bodyclose // page does
	finish(cmd, rest)
	if !strings.Contains(printed.String(), "/apps/autonom/installations/new") {
		t.Errorf("setup does not say where to install the App: %s", &printed)
	}

	cmd, address, rest := start(listening.String(), "serve", "--listen", "127.0.0.1:0", "--builder-cmd", "true")
	hub.SetWebhookURL("http://" + address + "/webhook")
	repo, err := hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop", FS: fstest.MapFS{"README": {}}})
	check(err)
	repo.SetRole("stranger", githubtest.Read)
	repo.Label("stranger", repo.OpenIssue(githubtest.Issue{Author: "stranger", Title: "Please", Body: "Do it"}), "autonom")
	// A reply needs the secret, the ID, the key and the address to be right.
	check(hub.WaitFor(ctx, func() bool { return len(repo.Comments(1)) > 0 }))
	if !slices.ContainsFunc(hub.Deliveries(), func(d githubtest.Delivery) bool { return d.Status == http.StatusAccepted }) {
		t.Error("no delivery was accepted")
	}
	check(cmd.Process.Signal(syscall.SIGTERM))
	finish(cmd, rest)

	// Even a copy elsewhere is hidden, from a sandbox that is shown the directory around it.
	saved, copied := setup.DefaultFile(filepath.Join(dir, "data")), filepath.Join(dir, "copied.json")
	data, err := os.ReadFile(saved)
	check(err)
	check(os.WriteFile(copied, data, 0o644))
	check(os.Chmod(dir, 0o755))
	env = append(env, "AUTONOM_APP_FILE="+copied)
	look := "test -s " + dir + "/task.md && ! grep -rqs app_id " + dir + "/data " + dir + "/*.json && echo 42 >answer"
	cmd, _, rest = start(`(Verified)`, "run", "--repo", "repo", "--sandbox-paths", dir, "--builder-cmd", look, "task.md")
	finish(cmd, rest)
	if text := printed.String(); strings.Contains(text, hub.WebhookSecret) || strings.Contains(text, "PRIVATE KEY") {
		t.Errorf("a credential was printed: %s", text)
	}
}

func TestSettingsWinOverSavedCredentialsAndAppsAreNotMixed(t *testing.T) {
	const api, other = "https://git.example.test/api/v3", "https://other.example.test/api/v3"
	file := filepath.Join(t.TempDir(), "app.json")
	if err := os.WriteFile(file, []byte(`{"app_id":7,"github_url":"`+api+`","private_key":"key","webhook_secret":"saved"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		given server.Options
		want  string
	}{
		{server.Options{}, api + " key saved"},
		{server.Options{AppID: 7, GitHubURL: api + "/", WebhookSecret: "new"}, api + " key new"},
		{server.Options{AppID: 8}, "  "},
		{server.Options{AppID: 7, GitHubURL: other}, other + "  "},
		{server.Options{GitHubURL: other}, "the App in " + file + " belongs to " + api + ": unset AUTONOM_GITHUB_URL, or name another App"},
	} {
		opts, loopOpts := c.given, loop.Options{}
		err := findApp(&opts, &loopOpts, file, "")
		got := opts.GitHubURL + " " + string(opts.PrivateKey) + " " + opts.WebhookSecret
		if err != nil {
			got = err.Error()
		} else if !slices.Contains(loopOpts.Hide, file) || !slices.Contains(loopOpts.Secrets, "key") {
			t.Errorf("%+v: the credentials are not hidden and redacted", c.given)
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.given, got, c.want)
		}
	}
}
