package rust_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco/generic"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/rust"
	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

// serveCrate makes the host's Cargo use a private index that has one crate, "step".
func serveCrate(t *testing.T) {
	var crate bytes.Buffer
	zip := gzip.NewWriter(&crate)
	archive := tar.NewWriter(zip)
	for name, text := range map[string]string{"Cargo.toml": "[package]\nname = 'step'\nversion = '1.0.0'", "src/lib.rs": "pub const SIZE: u32 = 1;"} {
		_ = archive.WriteHeader(&tar.Header{Name: "step-1.0.0/" + name, Mode: 0o644, Size: int64(len(text))})
		fmt.Fprint(archive, text)
	}
	_ = errors.Join(archive.Close(), zip.Close())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/config.json":
			fmt.Fprintf(w, `{"dl": "http://%s/files"}`, r.Host)
		case r.URL.Path == "/st/ep/step":
			fmt.Fprintf(w, `{"name": "step", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256(crate.Bytes()))
		case r.URL.Path == "/files/step/1.0.0/download":
			_, _ = w.Write(crate.Bytes())
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	home := t.TempDir()
	checktest.Files{"config.toml": fmt.Sprintf("[source.crates-io]\nreplace-with = 'ours'\n[registries.ours]\nindex = 'sparse+%s/'\ntoken = 'secret'", server.URL)}.Write(t, home)
	t.Setenv("CARGO_HOME", home)
}

func TestEachTreeIsBuiltFromItsOwnSource(t *testing.T) {
	serveCrate(t)
	repo := checktest.NewRepo(t, checktest.Files{
		"Cargo.toml": "[package]\nname = 'count'\nversion = '1.0.0'\nedition = '2021'\n[lib]\ndoctest = false\n[dependencies]\nstep = '1'",
		"src/lib.rs": "#[test] fn steps() { assert_eq!(step::SIZE, 1) }\n#[test] fn other() {}",
	})
	ws := repo.Workspace(sandbox.Options{})
	r := checktest.NewRunner(ws, rust.New(ws, pin.New(ws)), generic.Generic{})
	steps := report.ID{Suite: "src/lib.rs", Name: "steps"}
	run := func(edit string, sel check.Selection) (report.Result, error) {
		commit := repo.Commit(edit)
		if _, err := r.Load(t.Context(), commit, repo.Tree(commit)); err != nil {
			return report.Result{}, err
		}
		checks, _ := r.Detect(repo.Tree(commit))
		checks[0].Run = "touch -d 2001-01-01 src/lib.rs && " + checks[0].Run // as if it had been checked out first
		return r.Run(t.Context(), checks[0], sel)
	}

	if res, err := run("true", check.Selection{}); err != nil || !res.Green() || len(res.Report.IDs()) != 2 {
		t.Fatalf("got %#v and\n%s", err, res.Log)
	}
	ws.Keep("base")
	res, err := run("sed -i s/1/2/ src/lib.rs", check.Selection{Only: []report.ID{steps}})
	if err != nil || res.Report.Get(steps).Status != evidence.Failed || len(res.Report.IDs()) != 1 || strings.Contains(res.Log, "Compiling step") {
		t.Errorf("got %#v and\n%s", err, res.Log)
	}
	res, err = run("sed -i 's/assert_eq/std::process::abort(); assert_eq/' src/lib.rs", check.Selection{Only: []report.ID{steps, {Suite: steps.Suite, Name: "other"}}})
	if err != nil || res.Report.Get(steps).Status != evidence.Failed {
		t.Errorf("with a test that crashes, got %#v and\n%s", err, res.Log)
	}
	_, err = run(`printf "\nfork = {git = 'https://git.invalid/fork'}" >>Cargo.toml`, check.Selection{})
	if err == nil || !strings.Contains(err.Error(), "It asked for `git.invalid`, which is outside the registries.") {
		t.Errorf("with a crate from git, got %v", err)
	}
	for edit, want := range map[string]string{
		"rm -f rust-toolchain; sed -i /fork/d Cargo.toml; echo 'version = 3' >Cargo.lock": "`cargo fetch --locked` failed",
		"echo nightly-2015-01-01 >rust-toolchain":                                         "Rust nightly-2015-01-01",
	} {
		if _, err := run(edit, check.Selection{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", edit, err)
		}
	}
}

func TestACrateThatStandsAsideBlocksNothing(t *testing.T) {
	serveCrate(t)
	repo := checktest.NewRepo(t, checktest.Files{
		"Cargo.toml": "[package]\nname = 'count'\nversion = '1.0.0'", "src/lib.rs": "", "tool/src/lib.rs": "",
		"tool/Cargo.toml": "[package]\nname = 'tool'\nversion = '1.0.0'\n[dependencies]\nfork = {git = 'https://git.invalid/fork'}\ncount = {path = '..'}\n",
	})
	ws := repo.Workspace(sandbox.Options{})
	r := checktest.NewRunner(ws, rust.New(ws, pin.New(ws)))
	commit := repo.Commit("true")
	loaded, err := r.Load(t.Context(), commit, repo.Tree(commit))
	if err != nil || !strings.Contains(strings.Join(loaded.Gaps, ""), "`git.invalid`") {
		t.Fatalf("got %v and the gaps %q", err, loaded.Gaps)
	}
	res, err := r.Run(t.Context(), check.Guess("test", "cargo test", "tool"), check.Selection{})
	if err != nil || !res.CouldNotStart() {
		t.Errorf("its check gave %v and\n%s", err, res.Log)
	}
}

func TestACargoThatNeedsGitIsNamed(t *testing.T) {
	home := t.TempDir()
	t.Setenv("RUSTUP_HOME", home)
	bin := filepath.Join(home, "toolchains/1.60.0-host/bin")
	if err := errors.Join(os.MkdirAll(bin, 0o755), os.WriteFile(bin+"/rustc", []byte("#!/bin/sh\necho rustc 1.60.0\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
	repo := checktest.NewRepo(t, checktest.Files{"Cargo.toml": "[package]", "rust-toolchain": "1.60.0"})
	ws, commit := repo.Workspace(sandbox.Options{}), repo.Commit("true")
	eco, want := rust.New(ws, pin.New(ws)), check.Want{Commit: commit, Tree: repo.Tree(commit)}
	want.Checks, _ = eco.Detect(want.Tree)
	_, err := eco.Install(t.Context(), want)
	if fault, ok := errors.AsType[*check.Fault](err); !ok || !strings.Contains(fault.What, "Rust 1.60.0") || !strings.Contains(fault.Next, "1.68") {
		t.Errorf("got %v", err)
	}
}
