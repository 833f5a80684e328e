package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"autonom/loop/internal/flock"
)

// nobody is the user and group that commands run as when autonom is root.
const nobody = 65534

const advice = `To get a working sandbox:
  - Install bubblewrap 0.8 or later: apt install bubblewrap, or dnf install bubblewrap.
  - On Ubuntu 24.04 and later, give bwrap an AppArmor profile that grants userns, or run
    sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
  - In Docker, run with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
For a local command on code that you trust, --sandbox none runs without one`

// A method is one way to start bwrap.
type method struct {
	staged   bool // through the stage, in a new mount namespace
	userns   bool // with a user namespace around the stage
	overlays bool // the stage mounts overlays
}

var (
	rootMethods = []method{
		{staged: true, overlays: true}, {staged: true, userns: true, overlays: true},
		{staged: true}, {staged: true, userns: true},
	}
	// The last is for hosts that grant user namespaces to bwrap alone.
	userMethods = []method{{staged: true, userns: true, overlays: true}, {}}
)

// isolate settles on the first method that works on this host.
func (s *Sandbox) isolate(ctx context.Context) error {
	var err error
	if s.bwrap, err = exec.LookPath("bwrap"); err != nil {
		return fmt.Errorf("bubblewrap (bwrap) is not on PATH\n%s", advice)
	}
	methods := userMethods
	if s.uid == 0 {
		s.uid, s.gid, methods = nobody, nobody, rootMethods
		if err := s.shareBinary(ctx); err != nil {
			return fmt.Errorf("copying autonom's binary for the sandbox: %w", err)
		}
	}
	for _, s.method = range methods {
		if err = s.probe(ctx); err == nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	return fmt.Errorf("%w\n%s", err, advice)
}

// shareBinary switches to a copy of this binary if only root may execute it.
func (s *Sandbox) shareBinary(ctx context.Context) error {
	info, err := os.Stat(s.ownBinary())
	if err != nil || info.Mode()&0o005 == 0o005 {
		return err
	}
	home := filepath.Join(s.opts.Dir, fmt.Sprintf("binary-%d-%d", info.Size(), info.ModTime().UnixNano()))
	if s.held, err = flock.Share(ctx, home); err != nil {
		return err
	}
	s.self = filepath.Join(home, "supervisor")
	if _, err := os.Stat(s.self); err == nil {
		return nil
	}
	dir, err := os.MkdirTemp(home, "copy-")
	if err != nil {
		return err
	}
	// A child forked meanwhile would hold the copy open for writing, and so make it unfit to execute.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	partial := filepath.Join(dir, "supervisor")
	if err = copyFile(s.ownBinary(), partial, 0o555); err == nil {
		err = os.Rename(partial, s.self)
	}
	return errors.Join(err, Remove(dir))
}
