package sandbox

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A user namespace knows only the sandbox's own user and group. The kernel calls any other ID invalid, where an
// ordinary user is told that the operation is not permitted. A seccomp filter gives that answer instead.

// An idCall is a system call, with the places of its arguments that name users and groups.
type idCall struct {
	number        uint32
	users, groups []uint32
}

func idCalls() (arch uint32, calls []idCall) {
	calls = []idCall{
		{unix.SYS_FCHOWN, []uint32{1}, []uint32{2}}, {unix.SYS_FCHOWNAT, []uint32{2}, []uint32{3}},
		{unix.SYS_SETUID, []uint32{0}, nil}, {unix.SYS_SETREUID, []uint32{0, 1}, nil}, {unix.SYS_SETRESUID, []uint32{0, 1, 2}, nil},
		{unix.SYS_SETGID, nil, []uint32{0}}, {unix.SYS_SETREGID, nil, []uint32{0, 1}}, {unix.SYS_SETRESGID, nil, []uint32{0, 1, 2}},
	}
	const chown, lchown = 92, 94 // later architectures have only fchownat
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64, append(calls, idCall{chown, []uint32{1}, []uint32{2}}, idCall{lchown, []uint32{1}, []uint32{2}})
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64, calls
	}
	return 0, nil
}

// refuseOtherOwners installs the filter on this thread, from which commands are started.
// Where that is not possible, the error of such a call is merely an unusual one.
func refuseOtherOwners() {
	const (
		numberAt, archAt, argumentsAt = 0, 4, 16 // in struct seccomp_data
		unchanged                     = ^uint32(0)
	)
	load := func(at uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}
	}
	skip := func(value uint32, ifEqual, otherwise int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(ifEqual), Jf: uint8(otherwise)}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	refuse := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	demand := func(places []uint32, own int) (code []unix.SockFilter) {
		for _, place := range places {
			code = append(code, load(argumentsAt+8*place), skip(unchanged, 2, 0), skip(uint32(own), 1, 0), refuse)
		}
		return code
	}

	arch, calls := idCalls()
	code := []unix.SockFilter{load(archAt), skip(arch, 1, 0), allow, load(numberAt)}
	for _, call := range calls {
		body := append(demand(call.users, os.Getuid()), demand(call.groups, os.Getgid())...)
		code = append(append(append(code, skip(call.number, 0, len(body)+1)), body...), allow)
	}
	code = append(code, allow)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Without this flag, some kernels slow a filtered process down against speculation.
	_, _, _ = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program)))
}
