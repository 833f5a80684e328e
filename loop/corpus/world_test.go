package corpus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/golang"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
	"autonom/loop/local"
)

// A world has one data directory, and one repository for each project, so that baselines are cached.
type world struct {
	dir, cache string
	sandbox    *sandbox.Sandbox

	mu       sync.Mutex
	projects map[string]project
}

// A project is a user's repository, and a copy of it that the loop never sees.
type project struct {
	dir, commit string
	mirror      *git.Mirror
}

func newWorld(t *testing.T) *world {
	w := &world{dir: t.TempDir(), cache: os.Getenv("AUTONOM_CACHE_DIR"), projects: map[string]project{}}
	t.Cleanup(func() { must(t, sandbox.Remove(w.dir)) })
	if w.cache == "" {
		w.cache = filepath.Join(w.dir, "cache")
	}
	var err error
	w.sandbox, err = sandbox.New(t.Context(), sandbox.Options{Dir: filepath.Join(w.dir, "sandbox")})
	must(t, err)
	return w
}

func (w *world) project(t *testing.T, name string) project {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p, ok := w.projects[name]; ok {
		return p
	}
	tr := tree{dir: filepath.Join(w.dir, "projects", name)}
	must(t, tr.apply("projects/"+name))
	commit, err := tr.sh(`git init -q -b main; git add -A
		git -c user.name=user -c user.email=user@example.test commit -qm Start; git rev-parse HEAD`)
	must(t, err)
	p := project{dir: tr.dir, commit: strings.TrimSpace(commit)}
	checkout, err := git.OpenCheckout(t.Context(), p.dir)
	must(t, err)
	p.mirror, err = git.OpenMirror(t.Context(), filepath.Join(w.dir, "plain", name, "mirror.git"))
	must(t, err)
	must(t, p.mirror.Import(t.Context(), checkout, p.commit))
	w.projects[name] = p
	return p
}

// A change is a case, ready to be made.
type change struct {
	tree
	base   project
	script string // turns a checkout of the base into the tree
}

func (w *world) change(t *testing.T, a *archive) change {
	c := change{tree: tree{dir: t.TempDir()}, base: w.project(t, a.from)}
	must(t, c.apply(a.name))
	packed, err := c.sh("tar -cz -- $(ls -A) | base64 -w0")
	must(t, err)
	c.script = "git ls-files -z | xargs -0 rm && echo " + packed + " | base64 -d | tar -xzm"
	return c
}

// judge gives the change to the loop, as a builder's only cycle.
func (w *world) judge(t *testing.T, c change) *evidence.Record {
	builder := fmt.Sprintf("case $AUTONOM_PHASE in\nbuild) %s ;;\n", c.script)
	if c.proposal != "" {
		builder += fmt.Sprintf("scope) printf %%s %s >\"$AUTONOM_REPORT\" ;;\n", check.Quote(c.proposal))
	}
	runner, err := local.New(t.Context(), loop.Options{DataDir: filepath.Join(w.dir, "data"), CacheDir: w.cache, BuilderCmd: builder + "esac"})
	must(t, err)
	rec, err := runner.Run(t.Context(), c.base.dir, loop.Job{Task: c.task, MaxCycles: 1})
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(card.Render(rec))
		}
	})
	return rec
}

// gate makes the change in a working tree and asks the gate, with no task, as an agent's hook does.
func (w *world) gate(t *testing.T, c change) *evidence.Record {
	files := tree{dir: t.TempDir()}
	w.mu.Lock()
	_, err := files.sh("git -C " + check.Quote(c.base.dir) + ` worktree add -q --detach "$PWD"` + "\n" + c.script)
	w.mu.Unlock()
	must(t, err)
	runner, err := local.New(t.Context(), loop.Options{DataDir: filepath.Join(w.dir, "data"), CacheDir: w.cache, NoBuilder: true})
	must(t, err)
	rec, err := runner.Verify(t.Context(), local.Change{Dir: files.dir, Worktree: true}, loop.Job{GateOnly: true})
	must(t, err)
	return rec
}

// plainly makes the change and runs shell after it, in the sandbox but with nothing of the prover.
func (w *world) plainly(t *testing.T, c change, shell string) (exit int, output string) {
	ctx := t.Context()
	ws, err := workspace.New(ctx, workspace.Options{
		Sandbox: w.sandbox, Proxy: proxy.New(proxy.Options{}), Repo: c.base.mirror, Shared: w.cache,
		Dir: t.TempDir(), RepoDir: t.TempDir(), Paths: []string{nodeModules},
	})
	must(t, err)
	defer func() { must(t, ws.Close()) }()
	must(t, ws.Checkout(ctx, c.base.commit))
	files, err := c.base.mirror.Tree(ctx, c.base.commit)
	must(t, err)
	defer files.Close()
	_, err = golang.New(ws, false).Install(ctx, check.Want{Commit: c.base.commit, Tree: files}) // for its cache of the standard library
	must(t, err)
	for _, word := range strings.Fields(c.test) {
		ws.Use(ctx, runners[word]...)
	}

	var out strings.Builder
	res, err := ws.Exec(ctx, workspace.Command{Shell: "set -e\n" + c.script + " || exit\n" + shell, Stdout: &out, Stderr: &out, Timeout: 5 * time.Minute})
	must(t, err)
	return res.Exit, out.String()
}

// runners lists the programs behind each word of a plain test command.
var runners = map[string][]string{"make": {"make"}, "npm": {"npm", "node", "jest", "mocha", "vitest", "tsc"}, "pytest": {"pytest", "python3"}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
