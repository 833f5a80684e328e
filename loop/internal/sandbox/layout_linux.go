package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	homePath       = "/autonom/home"
	supervisorPath = "/autonom/" + supervisorName
)

// An entry is one thing in the sandbox's file system: a Mount or, with no Host, an empty directory in memory.
type entry struct {
	Mount
	size int64
}

// A layout is the sandbox's file system, by path.
type layout map[string]entry

// memoryDirs are the writable directories that live in memory.
var memoryDirs = []string{"/tmp", "/var/tmp", homePath, "/dev/shm"}

func (s *Sandbox) layout(mounts []Mount, limits Limits, scratch string) (layout, error) {
	all, err := s.identityFiles(scratch)
	if err != nil {
		return nil, err
	}
	all = slices.Concat(all, systemMounts(), mounts, []Mount{{Host: s.self, Path: supervisorPath}})
	lay := layout{}
	for _, path := range memoryDirs {
		lay[path] = entry{Mount{Path: path, Writable: true}, min(limits.Memory, limits.Disk) + slack}
	}
	for _, m := range all {
		m.Path = filepath.Clean(m.Path)
		if !m.Symlink {
			if m.Host, err = filepath.EvalSymlinks(m.Host); err != nil {
				return nil, fmt.Errorf("mounting %s: %w", m.Path, err)
			}
		}
		m.Layers = slices.Clone(m.Layers)
		for i, layer := range m.Layers {
			if m.Layers[i], err = filepath.EvalSymlinks(layer); err != nil {
				return nil, fmt.Errorf("mounting %s: %w", m.Path, err)
			}
		}
		lay[m.Path] = entry{Mount: m}
	}
	s.mask(lay)
	for _, e := range lay.sorted() {
		if outer, _ := lay.holder(filepath.Dir(e.Path)); e.Symlink && outer.Host != "" && outer.Host == outer.Path {
			delete(lay, e.Path) // the host's own link is already there
		} else if err := lay.checkMountPoint(e.Path); err != nil {
			return nil, err
		}
	}
	return lay, nil
}

func systemMounts() []Mount {
	var mounts []Mount
	for _, pattern := range systemPaths {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if target, err := filepath.EvalSymlinks(path); err == nil {
				mounts = append(mounts, Mount{Host: target, Path: path, Symlink: target != path && strings.HasPrefix(target, "/usr/")})
			}
		}
	}
	return mounts
}

// identityFiles writes the files of /etc that would otherwise describe the host.
func (s *Sandbox) identityFiles(scratch string) ([]Mount, error) {
	var mounts []Mount
	for name, text := range map[string]string{
		"passwd":        fmt.Sprintf("root:x:0:0::/root:/bin/sh\n%s:x:%d:%d::%s:/bin/sh\n", userName, s.uid, s.gid, homePath),
		"group":         fmt.Sprintf("root:x:0:\n%s:x:%d:\n", userName, s.gid),
		"hosts":         "127.0.0.1 localhost " + hostName + "\n::1 localhost\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
	} {
		path := filepath.Join(scratch, name)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return nil, err
		}
		if err := s.own(path); err != nil {
			return nil, err
		}
		mounts = append(mounts, Mount{Host: path, Path: "/etc/" + name})
	}
	return mounts, nil
}

// sorted puts each directory before what is mounted in it.
func (lay layout) sorted() []entry {
	return slices.SortedFunc(maps.Values(lay), func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
}

// holder returns the innermost entry that holds path, and the rest of path.
func (lay layout) holder(path string) (e entry, rest string) {
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if e, ok := lay[dir]; ok {
			rest, _ = within(path, dir)
			return e, rest
		}
	}
	return entry{}, ""
}

// sources returns the host paths whose content shows through e.
func (e entry) sources() []string {
	if e.Host == "" || e.Symlink {
		return nil
	}
	return append([]string{e.Host}, e.Layers...)
}

// checkMountPoint refuses a mount point behind a link that an earlier command could have planted,
// since bwrap would follow the link when it creates the mount point.
func (lay layout) checkMountPoint(path string) error {
	outer, rest := lay.holder(filepath.Dir(path))
	if !outer.Writable {
		return nil
	}
	for _, at := range outer.sources() {
		for name := range strings.SplitSeq(filepath.Join(rest, filepath.Base(path)), "/") {
			at = filepath.Join(at, name)
			if info, err := os.Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return fmt.Errorf("cannot mount %s: %s is a symbolic link; remove it", path, at)
			}
		}
	}
	return nil
}

// within reports whether the clean path is dir or lies under it, and gives the rest of it.
func within(path, dir string) (rest string, ok bool) {
	if path == dir {
		return "", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
