package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"autonom/loop"
)

func TestMain(m *testing.M) {
	loop.SandboxMain()
	testscript.Main(m, map[string]func(){"autonom": main, "scripted-agent": scriptedAgent})
}

// project is in every story's directory, with repo committed.
const project = `
-- repo/answer --
41
-- repo/.github/autonom.yml --
checks: [{name: present, run: test -s answer}]
-- task.md --
Correct the answer

` + "```autonom\ndone: [{command: grep -qx 42 answer}]\n```\n"

// setUp puts the project in dir, and returns an environment that holds nothing of the host's but PATH.
func setUp(dir string) ([]string, error) {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "AUTONOM_DATA_DIR=" + filepath.Join(dir, "data"), "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=user", "GIT_AUTHOR_EMAIL=user@example.test", "GIT_COMMITTER_NAME=user", "GIT_COMMITTER_EMAIL=user@example.test",
	}
	tree, err := txtar.FS(txtar.Parse([]byte(project)))
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, tree); err != nil {
		return nil, err
	}
	git := exec.Command("sh", "-c", "git init -q -b main && git add -A && git commit -qm Start")
	git.Dir, git.Env = filepath.Join(dir, "repo"), env
	return env, git.Run()
}

func TestStories(t *testing.T) {
	t.Parallel()
	docs, err := filepath.Abs("../../docs")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			env, err := setUp(e.WorkDir)
			e.Vars = append(e.Vars, env...)
			e.Setenv("PIP_NO_INDEX", "1")
			e.Setenv("PIP_FIND_LINKS", os.Getenv("PIP_FIND_LINKS"))
			e.Setenv("DOCS", docs)
			e.Setenv("AUTONOM_TEST_TOOLS", os.Getenv("AUTONOM_TEST_TOOLS"))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "record": record},
	})
}

// exits CODE PROGRAM ARGS... is exec with an exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("got exit code %d, want %s", code, args[0])
	}
}

// record requires that standard output is one JSON object with the contract's
// fields and nothing else, and sets a variable for each of them.
func record(ts *testscript.TestScript, _ bool, _ []string) {
	var fields map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &fields))
	for _, name := range []string{"version", "verdict", "stop_reason", "branch", "commit", "cycles", "findings", "dependencies"} {
		switch value := fields[name].(type) {
		case string:
			ts.Setenv(name, value)
		case nil:
			ts.Fatalf("the record has no %s", name)
		}
	}
}
