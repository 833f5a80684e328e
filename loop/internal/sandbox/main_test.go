//go:build linux

package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// hostVariable makes the test binary act as an autonom that runs the variable's script, for a test to kill.
const hostVariable = "SANDBOX_TEST_SCRIPT"

// keyVariable makes the test binary print the key of that name from its session keyring.
const keyVariable = "SANDBOX_TEST_KEY"

func TestMain(m *testing.M) {
	Main()
	if name := os.Getenv(keyVariable); name != "" {
		fmt.Print(sessionKey(name))
		syscall.Exit(0)
	}
	if script := os.Getenv(hostVariable); script != "" {
		s, err := New(context.Background(), Options{Dir: os.Args[1], Off: os.Args[2] == "true"})
		if err == nil {
			_, err = s.Run(context.Background(), Command{Argv: []string{"sh", "-c", script}, Stdout: os.Stdout})
		}
		panic(err)
	}
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { must(t, Remove(dir)) })
	return dir
}

func open(t testing.TB, opts Options) *Sandbox {
	t.Helper()
	opts.Dir = tempDir(t)
	s, err := New(t.Context(), opts)
	must(t, err)
	return s
}

// onAndOff tests a promise that holds with the sandbox off too.
func onAndOff(t *testing.T, test func(*testing.T, *Sandbox)) {
	t.Run("on", func(t *testing.T) { test(t, open(t, Options{})) })
	t.Run("off", func(t *testing.T) { test(t, open(t, Options{Off: true})) })
}

// tree makes a directory of files that the sandbox's user owns.
func tree(t *testing.T, s *Sandbox, files map[string]string) string {
	t.Helper()
	dir := tempDir(t)
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error { return s.own(path) }))
	return dir
}

func shell(t *testing.T, s *Sandbox, c Command, script string) (Result, string) {
	t.Helper()
	var out bytes.Buffer
	c.Argv, c.Stdout, c.Stderr = []string{"bash", "-c", script}, &out, &out
	result, err := s.Run(t.Context(), c)
	must(t, err)
	return result, out.String()
}

func expect(t *testing.T, s *Sandbox, c Command, script, want string) {
	t.Helper()
	if result, got := shell(t, s, c, script); result != (Result{}) || got != want {
		t.Errorf("%s\ngave %+v and %q, want %q", script, result, got, want)
	}
}
