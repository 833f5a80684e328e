package toolchain

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome makes a private home of executables and, for text that starts with "-> ", links. In text, @ is the home.
func newHome(t *testing.T, files map[string]string) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Chmod(home, 0o700))
	for name, text := range files {
		path, text := filepath.Join(home, name), strings.ReplaceAll(text, "@", home)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o755))
		}
	}
	t.Setenv("HOME", home)
	return home
}

func prependPath(t *testing.T, home string, dirs ...string) {
	for _, dir := range slices.Backward(dirs) {
		t.Setenv("PATH", filepath.Join(home, dir)+":"+os.Getenv("PATH"))
	}
}

func expectOutput(t *testing.T, set Set, script, want string) {
	t.Helper()
	s, err := sandbox.New(t.Context(), sandbox.Options{Dir: t.TempDir()})
	must(t, err)
	var out bytes.Buffer
	_, err = s.Run(t.Context(), sandbox.Command{
		Argv: []string{"sh", "-c", script}, Env: []string{"PATH=" + strings.Join(set.Path, ":")},
		Mounts: set.Mounts, Stdout: &out, Stderr: &out,
	})
	must(t, err)
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		t.Errorf("%s\ngave %q, want %q\nwith %+v", script, got, want, set)
	}
}

func expectSame(t *testing.T, got []string, want ...string) {
	t.Helper()
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

const sh = "#!/bin/sh\n"

func TestInstallationsWorkAndTheirNeighboursStayOut(t *testing.T) {
	const secret = "SECRET"
	for name, c := range map[string]struct {
		path  string
		files map[string]string
	}{
		"lone script": {"bin", map[string]string{"bin/tool": sh + "echo ok", "bin/deploy": secret}},
		"chain of links": {".local/bin", map[string]string{
			".local/bin/tool": "-> ../../current/tool", "current": "-> @/v/1", "v/1/tool": "-> tool-1",
			"v/1/tool-1": sh + "echo ok", "v/1/config": secret,
		}},
		"GOROOT": {"bin", map[string]string{
			"bin/tool": "-> @/sdk/go/bin/go", "sdk/go/bin/go": sh + "cat @/sdk/go/src/std", "sdk/go/pkg/tool/vet": "",
			"sdk/go/src/std": "ok", "sdk/notes": secret,
		}},
		"node prefix": {".nvm/v1/bin", map[string]string{
			".nvm/v1/bin/tool": "-> ../lib/node_modules/npm/cli.js", ".nvm/v1/lib/node_modules/npm/cli.js": "#!/usr/bin/env -S node --flag",
			".nvm/v1/bin/node": sh + "cat @/.nvm/v1/lib/node_modules/dep", ".nvm/v1/lib/node_modules/dep": "ok", ".nvm/v1/etc/npmrc": secret,
		}},
		"prefix in .local": {".local/bin", map[string]string{
			".local/bin/tool": sh + "cat @/.local/lib/node_modules/dep", ".local/lib/node_modules/dep": "ok",
			".local/bin/deploy": secret, ".local/share/keyrings/login": secret,
		}},
		"node_modules": {"app/node_modules/.bin", map[string]string{
			"app/node_modules/.bin/tool": "-> ../tool/cli", "app/node_modules/tool/cli": sh + "cat @/app/node_modules/dep/index",
			"app/node_modules/dep/index": "ok", "app/.env": secret,
		}},
		"venv on conda": {"app/bin", map[string]string{
			"app/bin/tool": "#!@/app/bin/python", "app/bin/python": "-> @/conda/bin/python3", "app/pyvenv.cfg": "home = @/conda/bin",
			"conda/bin/python3": sh + "cat @/conda/lib/o @/app/lib64/k", "conda/lib/o": "o", "app/lib/k": "k", "app/lib64": "-> lib",
			"conda/conda-meta/history": secret, "conda/.condarc": secret, "app/pip.conf": secret,
		}},
		"pyenv": {".pyenv/shims", map[string]string{
			".pyenv/shims/tool": sh + `exec "@/.pyenv/libexec/pyenv" exec tool`, ".pyenv/libexec/pyenv": sh + `[ "$PWD" = / ] && echo @/.pyenv/3/bin/$2`,
			".pyenv/3/bin/tool": sh + "cat @/.pyenv/3/lib/python3.9/os.py", ".pyenv/3/lib/python3.9/os.py": "ok", ".pyenv/version": secret,
		}},
		"rustup": {".cargo/bin", map[string]string{
			".cargo/bin/tool": "-> rustup", ".cargo/bin/rustup": sh + "echo @/.rustup/stable/bin/$2", ".cargo/credentials.toml": secret,
			".rustup/stable/bin/tool": sh + "compiler", ".rustup/stable/bin/compiler": sh + "echo ok", ".rustup/stable/lib/rustlib/std": "",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c.files[".netrc"] = secret
			home := newHome(t, c.files)
			prependPath(t, home, c.path)
			set := Find(t.Context(), []string{"tool"}, nil)
			expectSame(t, set.Missing)
			expectOutput(t, set, "tool; grep -rl "+secret+" "+home, "ok")
		})
	}
}

func TestHostsGoWorks(t *testing.T) {
	want, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	expectOutput(t, Find(t.Context(), []string{"go"}, nil), "go list -f '{{.Root}}' fmt", strings.TrimSpace(string(want)))
}

func TestNamesResolveAsOnTheHost(t *testing.T) {
	home := newHome(t, map[string]string{
		"first/a": sh + "echo first", "second/a": sh + "echo second", "second/b": sh + "echo second",
		"shims/c": sh + "exec manager exec c", "first/manager": sh + "echo @/version/bin/$2",
		"version/bin/c": sh + "echo version", "version/bin/b": sh + "echo shadow", "version/lib/rustlib/std": "",
		"last/uname": sh + "echo shadow", "last/d": sh + "echo last",
	})
	prependPath(t, home, "first", "shims", "second")
	t.Setenv("PATH", os.Getenv("PATH")+":"+home+"/last")
	set := Find(t.Context(), []string{"d", "c", "b", "a", "uname"}, []string{home + "/last"})
	expectOutput(t, set, "a; b; c; d; uname", "first second version last Linux")
	if !strings.HasSuffix(strings.Join(set.Path, ":"), sandbox.SystemPath) {
		t.Errorf("PATH is %q", set.Path)
	}
}

func TestOperatorsPathsAreMounted(t *testing.T) {
	home := newHome(t, map[string]string{
		"sdk/bin/a": sh + "cat @/sdk/data", "sdk/data": "a", "flat/b": sh + "echo b", "link": "-> flat",
		"file": "c", "agent/run.sh": "echo d", "agent/key": "",
	})
	set := Find(t.Context(), []string{"a", home + "/agent/run.sh"}, []string{home + "/sdk", home + "/link", home + "/file"})
	expectSame(t, set.Missing)
	expectOutput(t, set, "cd "+home+"; a; b; cat file; sh agent/run.sh; ls agent", "ab cd run.sh")
}

func TestWhatCannotRunIsMissing(t *testing.T) {
	home := newHome(t, map[string]string{
		"bin/orphan": "#!/usr/bin/env no-such-interpreter", "bin/loop": "-> loop", "here/relative": sh,
		"shims/unset": sh + "exec @/manager exec unset", "manager": sh + "echo asked >>@/log; exit 1",
	})
	t.Chdir(home)
	t.Setenv("PATH", "here:"+os.Getenv("PATH"))
	prependPath(t, home, "bin", "shims")
	for range 2 {
		set := Find(t.Context(), []string{"sh", "orphan", "loop", "relative", "unset", "..", "./ignored", home}, []string{"/", "/no/such"})
		expectSame(t, set.Missing, "..", "/", "/no/such", home, "loop", "orphan", "relative", "unset")
	}
	if log := head(home + "/log"); log != "asked\n" {
		t.Errorf("the manager should be asked once, and its log is %q", log)
	}
}
