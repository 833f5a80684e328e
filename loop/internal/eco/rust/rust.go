// Package rust is the Rust ecosystem: it fetches a workspace's crates with Cargo. Package generic reads "cargo test".
package rust

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/workspace"
)

// Rust is the Rust ecosystem of one run.
type Rust struct {
	ws     *workspace.Workspace
	pins   *pin.Chooser
	served bool
	// firstLocks holds, for each workspace that commits none, the lockfile that the base got.
	firstLocks map[string]firstLock
}

type firstLock struct{ key, text string }

// New returns the ecosystem.
func New(ws *workspace.Workspace, pins *pin.Chooser) *Rust {
	return &Rust{ws: ws, pins: pins, firstLocks: map[string]firstLock{}}
}

type manifest struct {
	dir     string
	Package struct {
		Name     string
		Least    any `toml:"rust-version"`
		Metadata struct {
			Docs struct {
				Rs struct {
					Features []string
					All      bool `toml:"all-features"`
				}
			}
		}
	}
	Features  map[string][]string
	Workspace *struct {
		Package struct {
			Least string `toml:"rust-version"`
		}
	}
}

var asideDir = lazy.Compile(`(^|/)(\.[^/]+|vendor|third[_-]party|node_modules|testdata|tests?|fixtures|examples?|samples?|playgrounds?|fuzz|benche?s?|benchmarks?|docs?)(/|$)`)

// manifests reads every Cargo.toml. roots are those of the product that lie inside no other.
func manifests(tree *git.Tree) (all, roots []manifest) {
	for _, file := range tree.Named("Cargo.toml") {
		m := manifest{dir: path.Dir(file)}
		_, _ = toml.DecodeFS(tree, file, &m) // Cargo says what is wrong with it
		all = append(all, m)
	}
	slices.SortStableFunc(all, func(a, b manifest) int { return cmp.Compare(len(path.Join(a.dir, "x")), len(path.Join(b.dir, "x"))) })
	for _, m := range all {
		isMember := slices.ContainsFunc(roots, func(root manifest) bool { return root.Workspace != nil && check.Within(m.dir, root.dir) })
		if !isMember && !asideDir.MatchString(m.dir) && !check.IsCopied(tree, m.dir) {
			roots = append(roots, m)
		}
	}
	return all, roots
}

// bareProgram matches a program without the standard library, which "cargo test" cannot build.
var bareProgram = lazy.Compile(`(?m)^#\[panic_handler\]`)

var fuzzDir = lazy.Compile(`(^|/)fuzz$`)

// withoutFuzzers gives the options that leave out a workspace's crates for fuzzing, which often need a nightly compiler.
func withoutFuzzers(root manifest, all []manifest) (options string) {
	for _, m := range all {
		isMember := m.Workspace == nil && check.Within(m.dir, root.dir)
		if isMember && fuzzDir.MatchString(m.dir) && crateName.MatchString(m.Package.Name) {
			options += " --exclude " + m.Package.Name
		}
	}
	return options
}

// Detect gives each workspace its tests.
func (*Rust) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	all, roots := manifests(tree)
	for _, root := range roots {
		if program, _ := tree.ReadFile(path.Join(root.dir, "src/main.rs")); root.dir != "." && bareProgram.Match(program) {
			checks = append(checks, check.Guess("build", "cargo check", root.dir))
			continue
		}
		run := "cargo test"
		if root.Workspace != nil {
			run += " --workspace" + withoutFuzzers(root, all)
		}
		run += featureOptions(tree, root)
		checks = append(checks, check.Guess("test", run, root.dir))
	}
	return checks, nil
}

// A project is a workspace that is ready to build.
type project struct {
	dir      string
	rust     pin.Chosen
	home     string // CARGO_HOME
	vendored bool
}

func homePath(dir string) string { return path.Join(workspace.Envs, "cargo-"+workspace.Key(dir)[:8]) }

// Install fetches each workspace's crates, as its lockfile has them.
func (r *Rust) Install(ctx context.Context, want check.Want) (check.Installed, error) {
	all, roots := manifests(want.Tree)
	env := check.Installed{Attach: map[string]workspace.Installation{}, Links: map[string]string{}}
	var projects []project
	for _, root := range roots {
		p, err := r.provide(ctx, want.Tree, root, &env)
		if err == nil {
			projects = append(projects, p)
		} else if err := want.Excuse(err, &env, root.dir, "cargo"); err != nil {
			return env, err
		}
	}
	if len(projects) == 0 {
		return env, nil
	}
	forget := forgetOwnCrates(want.Tree.ID, all)
	env.Enter = func(c *workspace.Command) {
		p := projects[0]
		for _, other := range projects {
			if check.Within(path.Clean(c.Dir), other.dir) {
				p = other
			}
		}
		c.Path, c.Shell = slices.Concat(p.rust.Path, c.Path), forget+c.Shell
		c.Default("CARGO_HOME="+p.home, "CARGO_TARGET_DIR="+targetDir, fmt.Sprint("CARGO_NET_OFFLINE=", !c.Registries))
		if c.Registries && !p.vendored {
			c.Shell = useProxy + c.Shell
			c.Default(indexSetting)
		}
	}
	env.Warm = func(c config.Check) string {
		if strings.HasPrefix(c.Run, "cargo test") && !strings.ContainsAny(c.Run, "&|;\n") && !strings.Contains(c.Run, " -- ") {
			return c.Run + " --no-run"
		}
		return ""
	}
	env.Watch = func(inv *check.Invocation) func(*report.Result) {
		if strings.HasPrefix(inv.Check.JUnit, "target/") { // reports are not looked for behind a link
			inv.Shell = "[ ! -L target ] || rm target\n" + inv.Shell
		}
		return func(*report.Result) {}
	}
	return env, nil
}

// targetDir is in the build cache, so that dependencies are compiled once. Each checkout's "target" is a link to it.
const targetDir = workspace.Cache + "/cargo"

// forgetOwnCrates gives a script after which Cargo builds the repository's crates anew, if the cache has them from
// another tree. Cargo goes by the times of files, and a checkout may be older than what was built from another.
func forgetOwnCrates(tree string, all []manifest) string {
	var names []string
	for _, m := range all {
		names = append(names, m.Package.Name)
	}
	return fmt.Sprintf(`(mkdir -p "$CARGO_TARGET_DIR" && cd "$CARGO_TARGET_DIR" && [ ! -e built-%s ] || exit
set -- */.fingerprint && [ -d "$1" ] || rm -rf ./*
for name in %s; do rm -rf built-* ./*/.fingerprint/"$name"-* ./*/*/.fingerprint/"$name"-*; done
: >built-%[1]s)
`, tree, check.Quote(names...))
}

var channelName = lazy.Compile(`^(nightly|beta)(-\d{4}-\d\d-\d\d)?$`)

func (r *Rust) toolchain(ctx context.Context, tree *git.Tree, root manifest) (pin.Chosen, error) {
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), "~/.rustup") + "/toolchains/"
	tool := pin.Tool{
		Name: "Rust", Program: "rustc", Beside: []string{"cargo", "rustdoc", "cc"}, Fetch: r.pins.Conda("rust"), Bin: "prefix/bin",
		Homes: append(pin.Managed("rust"), rustup+"[0-9]*/bin", rustup+"stable-*/bin"),
	}
	need := pin.Read(tree, root.dir, []string{"rust-toolchain.toml", "rust-toolchain"}, "rust")
	if channelName.MatchString(need.Versions) {
		channel := pin.Tool{Name: "Rust " + need.Versions, Program: "rustc", Homes: []string{rustup + need.Versions + "-[a-z]*/bin"}, OffPath: true}
		return r.pins.Choose(ctx, channel, pin.Need{})
	}
	need = need.Numbered()
	if need.Versions != "" {
		return r.pins.Choose(ctx, tool, need)
	}
	least, _ := root.Package.Least.(string) // or it is the workspace's
	if root.Workspace != nil {
		least = cmp.Or(least, root.Workspace.Package.Least)
	}
	if least != "" {
		need = pin.Need{Versions: ">=" + least, From: path.Join(root.dir, "Cargo.toml")}
	}
	return r.pins.Choose(ctx, tool, need)
}

// provide adds one workspace to env.
func (r *Rust) provide(ctx context.Context, tree *git.Tree, root manifest, env *check.Installed) (p project, err error) {
	p = project{dir: root.dir, home: homePath(root.dir), vendored: isVendored(tree, root.dir)}
	if p.rust, err = r.toolchain(ctx, tree, root); err != nil {
		return p, err
	}
	env.Tools, env.Attach[p.home] = append(env.Tools, p.rust.String()), workspace.Installation{}
	env.Links[path.Join(p.dir, "target")] = targetDir
	if p.vendored {
		return p, nil
	}
	in, err := r.fetch(ctx, tree, p)
	if err != nil {
		return p, err
	}
	lock, _ := fs.ReadFile(in.FS(), path.Join(p.dir, lockfile)) // Cargo has just accepted it
	env.Key, env.Attach[p.home] = workspace.Key(env.Key, string(lock)), in.Sub(stagedHome)
	if _, err := tree.Lstat(path.Join(p.dir, lockfile)); err != nil {
		env.Scripts = append(env.Scripts, check.Script{Command: workspace.Command{Shell: `cp "$CARGO_HOME/Cargo.lock" .`, Dir: p.dir}})
	}
	return p, nil
}

var vendoredSource = lazy.Compile(`(?m)^\s*directory *=`)

func isVendored(tree fs.FS, dir string) bool {
	return slices.ContainsFunc([]string{"config.toml", "config"}, func(name string) bool {
		text, _ := fs.ReadFile(tree, path.Join(dir, ".cargo", name)) // each is optional
		return vendoredSource.Match(text)
	})
}
