package sandbox

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// strangerListens reports whether a process that the supervisor did not start could answer at an address.
func strangerListens(at netip.AddrPort) bool {
	if os.Getpid() == 1 {
		return false // the network is the sandbox's own
	}
	sockets := listeners(at)
	for family := adopted(); len(family) > 0; family = childrenOf(family...) {
		for _, pid := range family {
			descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
			for _, fd := range descriptors {
				target, _ := os.Readlink(fd)
				delete(sockets, target)
			}
		}
	}
	// A server that has closed its socket meanwhile is no stranger.
	for socket := range listeners(at) {
		if sockets[socket] {
			return true
		}
	}
	return false
}

// listeners names, as /proc does, the sockets that listen at an address.
func listeners(at netip.AddrPort) map[string]bool {
	const local, state, inode, listen = 1, 3, 9, "0A"
	sockets := map[string]bool{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table) // IPv6 may be off
		for line := range strings.Lines(string(data)) {
			fields := strings.Fields(line)
			if len(fields) <= inode || fields[state] != listen {
				continue
			}
			if bound := procAddress(fields[local]); bound == at || bound.Addr().IsUnspecified() && bound.Port() == at.Port() {
				sockets["socket:["+fields[inode]+"]"] = true
			}
		}
	}
	return sockets
}

// procAddress reads an address that is written in words of the machine's own byte order.
func procAddress(text string) netip.AddrPort {
	host, hexPort, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	addr, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(hexPort, 16, 16)
	return netip.AddrPortFrom(addr.Unmap(), uint16(port))
}
