package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// systemSecrets are always hidden: a global npmrc there can hold a registry token.
var systemSecrets = []string{"/usr/etc", "/usr/local/etc"}

// mask covers each hidden path wherever a mount would show it. A mount from inside a hidden directory stays.
func (s *Sandbox) mask(lay layout) {
	for _, hidden := range slices.Concat(systemSecrets, s.opts.Hide) {
		if hidden == "" {
			continue
		}
		hidden, _ = filepath.Abs(hidden)
		hidden, err := filepath.EvalSymlinks(hidden)
		if err != nil {
			continue
		}
		for _, e := range lay.sorted() {
			for _, source := range e.sources() {
				if _, ok := within(hidden, source); !ok {
					continue
				}
				cover, isDir := s.coverFor(hidden, source)
				rest, _ := within(cover, source)
				m := Mount{Path: filepath.Join(e.Path, rest)}
				if !isDir {
					m.Host = os.DevNull
				}
				if holder, _ := lay.holder(m.Path); holder.Path == e.Path {
					lay[m.Path] = entry{Mount: m}
				}
			}
		}
	}
}

// coverFor returns hidden or, since bwrap could not mount there, its outermost parent under source that is closed
// to the sandbox's user.
func (s *Sandbox) coverFor(hidden, source string) (cover string, isDir bool) {
	info, err := os.Stat(hidden)
	cover, isDir = hidden, err == nil && info.IsDir()
	for dir := filepath.Dir(hidden); len(dir) > len(source); dir = filepath.Dir(dir) {
		var st syscall.Stat_t
		if s.uid != os.Geteuid() && syscall.Stat(dir, &st) == nil && int(st.Uid) != s.uid && st.Mode&0o001 == 0 {
			cover, isDir = dir, true
		}
	}
	return cover, isDir
}
