package node

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const registryToken = "token-of-the-host-6c1f"

// A registry serves packages under a path, to those who have the token.
type registry struct {
	url      string
	mu       sync.Mutex
	files    map[string][]byte
	versions map[string]map[string]any
	requests int
	fetched  []string // the tarballs that were asked for
}

// newRegistry starts one, and makes it the host's.
func newRegistry(t *testing.T) *registry {
	g := &registry{files: map[string][]byte{}, versions: map[string]map[string]any{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.requests++
		if path.Ext(r.URL.Path) == ".tgz" {
			g.fetched = append(g.fetched, path.Base(r.URL.Path))
		}
		if data, found := g.files[r.URL.Path]; r.Header.Get("Authorization") != "Bearer "+registryToken {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !found {
			http.NotFound(w, r)
		} else {
			_, _ = w.Write(data)
		}
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	npmrc := filepath.Join(t.TempDir(), "npmrc")
	ok(os.WriteFile(npmrc, fmt.Appendf(nil, "@shop:registry=%s/private/\n%s/:_authToken=${NPM_TOKEN}\n", g.url, strings.TrimPrefix(g.url, "http:")), 0o600))
	t.Setenv("NPM_TOKEN", registryToken)
	t.Setenv("npm_config_userconfig", npmrc)
	t.Setenv("npm_config_registry", g.url+"/api/npm/")
	return g
}

// publish adds a package that exports its own version.
func (g *registry) publish(name, version, installScript string) {
	g.publishFiles(name, version, installScript, files{"index.js": fmt.Sprintf("module.exports = %q;", version)})
}

func (g *registry) publishFiles(name, version, installScript string, content files) {
	g.mu.Lock()
	defer g.mu.Unlock()
	prefix := "/api/npm/"
	if strings.HasPrefix(name, "@shop/") {
		prefix = "/private/"
	}
	file := prefix + name + "/-/" + path.Base(name) + "-" + version + ".tgz"
	manifest := map[string]any{"name": name, "version": version}
	if installScript != "" {
		manifest["scripts"] = map[string]string{"postinstall": installScript}
	}
	if own := content["package.json"]; own != "" {
		ok(json.Unmarshal([]byte(own), &manifest))
	}
	g.files[file] = tarball(content.with(files{"package.json": string(must(json.Marshal(manifest)))}))
	sum := sha512.Sum512(g.files[file])
	manifest["dist"] = map[string]string{"tarball": g.url + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
	if g.versions[name] == nil {
		g.versions[name] = map[string]any{}
	}
	g.versions[name][version] = manifest
	times := map[string]string{}
	for known := range g.versions[name] {
		times[known] = fmt.Sprintf("202%.1s-01-01T00:00:00Z", strings.Split(known, ".")[1]) // 1.2.0 came out in 2022
	}
	page := map[string]any{"name": name, "versions": g.versions[name], "time": times, "dist-tags": map[string]string{"latest": version}}
	g.files[prefix+name] = must(json.Marshal(page))
}

func (g *registry) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.requests
}

func tarball(content files) []byte {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	archive := tar.NewWriter(zip)
	for name, text := range content {
		ok(archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(text))}))
		must(archive.Write([]byte(text)))
	}
	ok(errors.Join(archive.Close(), zip.Close()))
	return out.Bytes()
}

func (r *rig) wantOutput(shell, want string) {
	r.t.Helper()
	if got := strings.TrimSpace(r.run(shell, check.Selection{}).Log); got != want {
		r.t.Errorf("%s:\n got %s\nwant %s", shell, got, want)
	}
}

func TestDependenciesAreInstalledOnceAndAlike(t *testing.T) {
	g := newRegistry(t)
	g.publish("pad", "1.0.0", "")
	g.publish("@shop/native", "1.0.0", `echo "built$NPM_TOKEN" >built`)
	g.publish("online", "1.0.0", "exit 1")
	base := files{
		"package.json": `{"dependencies": {"pad": "^1.0.0", "@shop/native": "1", "online": "1", "fork": "github:a/b"}, "scripts": {"prepare": "echo prepared >made"}}`,
		".gitignore":   "/made\n",
		".npmrc":       "registry=http://127.0.0.1:1/\nignore-scripts=false\n",
	}
	r := newRig(t).start()
	fetched := r.mustLoad(base)
	if gaps := strings.Join(fetched.Gaps, "\n"); len(fetched.Gaps) != 2 || !strings.Contains(gaps, "`fork`") || !strings.Contains(gaps, "`online`") {
		t.Errorf("the gaps are %q", gaps)
	}
	r.wantOutput("cat node_modules/@shop/native/built made; echo 'module.exports = 0' >node_modules/pad/index.js", "built\nprepared")

	g.publish("pad", "1.1.0", "")
	g.publish("extra", "1.0.0", "")
	before := g.count()
	r.start().mustLoad(base.with(files{"index.js": ""}))
	if r.wantOutput(`node -p 'require("pad")'`, "1.0.0"); g.count() != before {
		t.Errorf("a second run made %d requests", g.count()-before)
	}
	r.mustLoad(files{"package.json": `{"dependencies": {"pad": "^1.0.0", "extra": "1"}}`})
	r.wantOutput(`node -p 'require("pad") + " " + require("extra")'`, "1.0.0 1.0.0")

	_, err := r.load(files{"package.json": `{"dependencies": {"absent": "1"}, "scripts": {"test": "node --test"}}`})
	if fault, is := errors.AsType[*check.Fault](err); !is || fault.Next == "" || !strings.Contains(fault.Log, "absent") || strings.Contains(fault.Log, registryToken) {
		t.Errorf("got %#v", err)
	}
}

func TestAnOldChangeWithoutALockfileGetsThePackagesOfItsDay(t *testing.T) {
	g := newRegistry(t)
	g.publish("pad", "1.0.0", "")
	g.publish("pad", "1.2.0", "")
	for asked, want := range map[string]string{"^1.0.0": "1.0.0", "^1.1.0": "1.2.0"} {
		r := newRig(t).start()
		r.Workspace.Day = time.Date(2021, 6, 1, 0, 0, 0, 0, time.UTC)
		gaps := r.mustLoad(files{"package.json": `{"dependencies": {"pad": "` + asked + `"}}`}).Gaps
		r.wantOutput(`node -p 'require("pad")'`, want)
		if strings.Contains(fmt.Sprint(gaps), "the packages of 2021-06-01") != (want == "1.0.0") {
			t.Errorf("for %s, the gaps are %q", asked, gaps)
		}
	}
}

func TestLockfileWorkspacesAndLocalPackages(t *testing.T) {
	g := newRegistry(t)
	g.publish("pad", "1.0.0", "")
	g.publish("pad", "1.1.0", "")
	g.publish("pad", "2.0.0", "")
	repo := files{
		"package.json":             `{"workspaces": ["p/*"], "dependencies": {"pad": "^1.0.0", "near": "file:lib/near", "packed": "file:packed.tgz"}}`,
		".github/workflows/ci.yml": "jobs: {test: {steps: [{run: npm install}, {run: npm test}]}}",
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"pad": "^1.0.0"}},
			"node_modules/pad": {"version": "1.0.0", "resolved": "https://mirror.invalid/other/pad/-/pad-1.0.0.tgz"}}}`,
		"p/a/package.json":           `{"name": "a", "version": "1.0.0", "bin": {"greet": "cli.js"}, "dependencies": {"pad": "2"}}`,
		"p/a/index.js":               "module.exports = require('pad');",
		"p/a/cli.js":                 "#!/usr/bin/env node\nconsole.log('hello');",
		"lib/near/package.json":      `{"name": "near", "version": "1.0.0"}`,
		"lib/near/index.js":          "module.exports = 'near';",
		"packed.tgz":                 string(tarball(files{"package.json": `{"name": "packed", "version": "1.0.0"}`, "index.js": "module.exports = 'packed';"})),
		"node_modules/kept/index.js": "module.exports = 'kept';",
	}
	for _, off := range []bool{false, true} {
		r := newRig(t)
		r.off = off
		commit, tree := r.start().commit(repo)
		ok(r.Lend(t.Context(), must(r.Install(t.Context(), r.Ecosystems, commit, tree))))
		r.wantOutput(`node_modules/.bin/greet; node -p '["pad", "a", "near", "packed", "kept"].map(require).join()'`, "hello\n1.0.0,2.0.0,near,packed,kept")

		must(r.Workspace.Exec(t.Context(), workspace.Command{Stage: workspace.Build, Shell: "touch node_modules/new p/a/node_modules/new"}))
		if got := must(r.Workspace.Worktree.Snapshot(t.Context())); got != tree.ID {
			t.Errorf("without a sandbox: %v. The builder's commit holds node_modules.", off)
		}
	}
}

func TestCommittedDependenciesNeedNoRegistry(t *testing.T) {
	g := newRegistry(t)
	r := loaded(t, files{"package.json": `{"dependencies": {"pad": "1"}}`, "node_modules/pad/index.js": "module.exports = 'committed';"})
	if r.wantOutput(`node -p 'require("pad")'`, "committed"); g.count() != 0 {
		t.Errorf("the registry had %d requests", g.count())
	}
}

func TestBuilderThatMayDownloadFindsTheRegistryThoughNothingWasInstalled(t *testing.T) {
	newRegistry(t).publish("pad", "1.0.0", "")
	r := loaded(t, files{"package.json": "{}", "node_modules/kept/index.js": ""})
	for _, may := range []bool{true, false} {
		var out bytes.Buffer
		must(r.Workspace.Exec(t.Context(), workspace.Command{Stage: workspace.Build, Registries: may, Stdout: &out,
			Shell: `node -e 'fetch(process.env.npm_config_registry + "pad").then((answer) => answer.text()).then(console.log)'`}))
		if strings.Contains(out.String(), "1.0.0") != may {
			t.Errorf("may download: %v. It got %s", may, &out)
		}
	}
}

func TestInstallScriptCannotAttachAHostDirectory(t *testing.T) {
	private := t.TempDir()
	ok(os.WriteFile(filepath.Join(private, "secret"), nil, 0o644))
	newRegistry(t).publish("swap", "1.0.0", "cd ../.. && mv node_modules old && ln -s "+private+" node_modules")
	loaded(t, files{"package.json": `{"dependencies": {"swap": "1"}}`}).wantOutput("ls node_modules", "")
}

func TestWhatNeedsMoreThanTheRegistryIsLeftOutAndNamed(t *testing.T) {
	g := newRegistry(t)
	g.publish("pad", "1.0.0", "")
	g.publishFiles("tool", "1.0.0", "", files{"package.json": `{"dependencies": {"pad": "1", "fork": "git+https://git.invalid/fork.git"}}`})
	r := newRig(t).start()
	gaps := r.mustLoad(files{
		"package.json": `{"devDependencies": {"tool": "1"}, "scripts": {"test": "node a.js", "posttest": "npm audit --omit=dev"}}`,
		"a.js":         "require('pad');",
	}).Gaps
	want := unfetched("fork") + "`npm audit --omit=dev` was left out of `test`, since checks have no network."
	if got := strings.Join(gaps, ""); got != want {
		t.Errorf("got the gaps %q", gaps)
	}
	if res := r.run("npm test", check.Selection{}); !res.OK() {
		t.Errorf("the check failed:\n%s", res.Log)
	}
	if r.run("npm run posttest", check.Selection{}).OK() {
		t.Error("a check that is only an audit passed")
	}
}

func TestAnEntryFromGitIsLeftOutOfTheLockfileAndNamed(t *testing.T) {
	g := newRegistry(t)
	g.publish("pad", "1.0.0", "")
	g.publish("pad", "1.1.0", "")
	g.publishFiles("tool", "1.0.0", "", files{"package.json": `{"dependencies": {"pad": "1", "fork": "git+https://git.invalid/fork.git"}}`})
	r := newRig(t).start()
	gaps := r.mustLoad(files{
		"package.json": `{"devDependencies": {"tool": "1"}, "scripts": {"test": "node a.js"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"devDependencies": {"tool": "1"}},
			"node_modules/tool": {"version": "1.0.0", "dependencies": {"pad": "1", "fork": "git+https://git.invalid/fork.git"}},
			"node_modules/fork": {"version": "1.0.0", "resolved": "git+https://git.invalid/fork.git#` + strings.Repeat("a", 40) + `"},
			"node_modules/pad": {"version": "1.0.0"}}}`,
	}).Gaps
	if got := strings.Join(gaps, ""); got != unfetched("fork") {
		t.Errorf("got the gaps %q", gaps)
	}
	r.wantOutput(`node -p 'require("pad")'`, "1.0.0")
}

func TestAnInstallScriptThatDoesNotEndIsNamed(t *testing.T) {
	usual := scriptTime
	t.Cleanup(func() { scriptTime = usual })
	scriptTime = 2 * time.Second
	newRegistry(t).publish("slow", "1.0.0", "sleep 600")
	r := newRig(t).start()
	gaps := r.mustLoad(files{"package.json": `{"dependencies": {"slow": "1"}, "scripts": {"test": "node --test"}}`}).Gaps
	if len(gaps) != 1 || !strings.HasPrefix(gaps[0], "The install scripts of `slow` failed or took too long") {
		t.Errorf("got the gaps %q", gaps)
	}
}
