// Package workspace is where one run's commands execute: a worktree, the
// toolchains and the caches, mounted at fixed paths in the sandbox.
//
// It decides what each stage may write and reach. A Workspace runs one command at a time, and its
// forks run theirs beside it. What they share may be changed only while none of them runs one.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autonom/loop/git"
	"autonom/loop/internal/flock"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
)

// The paths that commands see. They are the same in every run, so that build caches hit.
const (
	Root      = "/autonom/work"      // the worktree
	Downloads = "/autonom/downloads" // dependencies; only the fetch stage writes here
	Cache     = "/autonom/cache"     // build caches; writes are thrown away
	In        = "/autonom/in"        // files from the host for one command, read-only
	Out       = "/autonom/out"       // files for the host from one command
	Data      = "/autonom/data"      // the services' data; only what setup writes is kept
	Envs      = "/autonom/env"       // installations that have no place in the worktree
	objects   = "/autonom/objects"
)

// Options say where a Workspace keeps things.
type Options struct {
	Sandbox *sandbox.Sandbox
	Proxy   *proxy.Proxy
	Repo    *git.Mirror
	Dir     string   // this run's own, removed by Close
	RepoDir string   // caches that one repository's runs share
	Shared  string   // caches of standard libraries, which all repositories share
	Paths   []string // host paths that the operator wants in every sandbox
	// Day, if set, is the end of the day on which an old change was made. Its CI saw no later package.
	Day time.Time
}

// DriftAge is how old a commit has to be for its packages to have moved on. The CI of a younger one has just seen today's.
const DriftAge = 30 * 24 * time.Hour

// A Workspace is one worktree of a run.
type Workspace struct {
	Options
	*common
	Worktree *git.Worktree

	// These last until the next Checkout.
	commit   string
	enter    []func(*Command)
	attached []sandbox.Mount
	marked   git.Extras
	added    bool
}

// common is what a Workspace shares with its forks.
type common struct {
	held       map[string]*flock.Lock // by directory
	tools      tools
	env        []string
	facts      []string // for Fingerprint
	registries []proxy.Registry
	serveLate  []func(context.Context) error
	shown      []sandbox.Mount
	layers     []string // of the build cache, lowest first
}

// New makes an empty Workspace, whatever a killed process left in o.Dir. It waits while a live one has that directory.
func New(ctx context.Context, o Options) (_ *Workspace, err error) {
	w := &Workspace{Options: o, common: &common{env: []string{"CI=true", "TERM=xterm"}, held: map[string]*flock.Lock{}}}
	if w.held[o.Dir], err = flock.Own(ctx, o.Dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.Close())
		}
	}()
	if err := empty(o.Dir); err != nil {
		return nil, fmt.Errorf("clearing what an earlier attempt left: %w", err)
	}
	for _, dir := range []string{o.RepoDir, w.downloads()} {
		if w.held[dir], err = flock.Share(ctx, dir); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(w.mkdir(w.downloads()), w.hold(ctx, w.downloads())); err != nil {
		return nil, err
	}
	w.Use(ctx, "sh", "git")
	return w, w.makeWorktree(ctx)
}

// Fork makes another worktree with the same tools and caches. It ends when w is closed.
func (w *Workspace) Fork(ctx context.Context, name string) (*Workspace, error) {
	fork := &Workspace{Options: w.Options, common: w.common}
	fork.Dir = filepath.Join(w.Dir, name)
	return fork, fork.makeWorktree(ctx)
}

func (w *Workspace) makeWorktree(ctx context.Context) (err error) {
	uid, gid := w.Sandbox.Owner()
	if w.Worktree, err = w.Repo.NewWorktree(ctx, filepath.Join(w.Dir, "tree"), uid, gid); err != nil {
		return err
	}
	w.Worktree.ObjectsPath = w.Sandbox.Path([]sandbox.Mount{w.objects()}, objects)
	return nil
}

// Close removes everything that only this run used.
func (w *Workspace) Close() error {
	err := sandbox.Remove(w.Dir)
	_ = os.WriteFile(filepath.Join(w.RepoDir, UsedMark), []byte("\n"), 0o600) // the caller still has to hand the work over
	for _, lock := range w.held {
		lock.Release()
	}
	return err
}

// Setenv adds NAME=value settings to every later command.
func (w *Workspace) Setenv(env ...string) { w.env = append(w.env, env...) }

// Serve makes a registry reachable, at the URL returned, for commands that may download.
func (w *Workspace) Serve(r proxy.Registry) string {
	if r.Protocol != proxy.Files {
		r.Keep = filepath.Join(w.downloads(), keptName(r))
		_ = w.mkdir(r.Keep) // the proxy says so if it is missing
	}
	w.registries = append(w.registries, r)
	return RegistryURL(r.Name)
}

// Kept is where commands find the packages that the proxy has downloaded from a registry.
func Kept(r proxy.Registry) string { return path.Join(Downloads, keptName(r)) }

// keptName keeps the packages of different sources apart.
func keptName(r proxy.Registry) string {
	var sources []string
	for _, source := range slices.AppendSeq(slices.Concat(r.Sources, r.Links), maps.Values(r.Scopes)) {
		sources = append(sources, source.URL)
	}
	slices.Sort(sources)
	return "registry-" + Key(sources...)
}

// RegistryURL is where commands find the registry that is served under name.
func RegistryURL(name string) string { return sandbox.ProxyURL + proxy.RegistryPath + name }

// BeforeBuilderDownloads has serve called before each command with Registries.
func (w *Workspace) BeforeBuilderDownloads(serve func(context.Context) error) {
	w.serveLate = append(w.serveLate, serve)
}

// Seen gives one of the fixed paths as commands see it, which differs only without a sandbox.
func (w *Workspace) Seen(fixed string) string {
	return w.Sandbox.Path(w.mounts(Command{}), fixed)
}

// A Stage is a level of trust.
type Stage int

// The stages.
const (
	Check   Stage = iota // the repository's code: no way out
	Fetch                // a package manager that runs no code of others: the registries, and it alone writes Downloads
	Install              // a package manager with its plugins and build scripts: the registries
	Build                // the agent: the model service
)

// A Command is a shell command in the worktree.
type Command struct {
	Stage Stage
	Shell string
	Dir   string   // from the repository's root
	Env   []string // wins over the workspace's own
	// Files are put under In. Those under "bin/" come first on PATH.
	Files map[string]string
	// Path lists the directories that come next.
	Path []string
	// Programs are host programs that this command alone may use.
	Programs []string
	// Registries lets a builder download. What it downloads is thrown away.
	Registries     bool
	Timeout        time.Duration
	Stdout, Stderr io.Writer
	// Services find Data as the commands with Seed have left it since the last Checkout.
	Services []sandbox.Service
	Seed     bool
	Request  *sandbox.Request

	cache *sandbox.Mount // in place of the usual build cache
}

// Default adds NAME=value settings, which lose against those that the command has.
func (c *Command) Default(env ...string) { c.Env = slices.Concat(env, c.Env) }

// Prepend puts a value before the one that a variable has in the command, if it has one.
func (c *Command) Prepend(name, value, separator string) {
	for _, entry := range slices.Backward(c.Env) {
		if old, ok := strings.CutPrefix(entry, name+"="); ok {
			value += separator + old
			break
		}
	}
	c.Env = append(c.Env, name+"="+value)
}

// Offer adds a file under In, unless the command has one by that name.
func (c *Command) Offer(name, content string) {
	files := map[string]string{name: content}
	maps.Copy(files, c.Files)
	c.Files = files
}

// Exec runs c to its end. What it left under Out can be read until the next Exec.
func (w *Workspace) Exec(ctx context.Context, c Command) (sandbox.Result, error) {
	if c.Registries {
		for _, serve := range w.serveLate {
			if err := serve(ctx); err != nil {
				return sandbox.Result{}, err
			}
		}
	}
	for _, adapt := range w.enter {
		adapt(&c)
	}
	mounts := w.mounts(c)
	if err := w.stage(c.Files, mounts); err != nil {
		return sandbox.Result{}, fmt.Errorf("preparing the sandbox: %w", err)
	}
	tools := w.tools.with(ctx, w.Paths, c.Programs)
	env := slices.Concat(w.env, []string{"PATH=" + strings.Join(slices.Concat([]string{In + "/bin"}, c.Path, tools.Path), ":")})
	var way http.Handler
	if c.Stage != Check {
		env = append(env, "NO_COLOR=1") // in a check, it would fail the tests of colours
		access := proxy.Access{Model: c.Stage == Build}
		if c.Stage != Build || c.Registries {
			access.Registries = w.registries
		}
		way = w.Proxy.Handler(access)
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
			env = append(env, name+"="+sandbox.ProxyURL) // it refuses them, and notes the host
		}
		env = append(env, "NO_PROXY=127.0.0.1,localhost,::1", "no_proxy=127.0.0.1,localhost,::1")
	}
	res, err := w.Sandbox.Run(ctx, sandbox.Command{
		Argv: []string{"sh", "-c", c.Shell}, Dir: path.Join(Root, c.Dir), Env: append(env, c.Env...),
		Mounts: slices.Concat(tools.Mounts, w.shown, mounts), Proxy: way,
		Stdout: c.Stdout, Stderr: c.Stderr, Limits: sandbox.Limits{Time: c.Timeout}, Services: c.Services, Request: c.Request,
	})
	if res.Excess != "" { // what an offender wrote must not pile up
		err = errors.Join(sandbox.Remove(w.upper(c.Stage)), sandbox.Remove(filepath.Join(w.Dir, "downloads")))
	}
	return res, err
}

func (w *Workspace) mounts(c Command) []sandbox.Mount {
	downloads := sandbox.Mount{Host: w.downloads(), Path: Downloads, Writable: c.Stage == Fetch}
	if c.Registries {
		downloads = sandbox.Mount{Host: filepath.Join(w.Dir, "downloads"), Path: Downloads, Writable: true, Layers: []string{w.downloads()}}
	}
	cache := sandbox.Mount{Host: w.upper(c.Stage), Path: Cache, Writable: true, Layers: w.layers}
	if c.cache != nil {
		cache = *c.cache
	}
	return slices.Concat([]sandbox.Mount{
		{Host: w.Worktree.Dir, Path: Root, Writable: true},
		{Host: filepath.Join(w.Dir, "in"), Path: In},
		{Host: filepath.Join(w.Dir, "out"), Path: Out, Writable: true},
		w.objects(), downloads, cache,
	}, w.data(c), w.attached)
}

func (w *Workspace) data(c Command) []sandbox.Mount {
	if len(c.Services) == 0 {
		return nil
	}
	m := sandbox.Mount{Host: filepath.Join(w.Dir, "data"), Path: Data, Writable: true}
	if c.Seed {
		m.Host = w.dataSeed()
	} else if _, err := os.Stat(w.dataSeed()); err == nil {
		m.Layers = []string{w.dataSeed()}
	}
	return []sandbox.Mount{m}
}

func (w *Workspace) attachedDir() string { return filepath.Join(w.Dir, "attached") }

func (w *Workspace) dataSeed() string { return filepath.Join(w.Dir, "data-seed") }

func (w *Workspace) objects() sandbox.Mount {
	return sandbox.Mount{Host: w.Repo.ObjectsDir(), Path: objects}
}

func (w *Workspace) downloads() string { return filepath.Join(w.RepoDir, "downloads") }

// mkdir makes a directory that commands own.
func (w *Workspace) mkdir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	uid, gid := w.Sandbox.Owner()
	return os.Lchown(dir, uid, gid)
}
