package deploy_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A runner is the machine of one job. Its go and sudo only note that they were called.
type runner struct {
	*testing.T
	dir string
	env []string
}

func newRunner(t *testing.T, env ...string) runner {
	r := runner{T: t, dir: t.TempDir()}
	for _, program := range []string{"go", "sudo"} {
		r.write("path/"+program, "#!/bin/sh\necho "+program+" \"$@\" >>\"$RUNNER_TEMP/calls\"\n")
	}
	r.env = append([]string{
		"PATH=" + r.dir + "/path:" + os.Getenv("PATH"), "RUNNER_TEMP=" + r.dir, "GITHUB_OUTPUT=" + r.dir + "/outputs",
		"AUTONOM_MODE=work", "AUTONOM_ACTION_REPOSITORY=acme/autonom", "AUTONOM_DEFAULT_BRANCH=main", "GITHUB_REF=refs/heads/main",
	}, env...)
	return r
}

func (r runner) write(name, text string) {
	file := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o755); err != nil {
		r.Fatal(err)
	}
}

// read gives nothing for a file that is not there.
func (r runner) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(text)
}

func (r runner) run(args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = r.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r runner) must(args ...string) {
	r.Helper()
	out, err := r.run(args...)
	if err != nil {
		r.Fatalf("%v: %v\n%s", args, err, out)
	}
}

// startReleases serves a repository with the good release v1.0.0 and the damaged v1.0.1. It returns the commit of the first.
func startReleases(t *testing.T) (url, commit string) {
	site := newRunner(t)
	for _, tag := range []string{"v1.0.0", "v1.0.1"} {
		name, dir := "autonom-"+tag+"-linux-"+runtime.GOARCH, "acme/autonom/releases/download/"+tag
		site.write(name+"/autonom", "released")
		site.write(dir+"/SHA256SUMS", "")
		site.must("tar", "-czf", filepath.Join(site.dir, dir, name+".tar.gz"), "-C", site.dir, name)
		archive := site.read(dir + "/" + name + ".tar.gz")
		if tag == "v1.0.1" {
			archive += "other"
		}
		site.write(dir+"/SHA256SUMS", fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(archive)), name))
	}
	commit = strings.Repeat("c", 40)
	site.write("acme/autonom/HEAD", "ref: refs/heads/main\n")
	site.write("acme/autonom/info/refs", strings.Repeat("a", 40)+"\trefs/tags/v1.0.0\n"+commit+"\trefs/tags/v1.0.0^{}\n")
	server := httptest.NewServer(http.FileServer(http.Dir(site.dir)))
	t.Cleanup(server.Close)
	return server.URL, commit
}

func TestActionBuildsOnlyWithoutAReleaseOrACachedBuild(t *testing.T) {
	t.Parallel()
	url, commit := startReleases(t)
	for _, c := range []struct {
		name, env string
		cached    bool
		want      string
	}{
		{"a release's tag", "AUTONOM_ACTION_REF=v1.0.0", false, "released"},
		{"a release's commit", "AUTONOM_ACTION_REF=" + commit, false, "released"},
		{"a tag with no release", "AUTONOM_ACTION_REF=v9", false, "built"},
		{"a branch, the first time", "AUTONOM_ACTION_REF=main", false, "built"},
		{"a branch, later", "AUTONOM_ACTION_REF=main", true, "cached"},
		{"secrets beside a pull request's cache", "GITHUB_REF=refs/pull/1/merge", true, "built"},
		{"a key for the exam", "GITHUB_REF=refs/pull/1/merge AUTONOM_MODE=verify AUTONOM_HAS_KEY=true", true, "built"},
		{"no secrets beside it", "GITHUB_REF=refs/pull/1/merge AUTONOM_MODE=verify", true, "cached"},
	} {
		r := newRunner(t, append(strings.Fields(c.env), "GITHUB_SERVER_URL="+url)...)
		r.must("action/download")
		if c.cached && strings.Contains(r.read("outputs"), "cache-key=autonom-linux-") {
			r.write("autonom-tools/bin/autonom", "cached")
		}
		r.must("action/install")
		got := r.read("autonom-tools/bin/autonom")
		if strings.Contains(r.read("calls"), " build ") {
			got += "built"
		}
		if got != c.want {
			t.Errorf("%s: autonom was %q, want %q", c.name, got, c.want)
		}
	}
}

func TestActionRefusesAReleaseThatFailsItsChecksum(t *testing.T) {
	t.Parallel()
	url, _ := startReleases(t)
	r := newRunner(t, "GITHUB_SERVER_URL="+url, "AUTONOM_ACTION_REF=v1.0.1")
	out, err := r.run("action/download")
	if err == nil || !strings.Contains(out, "does not match") || r.read("autonom-tools/bin/autonom") != "" {
		t.Errorf("got %v: %s", err, out)
	}
}

// Where AppArmor has a profile for bubblewrap, that starts, and yet may mount nothing over a cache.
func TestActionLiftsAppArmorsLimitsOnAHostedRunnerOnly(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]bool{"github-hosted": true, "self-hosted": false} {
		r := newRunner(t, "RUNNER_ENVIRONMENT="+kind)
		r.must("action/install")
		if got := strings.Contains(r.read("calls"), "apparmor_restrict_unprivileged_userns=0"); got != want {
			t.Errorf("%s: %s", kind, r.read("calls"))
		}
	}
}
