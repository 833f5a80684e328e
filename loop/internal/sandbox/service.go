package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"autonom/evidence/report"
)

const (
	// maxServiceLog is how much of a service's output is kept, from its start and its end.
	maxServiceLog = 8 << 10
	// settleTime is how long a service that cannot tell when it is ready gets to fail.
	settleTime = 250 * time.Millisecond
	// stopTime is how long services get to act on their Stop signals.
	stopTime = 10 * time.Second
	// readyPause is the time between two runs of a Ready command.
	readyPause = 50 * time.Millisecond
)

// A Service is started before a command, with the same environment, and dies with it. It may put itself in the
// background. Its output never reaches the command's writers.
type Service struct {
	Name, Shell, Dir string
	// It is ready once Port, if set, listens on the loopback, and the shell command Ready, if set, exits 0.
	Port  int
	Ready string
	Wait  time.Duration // until then; not a part of Limits.Time
	// Optional lets the command run even if the service does not start, unless another process has its port.
	Optional bool
	// Stop, if set, lets it shut down in good order after the command.
	Stop syscall.Signal
}

// An Outage is a service that did not start, or that failed while the command ran.
type Outage struct {
	Service string
	Why     string // a phrase such as "exited with code 1"
	Log     string
	// Fatal is set if the command was therefore not run, and Late if the service had been seen ready.
	Fatal, Late bool
}

// A service is a Service that the supervisor has started.
type service struct {
	Service
	*child
	output *os.File // the end that it writes
	copied chan struct{}
	mu     sync.Mutex
	log    report.Log
}

type services []*service

// startServices starts each service once the one before it is ready. ok tells whether the command may run.
func (cs *children) startServices(ctx context.Context, wanted []Service) (started services, first *Outage, ok bool) {
	for _, want := range wanted {
		if want.Port != 0 && listening(ctx, want.Port) {
			return started, &Outage{Service: want.Name, Why: portTaken(want.Port), Fatal: true}, false
		}
		s := &service{Service: want, copied: make(chan struct{}), log: report.Log{Limit: maxServiceLog}}
		why := s.start(ctx, cs)
		if why == "" {
			started = append(started, s)
			continue
		}
		if s.child != nil {
			cs.drop(s.child)
		}
		if first == nil || !want.Optional {
			first = s.outage(why)
		}
		if !want.Optional {
			first.Fatal = true
			return started, first, false
		}
	}
	return started, first, true
}

// start returns why the service did not get ready, or "".
func (s *service) start(ctx context.Context, cs *children) (why string) {
	from, to, err := os.Pipe()
	if err == nil {
		s.output = to
		go func() {
			_, _ = io.Copy(s, from)
			close(s.copied)
		}()
		s.child, err = cs.start([]string{"sh", "-c", s.Shell}, s.Dir, to.Fd(), to.Fd())
	}
	if err != nil {
		return "could not be started: " + err.Error()
	}
	wait := s.Wait
	if !s.tellsReady() {
		wait = settleTime
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	ready := cs.poll(ctx, func() bool { return s.failed() || s.tellsReady() && s.ready(ctx, cs, false) })
	switch {
	case s.failed():
		return exited(s.child)
	case ready || !s.tellsReady():
		return ""
	case s.Port != 0 && !listening(context.WithoutCancel(ctx), s.Port):
		return fmt.Sprintf("did not listen on port %d within %s", s.Port, s.Wait)
	}
	// One more try, aloud, tells the reader what the Ready command objects to.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	s.ready(ctx, cs, true)
	return fmt.Sprintf("was not ready within %s", s.Wait)
}

func (s *service) tellsReady() bool { return s.Port != 0 || s.Ready != "" }

func (s *service) ready(ctx context.Context, cs *children, aloud bool) bool {
	if s.Port != 0 && !listening(ctx, s.Port) {
		return false
	}
	if s.Ready == "" {
		return true
	}
	shell := s.Ready
	if !aloud {
		shell = "exec >/dev/null 2>&1\n" + shell
	}
	probe, err := cs.start([]string{"sh", "-c", shell}, s.Dir, s.output.Fd(), s.output.Fd())
	if err != nil {
		return false
	}
	defer cs.drop(probe)
	if cs.await(ctx, probe) && !probe.failed() {
		return true
	}
	time.Sleep(readyPause)
	return false
}

func (s *service) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *service) outage(why string) *Outage {
	s.output.Close()
	select {
	case <-s.copied:
	case <-time.After(settleTime): // a process of it still has the pipe
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Outage{Service: s.Name, Why: why, Log: s.log.String()}
}

// outage tells of the first service that has failed, if one has.
func (all services) outage() *Outage {
	for _, s := range all {
		if s.failed() {
			o := s.outage(exited(s.child))
			o.Late = s.tellsReady()
			return o
		}
	}
	return nil
}

// stop sends the Stop signals, the last service's first, and waits for each one's process group to end.
func (all services) stop(ctx context.Context, cs *children) {
	wait := stopTime
	if ctx.Err() != nil {
		wait = grace / 3 // autonom is waiting
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wait)
	defer cancel()
	for _, s := range slices.Backward(all) {
		if s.Stop != 0 && s.signal(s.Stop) {
			cs.poll(ctx, func() bool { return !s.signal(0) })
		}
	}
}

func exited(c *child) string { return "exited with code " + strconv.Itoa(*c.exit) }

func portTaken(port int) string {
	return fmt.Sprintf("could not have port %d, on which another process listens", port)
}
