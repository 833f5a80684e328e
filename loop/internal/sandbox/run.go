package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"autonom/loop/internal/flock"
)

// grace is how long the supervisor, open pipes and proxy requests each get to finish once a command is over.
const grace = 3 * time.Second

var errTimedOut = errors.New("time limit reached")

// quickStart spares the stage and the supervisor the collections that would take a quarter of their start.
const quickStart = "GOGC=off"

// A launch is a command made ready to start.
type launch struct {
	cmd      *exec.Cmd // becomes, or starts, the supervisor
	spec     spec
	scratch  string
	leftover []string    // directories to remove afterwards
	held     *flock.Lock // on its scratch directory
}

// Run runs c and returns when every process of it is dead. A command that fails is a Result, with exit code 127 if
// its program was not found. An error means that the outcome is unknown: the sandbox failed, or ctx ended.
func (s *Sandbox) Run(ctx context.Context, c Command) (Result, error) {
	if err := cmp.Or(ctx.Err(), c.validate()); err != nil {
		return Result{Exit: -1}, err
	}
	c.Limits = c.Limits.or(s.opts.Limits).or(defaultLimits())
	l := &launch{spec: spec{
		Proxy: c.Proxy != nil, Limits: c.Limits, Services: slices.Clone(c.Services), Request: c.Request,
	}}
	defer func() {
		for _, dir := range l.leftover {
			_ = Remove(dir) // litter does not change the outcome
		}
		l.held.Release()
	}()
	if err := s.prepare(ctx, l, &c); err != nil {
		return Result{Exit: -1}, fmt.Errorf("preparing to run %s: %w", c.Argv[0], err)
	}
	result, err := s.execute(ctx, l, c)
	if err != nil {
		return Result{Exit: -1}, fmt.Errorf("running %s: %w", c.Argv[0], err)
	}
	return result, nil
}

func (s *Sandbox) prepare(ctx context.Context, l *launch, c *Command) (err error) {
	l.scratch, err = l.tempDir(s.opts.Dir, "run-")
	if err == nil {
		l.held, err = flock.Own(ctx, l.scratch)
	}
	if err != nil {
		return err
	}
	if c.Mounts, err = s.prepareLayers(ctx, c.Mounts); err != nil {
		return err
	}
	if s.opts.Off {
		return s.onHost(l, *c)
	}
	return s.inBubblewrap(l, *c)
}

func (l *launch) tempDir(parent, prefix string) (string, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err == nil {
		l.leftover = append(l.leftover, dir)
	}
	return dir, err
}

func (s *Sandbox) execute(ctx context.Context, l *launch, c Command) (Result, error) {
	// The kernel ties --die-with-parent to the thread that forked, so that thread must outlive the command.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	ch, err := s.openChannels(l.scratch)
	if err != nil {
		return Result{}, err
	}
	defer ch.close()
	var diagnostics bytes.Buffer
	ch.attach(l.cmd, sameWriter(c.Stdout, c.Stderr))
	l.cmd.Env, l.cmd.Dir, l.cmd.Stderr, l.cmd.WaitDelay = []string{quickStart}, "/", &diagnostics, grace
	l.cmd.SysProcAttr = cmp.Or(l.cmd.SysProcAttr, &syscall.SysProcAttr{})
	l.cmd.SysProcAttr.Setsid = true // Ctrl-C reaches only autonom
	disk := newDiskWatch(c, s.opts.Dir)
	if err := l.cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("the sandbox did not start: %w", err)
	}
	ch.closeTheirs()

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	allowed := c.Limits.Time
	for _, service := range c.Services {
		allowed += service.Wait + grace
	}
	timer := time.AfterFunc(allowed, func() { stop(errTimedOut) })
	defer timer.Stop()
	out := &output{left: c.Limits.Output, stop: stop, excess: c.Limits.tooMuchOutput()}
	var workers sync.WaitGroup
	var last status
	var started time.Time
	workers.Go(func() {
		last = readStatus(ch.status.ours, func(st status) {
			if st.Running {
				started = time.Now()
				timer.Reset(c.Limits.Time)
			} else {
				disk.unseen.Store(st.Unseen)
			}
		})
	})
	watching, endWatch := context.WithCancel(running)
	workers.Go(func() { disk.run(watching, stop) })
	workers.Go(func() { _ = json.NewEncoder(ch.lifeline.ours).Encode(l.spec) }) // a failure shows as "not started"
	workers.Go(func() { out.copy(c.Stdout, ch.stdout.ours) })
	workers.Go(func() { out.copy(c.Stderr, ch.stderr.ours) })
	if c.Proxy != nil {
		defer serveProxy(ctx, c.Proxy, ch.proxy.ours, stop)()
	}
	waitErr := wait(running, l.cmd, ch)
	endWatch()
	workers.Wait()
	tellTime(ctx, c, started)

	cause := context.Cause(running)
	timedOut := errors.Is(cause, errTimedOut) && last.Exit == nil
	excess, _ := errors.AsType[Excess](cause)
	excess = cmp.Or(excess, last.Excess)
	if out.flooded {
		excess = out.excess
	} else if excess == "" && last.Exit != nil {
		excess = disk.look(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case out.err != nil:
		return Result{}, fmt.Errorf("saving its output: %w", out.err)
	case excess != "":
		return Result{Exit: exitKilled, Excess: excess}, nil // a service that the limit broke is not to blame
	case timedOut && (last.Started || diagnostics.Len() == 0):
		return Result{Exit: exitKilled, TimedOut: true, Outage: last.Outage}, nil
	case last.Exit != nil:
		return Result{Exit: *last.Exit, Outage: last.Outage, Answer: last.Answer}, nil
	}
	why := cmp.Or(strings.TrimSpace(diagnostics.String()), fmt.Sprint(cmp.Or(cause, waitErr, errors.New("it gave no reason"))))
	if last.Started {
		return Result{}, fmt.Errorf("the sandbox died before the command ended: %s", why)
	}
	return Result{}, fmt.Errorf("the sandbox did not start: %s", why)
}

// wait returns when cmd has exited, and makes it exit when running ends. The supervisor outlives the command's
// processes and bwrap outlives the supervisor, so by then all are dead.
func wait(running context.Context, cmd *exec.Cmd, ch *channels) error {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	defer ch.drain()
	select {
	case err := <-exited:
		return err
	case <-running.Done():
	}
	ch.lifeline.ours.Close()
	select {
	case err := <-exited:
		return err
	case <-time.After(grace):
	}
	// Killing PID 1 empties the namespace, and leaves bwrap to wait until that is done.
	var info struct {
		PID int `json:"child-pid"`
	}
	text, _ := os.ReadFile(ch.info.Name()) // without it, bwrap itself is killed
	if json.Unmarshal(text, &info) != nil || info.PID <= 1 || syscall.Kill(info.PID, syscall.SIGKILL) != nil {
		_ = cmd.Process.Kill()
	}
	return <-exited
}
