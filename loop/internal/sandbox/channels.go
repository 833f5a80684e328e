package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// The supervisor's descriptors. The command gets fdStdout and fdStderr as 1 and 2, and none of the others.
const (
	fdStatus = 3 + iota
	fdStdout
	fdStderr
	fdProxy
	fdInfo // bwrap writes the supervisor's PID here
)

// A spec is what the supervisor reads on standard input. When that input ends, it kills the command.
type spec struct {
	Argv, Env [][]byte // not strings, since JSON would replace bytes that are not UTF-8
	Dir       string
	Proxy     bool
	Limits    Limits
	Services  []Service
	Request   *Request
}

func (sp *spec) set(argv, env []string, dir string) {
	sp.Argv, sp.Env, sp.Dir = convert[[]byte](argv), convert[[]byte](env), dir
}

func convert[To, From string | []byte](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}

// A status is what the supervisor writes on fdStatus. Exit is set only if the command ended by itself.
type status struct {
	Started bool
	Running bool // the services are ready, and the command starts now
	Exit    *int
	Outage  *Outage
	Answer  *Answer
	Excess  Excess
	Unseen  int64 // see usage
}

// readStatus returns the last status in r, and calls seen with each.
func readStatus(r io.Reader, seen func(status)) status {
	var last status
	for decoder := json.NewDecoder(r); ; {
		var next status
		if decoder.Decode(&next) != nil {
			return last
		}
		last = next
		seen(last)
	}
}

type channel struct{ ours, theirs *os.File }

// channels connect autonom to one supervisor.
type channels struct {
	lifeline, status, stdout, stderr, proxy channel
	// info is a file and no pipe. If autonom died first, a broken pipe would end bwrap while its child still waits for it, for ever.
	info *os.File
}

func (ch *channels) incoming() []*channel { return []*channel{&ch.status, &ch.stdout, &ch.stderr} }

func (ch *channels) all() []*channel { return append(ch.incoming(), &ch.lifeline, &ch.proxy) }

func (s *Sandbox) openChannels(scratch string) (_ *channels, err error) {
	ch := &channels{}
	defer func() {
		if err != nil {
			ch.close()
			err = fmt.Errorf("opening pipes: %w", err)
		}
	}()
	if ch.info, err = os.CreateTemp(scratch, "info-"); err != nil {
		return nil, err
	}
	if ch.lifeline.theirs, ch.lifeline.ours, err = os.Pipe(); err != nil {
		return nil, err
	}
	for _, c := range ch.incoming() {
		if c.ours, c.theirs, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	if s.uid != os.Geteuid() {
		// Only a pipe's owner can reopen it as /dev/stdout. If this is refused, the probe's error says more.
		_ = ch.stdout.theirs.Chown(s.uid, s.gid)
		_ = ch.stderr.theirs.Chown(s.uid, s.gid)
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	ch.proxy = channel{os.NewFile(uintptr(pair[0]), "proxy"), os.NewFile(uintptr(pair[1]), "proxy")}
	return ch, nil
}

// attach gives cmd its ends. Merged output shares one pipe, which keeps its order.
func (ch *channels) attach(cmd *exec.Cmd, merged bool) {
	stderr := ch.stderr.theirs
	if merged {
		stderr = ch.stdout.theirs
	}
	cmd.Stdin = ch.lifeline.theirs
	cmd.ExtraFiles = []*os.File{ch.status.theirs, ch.stdout.theirs, stderr, ch.proxy.theirs, ch.info}
}

// drain bounds the wait for pipes that a process holds after escaping, which it can only do with the sandbox off.
func (ch *channels) drain() {
	ch.lifeline.ours.Close()
	for _, c := range []channel{ch.stdout, ch.stderr} {
		_ = c.ours.SetReadDeadline(time.Now().Add(grace))
	}
}

func (ch *channels) closeTheirs() {
	for _, c := range ch.all() {
		c.theirs.Close()
	}
}

func (ch *channels) close() {
	ch.info.Close()
	ch.closeTheirs()
	for _, c := range ch.all() {
		c.ours.Close()
	}
}
