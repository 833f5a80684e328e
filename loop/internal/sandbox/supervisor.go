package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// spareThreads keeps the supervisor able to start threads while the command sits at its process limit.
const spareThreads = 64

// supervise runs one command and reports on it. It is PID 1 in the sandbox, so the command cannot kill it.
func supervise() error {
	debug.SetGCPercent(100) // see quickStart
	volunteer()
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
	pipe := os.NewFile(fdStatus, "status")
	tell := func(st status) { _ = json.NewEncoder(pipe).Encode(st) } // only a dead autonom does not listen
	tell(status{Started: true})
	processes := uint64(sp.Limits.Processes + userTasks())
	// Neither address space nor a file's length is limited: runtimes reserve far more of both than they use.
	if err := limit(unix.RLIMIT_CORE, 0, 0); err != nil {
		return fmt.Errorf("setting limits: %w", err)
	}
	ctx, hangUp := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		hangUp()
	}()
	cs := newChildren(env, processes)
	w := &watch{limits: sp.Limits, stop: hangUp, tell: tell}
	go w.run(ctx)
	last := w.end(sp.run(ctx, cs, w))
	cs.killAll()
	tell(last)
	return nil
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

// run starts the services and runs the command. ctx ends when autonom hangs up, or a limit is passed.
func (sp *spec) run(ctx context.Context, cs *children, w *watch) status {
	services, outage, ok := cs.startServices(ctx, sp.Services)
	defer services.stop(ctx, cs)
	last := status{Started: true, Outage: outage}
	if ok && ctx.Err() == nil {
		w.tell(status{Started: true, Running: true})
		last.Exit, last.Answer = sp.runCommand(ctx, cs, w)
		last.Outage = cmp.Or(outage, services.outage())
	} else if ctx.Err() == nil {
		last.Exit = new(exitCannotRun)
	}
	return last
}

// runCommand returns the command's exit code, or nil if autonom hung up first. A server that is still up counts as 0.
func (sp *spec) runCommand(ctx context.Context, cs *children, w *watch) (exit *int, answer *Answer) {
	var asker *client
	if sp.Request != nil {
		asker, answer = newClient(ctx, *sp.Request)
		if answer != nil {
			return new(exitCannotRun), answer
		}
	}
	argv := convert[string](sp.Argv)
	command, err := cs.start(argv, "", fdStdout, fdStderr)
	if err != nil {
		_, _ = syscall.Write(fdStderr, fmt.Appendf(nil, "autonom: cannot run %s: %v\n", argv[0], err))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return new(exitNotFound), nil
		}
		return new(exitCannotRun), nil
	}
	defer cs.drop(command)
	defer w.look() // it may have ended because the kernel refused it more
	if asker == nil {
		cs.await(ctx, command)
		return command.exit, nil
	}
	answer = asker.ask(ctx, cs, command)
	if ctx.Err() != nil {
		return nil, nil
	}
	return cmp.Or(command.exit, new(0)), answer
}

// limit sets a resource limit, but never above the one that autonom was given.
func limit(resource int, soft, hard uint64) error {
	var now unix.Rlimit
	if err := unix.Getrlimit(resource, &now); err != nil {
		return err
	}
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: min(soft, now.Max), Max: min(hard, now.Max)})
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
