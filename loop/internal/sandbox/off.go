package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Path returns what a command with these mounts sees as path: path itself, or the host's path when the sandbox is off.
func (s *Sandbox) Path(mounts []Mount, path string) string {
	if !s.opts.Off {
		return path
	}
	return toHost(mounts, path)
}

// onHost prepares c to run with no isolation. Nothing is mounted, so a nested mount is only reached by its full path.
func (s *Sandbox) onHost(l *launch, c Command) error {
	home := filepath.Join(l.scratch, "home")
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	// Not under scratch, whose path may be too long to hold a unix socket.
	tmp, err := l.tempDir("", "autonom-")
	if err != nil {
		return err
	}
	rewrite := func(texts []string) (all []string) {
		for _, text := range texts {
			all = append(all, toHost(c.Mounts, text))
		}
		return all
	}
	l.spec.set(rewrite(c.Argv), environment(rewrite(c.Env), home, tmp), cmp.Or(toHost(c.Mounts, c.Dir), home))
	for i, service := range c.Services {
		l.spec.Services[i].Dir = toHost(c.Mounts, service.Dir)
	}
	l.cmd = &exec.Cmd{Path: s.ownBinary(), Args: []string{supervisorName}}
	return nil
}

// toHost replaces each mount's path in text, where it starts a path and ends at a whole component.
func toHost(mounts []Mount, text string) string {
	inName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("._-", c) >= 0
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		from, to := "", ""
		for _, m := range mounts {
			path := filepath.Clean(m.Path)
			if !m.Symlink && len(path) >= len(from) && strings.HasPrefix(text[i:], path) && !inName(i-1) && !inName(i+len(path)) {
				from, to = path, m.Host
			}
		}
		if from == "" {
			from, to = text[i:i+1], text[i:i+1]
		}
		out.WriteString(to)
		i += len(from)
	}
	return out.String()
}
