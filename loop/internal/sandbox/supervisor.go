package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// spareThreads keeps the supervisor able to start threads while the command sits at its process limit.
const spareThreads = 32

// supervise runs one command and reports on it. It is PID 1 in the sandbox, so the command cannot kill it.
func supervise() error {
	if err := guardSupervisor(); err != nil {
		return fmt.Errorf("protecting the supervisor: %w", err)
	}
	if err := closeAllOnExec(); err != nil {
		return err
	}
	// Caught rather than ignored, because a child inherits an ignored signal.
	signal.Notify(make(chan os.Signal, 1))
	var sp spec
	if err := json.NewDecoder(os.Stdin).Decode(&sp); err != nil {
		return nil //nolint:nilerr // autonom gave up before the start, and knows why
	}
	env, err := sp.enter()
	if err != nil {
		return err
	}
	report := json.NewEncoder(os.NewFile(fdStatus, "status"))
	if err := report.Encode(status{Started: true}); err != nil {
		return err
	}
	exit, err := sp.run(env)
	if err != nil {
		return err
	}
	return report.Encode(status{Started: true, Exit: exit})
}

// closeAllOnExec keeps every descriptor from the command, also those that autonom itself inherited.
func closeAllOnExec() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, fd := range numbers(names) {
		syscall.CloseOnExec(fd)
	}
	return err
}

// enter moves to the command's directory, opens the proxy and returns the command's environment.
func (sp *spec) enter() (env []string, err error) {
	if err := os.Chdir(sp.Dir); err != nil {
		return nil, err
	}
	url := ProxyURL
	if sp.Proxy {
		if url, err = offerProxy(); err != nil {
			return nil, fmt.Errorf("opening the proxy's port: %w", err)
		}
	}
	for _, entry := range convert[string](sp.Env) {
		env = append(env, strings.ReplaceAll(entry, ProxyURL, url))
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			err = os.Setenv("PATH", path) // for LookPath
		}
	}
	return env, err
}

// run returns the command's exit code, or nil if autonom hung up first.
func (sp *spec) run(env []string) (*int, error) {
	processes := uint64(sp.Processes + userTasks())
	if err := errors.Join(
		limit(unix.RLIMIT_CORE, 0, 0),
		limit(unix.RLIMIT_FSIZE, uint64(sp.FileSize), uint64(sp.FileSize)),
		limit(unix.RLIMIT_NPROC, processes+spareThreads/4, processes+spareThreads),
	); err != nil {
		return nil, fmt.Errorf("setting limits: %w", err)
	}
	argv := convert[string](sp.Argv)
	pid, err := spawn(argv, env)
	if err != nil {
		_, _ = syscall.Write(fdStderr, fmt.Appendf(nil, "autonom: cannot run %s: %v\n", argv[0], err))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return new(exitNotFound), nil
		}
		return new(exitCannotRun), nil
	}
	_ = limit(unix.RLIMIT_NPROC, processes+spareThreads, processes+spareThreads)

	ended, childless := make(chan *int, 2), make(chan struct{})
	go func() {
		reap(pid, ended)
		close(childless)
	}()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		ended <- nil
	}()
	exit := <-ended
	for {
		killCommand(pid)
		select {
		case <-childless:
			return exit, nil
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// limit sets a resource limit, but never above the one that autonom was given.
func limit(resource int, soft, hard uint64) error {
	var now unix.Rlimit
	if err := unix.Getrlimit(resource, &now); err != nil {
		return err
	}
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: min(soft, now.Max), Max: min(hard, now.Max)})
}

// spawn starts a program in its own process group.
func spawn(argv, env []string) (pid int, err error) {
	program, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, errors.Unwrap(err)
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	return syscall.ForkExec(program, argv, &syscall.ProcAttr{
		Env:   env,
		Files: []uintptr{null.Fd(), fdStdout, fdStderr},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
}

// reap collects children, adopted ones too, until none is left. It sends the exit code of command on ended.
func reap(command int, ended chan<- *int) {
	for {
		var ws syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &ws, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid != command:
		case ws.Signaled():
			command = 0
			ended <- new(exitSignal + int(ws.Signal()))
		default:
			command = 0
			ended <- new(ws.ExitStatus())
		}
	}
}

// numbers returns those of words that are decimal numbers.
func numbers(words []string) []int {
	var all []int
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			all = append(all, n)
		}
	}
	return all
}
