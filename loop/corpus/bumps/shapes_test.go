package bumps_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/internal/sandbox"
	"autonom/loop/local"
)

// prelude lets a script write a small consumer, and lock what it asks for.
const prelude = `set -e
lock() { npm install --package-lock-only --ignore-scripts --omit-lockfile-registry-resolved --no-audit --no-fund; }
js() {
	echo '{"name": "app", "scripts": {"test": "node --test"}, '"$1"'}' >package.json
	echo "exports.f = () => $2;" >app.js
	echo "require('node:test')('f', () => require('node:assert').ok(require('./app').f()));" >app.test.js
	lock
}
golang() {
	printf 'module app\n\ngo %s\n' "$1" >go.mod
	printf 'package app\n\nimport (%s)\n\nfunc F() bool {\n%s\n}\n' "$3" "$4" >app.go
	echo 'package app; import "testing"; func TestF(t *testing.T) { if !F() { t.Fail() } }' >app_test.go
	for module in $2; do go mod edit -require "$module"; done
	go mod tidy
}
get() { go get "$@" && go mod tidy; }
`

const usesMs = `js '"dependencies": {"ms": "2.1.2"}%s' "require('ms')('2s')"`

// A shape is a bump that base and change make. Without change, autonom applies it.
type shape struct {
	base, change string
	verdict      evidence.Verdict
	says         string // on the card's first line
}

var shapes = map[string]shape{
	"a constant behind an alias": {
		`golang 1.22 go.yaml.in/yaml/v4@v4.0.0-rc.3 '"go.yaml.in/yaml/v4"' 'return yaml.Style(2)&yaml.DoubleQuotedStyle != 0'`,
		`get go.yaml.in/yaml/v4@v4.0.0-rc.4`, evidence.Verified, "Nothing that your code reaches changed",
	},
	"a raised go line": {
		`golang 1.23.0 golang.org/x/sync@v0.16.0 '"golang.org/x/sync/errgroup"' 'return new(errgroup.Group).Wait() == nil'`,
		`get golang.org/x/sync@v0.17.0`, evidence.NeedsReview, "needs Go `1.24.0`, but this repository promises `1.23.0`",
	},
	"a new major path": {
		`golang 1.22 github.com/google/renameio@v1.0.1 '"github.com/google/renameio"' 'return renameio.TempDir("a") != ""'
		printf 'package app\n\nimport _ "github.com/google/renameio"\n' >>import_test.go`,
		`sed -i 's|renameio"|renameio/v2"|' *.go; get github.com/google/renameio/v2@v2.0.0`, evidence.Verified, "Nothing that your code reaches changed",
	},
	"a broken group": {
		`golang 1.22 'github.com/google/uuid@v1.4.0 github.com/spf13/pflag@v1.0.7 github.com/pkg/errors@v0.9.0' \
			'"github.com/google/uuid"; "github.com/spf13/pflag"; "github.com/pkg/errors"' \
			'_ = pflag.CommandLine.ParseErrorsWhitelist; return errors.New(uuid.Nil.String()) != nil'`,
		`get github.com/google/uuid@v1.5.0 github.com/spf13/pflag@v1.0.8 github.com/pkg/errors@v0.9.1`,
		evidence.Stopped, "The checks break with `github.com/spf13/pflag`.",
	},
	"a replaced module": {
		`golang 1.22 github.com/pkg/errors@v0.9.0 '"github.com/pkg/errors"' 'return errors.New("") != nil'
		go mod edit -replace github.com/pkg/errors=github.com/pkg/errors@v0.9.0`,
		`go mod edit -require github.com/pkg/errors@v0.9.1`, evidence.NeedsReview, "This upgrades nothing",
	},
	"a lockfile left behind": {
		fmt.Sprintf(usesMs, ""), `sed -i s/2.1.2/2.1.3/ package.json`, evidence.Stopped, "The lockfile `package-lock.json` is left behind",
	},
	"the package manager too": {
		fmt.Sprintf(usesMs, `, "packageManager": "npm@10.8.1"`), `sed -i 's/2.1.2/2.1.3/; s/10.8.1/10.8.2/' package.json; lock`, evidence.Verified, "The checks hold",
	},
	"an override": {fmt.Sprintf(usesMs, `, "overrides": {"ms": "2.1.2"}`), "", evidence.Verified, "Nothing that your code reaches changed"},
	"only types": {
		`js '"devDependencies": {"@types/node": "20.14.6"}' 1`, `sed -i s/20.14.6/20.14.8/ package.json; lock`, evidence.Verified, "Nothing that your code reaches changed",
	},
	"a raised Node requirement": {
		`js '"engines": {"node": ">=14"}, "dependencies": {"minipass": "5.0.0"}' 1`, `sed -i s/5.0.0/6.0.2/ package.json; lock`,
		evidence.NeedsReview, "but this repository promises `>=14`",
	},
}

func TestShapesOfABump(t *testing.T) {
	runner, dir := newRunner(t)
	for name, c := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rec := c.run(t, runner, c.commit(t, filepath.Join(dir, name)))
			text := card.Render(rec)
			long := rec.Verdict == evidence.Verified && len(strings.Fields(text)) > 120
			if rec.Verdict != c.verdict || !strings.Contains(strings.Split(text, "\n")[1], c.says) || long {
				t.Errorf("got\n%s", text)
			}
		})
	}
}

func TestRegistrysRefusalIsNotTheChangesFault(t *testing.T) {
	c := shape{base: `js '"private": true' 1; rm package-lock.json`, change: `sed -i 's/"private": true/"dependencies": {"held": "1.0.0"}/' package.json`}
	runner, dir := newRunner(t)
	repo := c.commit(t, filepath.Join(dir, "repo"))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer registry.Close()
	t.Setenv("npm_config_registry", registry.URL)
	t.Setenv("NPM_CONFIG_REGISTRY", registry.URL)
	if rec := c.run(t, runner, repo); rec.Verdict != evidence.Blocked || !strings.Contains(rec.Problem.What, "answered 403") {
		t.Errorf("got\n%s", card.Render(rec))
	}
}

func newRunner(t *testing.T) (runner *local.Runner, dir string) {
	dir = t.TempDir()
	t.Cleanup(func() { must(t, sandbox.Remove(dir)) })
	runner, err := local.New(t.Context(), loop.Options{DataDir: filepath.Join(dir, "data"), CacheDir: os.Getenv("AUTONOM_CACHE_DIR"), NoBuilder: true, Local: true})
	must(t, err)
	return runner, dir
}

func (c shape) commit(t *testing.T, repo string) string {
	must(t, os.Mkdir(repo, 0o755))
	const commit = "\ngit add -A\ngit -c user.name=user -c user.email=user@example.test commit -qm Step\n"
	script := prelude + "git init -qb main\n" + c.base + commit
	if c.change != "" {
		script += c.change + commit
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = repo, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return repo
}

func (c shape) run(t *testing.T, runner *local.Runner, repo string) (rec *evidence.Record) {
	var err error
	if c.change == "" {
		rec, err = runner.Run(t.Context(), repo, loop.Job{Bump: &loop.Bump{Name: "ms", Version: "2.1.3"}})
	} else {
		rec, err = runner.Verify(t.Context(), local.Change{Dir: repo, Base: "HEAD^"}, loop.Job{})
	}
	must(t, err)
	return rec
}
