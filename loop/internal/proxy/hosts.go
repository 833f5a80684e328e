package proxy

import (
	"slices"
	"strings"
	"sync"

	"autonom/evidence/lazy"
)

// maxBlockedHosts bounds the list on the card. Later hosts are refused but not listed.
const maxBlockedHosts = 20

// invalidHost stands for any name that is no host name or address.
const invalidHost = "invalid-host"

var hostName = lazy.Compile(`^[a-z0-9:][a-z0-9.:_-]{0,252}$`)

// A hostSet is a bounded set of host names.
type hostSet struct {
	mu    sync.Mutex
	hosts []string
}

// add notes a host and returns the name under which it is shown.
func (s *hostSet) add(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if !hostName.MatchString(host) {
		host = invalidHost
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i, found := slices.BinarySearch(s.hosts, host); !found && len(s.hosts) < maxBlockedHosts {
		s.hosts = slices.Insert(s.hosts, i, host)
	}
	return host
}

func (s *hostSet) list() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.hosts)
}
