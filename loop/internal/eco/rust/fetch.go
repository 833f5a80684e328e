package rust

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

const (
	lockfile     = "Cargo.lock"
	stagedHome   = ".cargo-home"
	registryName = "crates"
	// firstSparse is the minor version from which Cargo can read an index over HTTP.
	firstSparse = 68
	// askIndex makes Cargo name its index, in a complaint about a proxy that is none.
	askIndex = `CARGO_HOME=$PWD CARGO_HTTP_PROXY=none://none CARGO_NET_RETRY=0 CARGO_NET_OFFLINE=false CARGO_REGISTRIES_CRATES_IO_PROTOCOL=sparse cargo search a`
	// useProxy makes the proxy stand in for the public registry. The address stays valid as a name when nothing may be downloaded.
	useProxy = `mkdir -p "$CARGO_HOME" && printf '[source.crates-io]\nreplace-with = "autonom"\n[source.autonom]\nregistry = "sparse+%s/"\n' "$AUTONOM_CRATES" >"$CARGO_HOME/config.toml"` + "\n"
)

var indexAddress = lazy.Compile(`(https://\S+/)config\.json`)

var indexSetting = "AUTONOM_CRATES=" + workspace.RegistryURL(registryName)

// fetch gives a CARGO_HOME with a workspace's crates. Cargo sees only the manifests and the lockfile, so no code runs.
func (r *Rust) fetch(ctx context.Context, tree *git.Tree, p project) (workspace.Installation, error) {
	if v := p.rust.Version; v.Major() == 1 && v.Minor() < firstSparse {
		return workspace.Installation{}, &check.Fault{
			What: fmt.Sprintf("This repository pins %s, whose Cargo gets crates only through git, which autonom does not serve.", p.rust),
			Next: fmt.Sprintf("Pin Rust 1.%d or later, or commit the crates with `cargo vendor`.", firstSparse),
		}
	}
	if err := r.serve(ctx, p); err != nil {
		return workspace.Installation{}, err
	}
	files, key, lock := skeleton(tree), p.rust.String()+p.dir, path.Join(p.dir, lockfile)
	for _, file := range tree.Named("Cargo.toml", lockfile) {
		key = workspace.Key(key, file, files[file])
	}
	command, locked := "cargo fetch --locked", files[lock] != ""
	first, begun := r.firstLocks[p.dir]
	if !locked {
		command = "cargo fetch"
	}
	// Without a lockfile, whatever a change leaves alone keeps the version that the base got.
	if !locked && begun && first.key != key {
		files[lock], key = first.text, workspace.Key(key, first.text)
	}
	in, err := r.ws.Install(ctx, workspace.Recipe{Key: "cargo-" + key, Files: files, Fill: func(fs.FS) error {
		return check.Must(ctx, r.ws, p.download(command+` && cp Cargo.lock "$CARGO_HOME"`), check.Fault{
			What: fmt.Sprintf("`%s` failed for `%s`.", command, path.Join(p.dir, "Cargo.toml")),
			Next: "Check that its lockfile agrees with it, and that the registry in the host's Cargo settings serves its crates.",
		})
	}})
	if !begun && err == nil {
		text, _ := fs.ReadFile(in.FS(), lock) // Cargo has just written it
		r.firstLocks[p.dir] = firstLock{key, string(text)}
	}
	return in, err
}

// skeleton gives as much of a tree as Cargo needs to resolve its crates.
func skeleton(tree *git.Tree) map[string]string {
	files := map[string]string{}
	for _, file := range tree.Paths() {
		if name := path.Base(file); name == "Cargo.toml" || name == lockfile {
			text, _ := fs.ReadFile(tree, file) // Cargo reports an empty one
			files[file] = string(text)
		} else if path.Ext(file) == ".rs" {
			files[file] = "" // a manifest is valid only if its targets exist
		}
	}
	return files
}

// download is a command of Cargo's that may reach the registry.
func (p project) download(command string) workspace.Command {
	return workspace.Command{
		Stage: workspace.Install, Shell: useProxy + command, Dir: p.dir, Path: p.rust.Path,
		Env: []string{indexSetting, "CARGO_HOME=" + path.Join(workspace.Root, stagedHome), "CARGO_HTTP_MULTIPLEXING=false"},
	}
}

// serve serves the public registry, or the sparse index that replaces it in the host's settings.
func (r *Rust) serve(ctx context.Context, p project) error {
	if r.served {
		return nil
	}
	home, _ := os.UserHomeDir() // without one there are no settings
	home = cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	var settings struct {
		Source map[string]struct {
			Replacement string `toml:"replace-with"`
			Registry    string
		}
		Registries map[string]struct{ Index, Token string }
	}
	var credentials struct {
		Registries map[string]struct{ Token string }
	}
	_, _ = toml.DecodeFile(filepath.Join(home, "config.toml"), &settings)
	_, _ = toml.DecodeFile(filepath.Join(home, "credentials.toml"), &credentials)

	var source proxy.Source
	name := settings.Source["crates-io"].Replacement
	if index, ok := strings.CutPrefix(cmp.Or(settings.Source[name].Registry, settings.Registries[name].Index), "sparse+"); ok {
		variable := "CARGO_REGISTRIES_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_TOKEN"
		source = proxy.Source{URL: index, Authorization: cmp.Or(os.Getenv(variable), credentials.Registries[name].Token, settings.Registries[name].Token)}
	} else {
		public, err := check.BuiltIn(ctx, r.ws, "cargo", workspace.Command{Shell: askIndex, Path: p.rust.Path}, indexAddress)
		if err != nil {
			return err
		}
		source.URL = public[0]
	}
	r.ws.Serve(proxy.Registry{Name: registryName, Protocol: proxy.Crates, Sources: []proxy.Source{source}})
	r.served = true
	return nil
}
