package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

var errNeedsLinux = errors.New("the sandbox needs Linux: run autonom in a Linux container or virtual machine, " +
	"or pass --sandbox none to `run` or `verify` for code that you trust, which then runs without isolation")

type method struct{ overlays bool }

func (s *Sandbox) isolate(context.Context) error { return errNeedsLinux }

func (s *Sandbox) inBubblewrap(*launch, Command) error { return errNeedsLinux }

func (s *Sandbox) ownBinary() string { return s.self }

func guardSupervisor() error { return nil }

// userTasks counts the processes that RLIMIT_NPROC already charges to this user.
func userTasks() int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.ruid", os.Getuid())
	return len(processes)
}

// killAdopted has nothing to kill, since orphans go to launchd: a process that left its group survives.
func killAdopted() {}

func adopted() []int { return nil }

// strangerListens cannot tell, so only the look at the port before a server starts keeps strangers out.
func strangerListens(netip.AddrPort) bool { return false }

func machineMemory() int64 {
	n, _ := unix.SysctlUint64("hw.memsize")
	return int64(n)
}

func volunteer() {}

// measure sees nothing, so memory is not limited.
func measure(bool) usage { return usage{} }
