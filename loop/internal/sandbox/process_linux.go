package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownBinary still names the running binary after an upgrade has replaced its file.
func (s *Sandbox) ownBinary() string { return "/proc/self/exe" }

// guardSupervisor bars the command from the supervisor's memory, descriptors and keyring, and adopts its orphans.
func guardSupervisor() error {
	// No namespace hides the session keyring, which can hold the operator's tickets. It belongs to a thread,
	// so the command must be started from this one. Where the call is refused, it is refused to the command too.
	runtime.LockOSThread()
	if _, err := unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0); errors.Is(err, unix.EDQUOT) {
		return fmt.Errorf("leaving the session keyring (raise kernel.keys.maxkeys): %w", err)
	}
	if os.Getpid() == 1 {
		refuseOtherOwners()
	}
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func processIDs() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return numbers(names)
}

// userTasks counts the threads that RLIMIT_NPROC already charges to this user: in the sandbox, only the supervisor's.
func userTasks() int {
	total := 0
	for _, pid := range processIDs() {
		var st syscall.Stat_t
		if syscall.Stat(fmt.Sprintf("/proc/%d/task", pid), &st) == nil && int(st.Uid) == os.Getuid() {
			total += int(st.Nlink) - 2
		}
	}
	return total
}

// killAdopted kills the supervisor's children. Their children are adopted in turn, so repeated calls reach every descendant.
func killAdopted() {
	if os.Getpid() == 1 {
		_ = syscall.Kill(-1, syscall.SIGKILL) // everything else in the sandbox's PID namespace
		return
	}
	for _, pid := range adopted() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// adopted lists the supervisor's children: those that it started, and their orphans.
func adopted() []int { return childrenOf(os.Getpid()) }

func childrenOf(parents ...int) []int {
	return slices.DeleteFunc(processIDs(), func(pid int) bool {
		data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		stat := string(data)
		parent := numbers(strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]))
		return len(parent) == 0 || !slices.Contains(parents, parent[0])
	})
}
