package check

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

const useReleased = "autonom downloads only from the registries in the host's settings, and never from git. " +
	"Depend on a released version, or commit a copy or a submodule and depend on its path."

// address has the scheme and the host of a URL.
var address = lazy.Compile(`\b([a-z+]+)://(?:[^/@\s]*@)?([\w.-]*\w)`)

// outsideHost gives the first host in a failed step's log that could not be reached, or "".
// That is one which the proxy blocked, or one of a protocol that does not go through the proxy.
func outsideHost(log string, blocked []string) string {
	for _, m := range address.FindAllStringSubmatch(log, -1) {
		scheme, host := m[1], strings.ToLower(m[2])
		if slices.Contains(blocked, host) || slices.Contains([]string{"git", "ssh", "git+ssh"}, scheme) {
			return host
		}
	}
	return ""
}
