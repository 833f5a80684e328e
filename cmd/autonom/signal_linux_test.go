package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A job is autonom as a shell starts it: in a process group of its own.
type job struct {
	*exec.Cmd
	t      *testing.T
	stdout bytes.Buffer
	// nap is how long the builder's children sleep. No other process has this argument.
	nap string
}

func newJob(t *testing.T, prefix []string, args ...string) *job {
	dir := t.TempDir()
	env, err := setUp(dir)
	must(t, err)
	j := &job{t: t, nap: fmt.Sprintf("300.%d", rand.Int64())}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	argv := append(append(prefix, "autonom", "run", "--repo", "repo"), args...)
	j.Cmd = exec.CommandContext(ctx, argv[0], argv[1:]...)
	j.Dir, j.Stdout, j.SysProcAttr = dir, &j.stdout, &syscall.SysProcAttr{Setpgid: true}
	j.Env = append(env, "AUTONOM_BUILDER_CMD=echo 42 >answer; trap '' INT TERM; setsid sleep "+j.nap+" & sleep "+j.nap)
	return j
}

// sleepers counts the builder's children.
func (j *job) sleepers() (n int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if text, _ := os.ReadFile(file); string(text) == "sleep\x00"+j.nap+"\x00" {
			n++
		}
	}
	return n
}

func (j *job) startAndAwaitBuilder() {
	must(j.t, j.Start())
	for deadline := time.Now().Add(time.Minute); j.sleepers() < 2; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			j.t.Fatal("the builder never started")
		}
	}
}

// interrupt does what Ctrl-C does, and requires the exit code.
func (j *job) interrupt(want int) {
	j.t.Helper()
	must(j.t, syscall.Kill(-j.Process.Pid, syscall.SIGINT))
	if err := j.Wait(); j.ProcessState.ExitCode() != want {
		j.t.Errorf("got %v, want exit code %d\n%s", err, want, &j.stdout)
	}
}

func (j *job) requireWorkOnBranch() {
	j.t.Helper()
	git := exec.Command("git", "-C", "repo", "show", "autonom/correct-the-answer:answer")
	git.Dir, git.Env = j.Dir, j.Env
	if out, _ := git.CombinedOutput(); string(out) != "42\n" {
		j.t.Errorf("the work so far is not on its branch: %s", out)
	}
}

func TestCtrlCLeavesACardAndNoProcess(t *testing.T) {
	t.Parallel()
	for _, sandbox := range []string{"bwrap", "none"} {
		t.Run(sandbox, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, nil, "--sandbox", sandbox, "task.md")
			j.startAndAwaitBuilder()
			j.interrupt(5)
			if card := j.stdout.String(); !strings.Contains(card, "**Stopped.** Not done: the run was cancelled") {
				t.Errorf("the card is:\n%s", card)
			}
			if n := j.sleepers(); n > 0 {
				t.Errorf("%d processes are left", n)
			}
			if left, _ := filepath.Glob(filepath.Join(j.Dir, "data", "work", "*")); len(left) > 0 {
				t.Errorf("worktrees are left: %v", left)
			}
			j.requireWorkOnBranch()
		})
	}
}

// As in "autonom run task.md 2>&1 | head -1".
func TestClosedPipeLosesNoWork(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil, "--builder-cmd", "echo 42 >answer", "task.md")
	r, w, err := os.Pipe()
	must(t, err)
	defer w.Close()
	must(t, r.Close())
	j.Stderr = w
	if err := j.Run(); err != nil {
		t.Error(err)
	}
	j.requireWorkOnBranch()
}

func TestNohupIsRespected(t *testing.T) {
	t.Parallel()
	j := newJob(t, []string{"nohup"}, "task.md")
	j.startAndAwaitBuilder()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", j.Process.Pid))
	must(t, err)
	_, mask, _ := strings.Cut(string(status), "SigIgn:")
	var ignored uint64
	if _, err := fmt.Sscanf(mask, "%x", &ignored); err != nil || ignored&(1<<(syscall.SIGHUP-1)) == 0 {
		t.Errorf("a hang-up would end the run: the ignored signals are %x (%v)", ignored, err)
	}
	j.interrupt(5)
}

func TestCtrlCEndsTheWaitForATask(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil, "-")
	j.Stderr = &j.stdout
	stdin, err := j.StdinPipe()
	must(t, err)
	must(t, j.Start())
	// This is more than a pipe holds, so autonom is reading by the time it is written.
	_, err = io.WriteString(stdin, strings.Repeat("word ", 20_000))
	must(t, err)
	j.interrupt(1)
	if got := j.stdout.String(); got != "autonom: interrupted\n" {
		t.Errorf("got %q", got)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
