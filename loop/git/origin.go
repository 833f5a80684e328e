package git

import (
	"os"
	"strings"

	"autonom/evidence/lazy"
)

// originFile holds, in a mirror, the address that its worktrees give as that of their origin.
const originFile = "autonom-origin"

// These match the addresses of a server, and have the parts that can hold no credential.
var (
	webAddress = lazy.Compile(`^((?:https?|git)://)(?:[^/]*@)?([\w.-]+(?::\d+)?/[\w./~-]+)$`)
	sshAddress = lazy.Compile(`^(ssh://)(?:[^/]*@)?([\w.-]+(?::\d+)?/[\w./~-]+)$|^[^/]*@([\w.-]+:[\w./~-]+)$`)
)

// publicAddress gives a remote's address without its user and password. It is empty for a path, and for any unusual form.
func publicAddress(address string) string {
	if m := webAddress.FindStringSubmatch(address); m != nil {
		return m[1] + m[2]
	}
	if m := sshAddress.FindStringSubmatch(address); m != nil {
		return m[1] + "git@" + m[2] + m[3]
	}
	return ""
}

func (m *Mirror) origin() string {
	address, _ := os.ReadFile(m.path(originFile)) // there may be none
	return string(address)
}

// setOrigin notes where the repository comes from. The caller holds the mirror's lock.
func (m *Mirror) setOrigin(address string) error {
	address = publicAddress(strings.TrimSpace(address))
	if address == m.origin() {
		return nil
	}
	return replaceFile(m.path(originFile), address)
}

// originConfig is the part of a worktree's config that names its origin.
func (m *Mirror) originConfig() string {
	address := m.origin()
	if address == "" {
		return ""
	}
	return "[remote \"origin\"]\n\turl = " + address + "\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n"
}
