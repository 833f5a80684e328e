package sandbox

import (
	"cmp"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"autonom/loop/internal/sandbox/stage"
)

const hostName = "sandbox"

var isolationFlags = []string{
	"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
	"--die-with-parent", "--new-session", "--as-pid-1", "--hostname", hostName,
	"--info-fd", strconv.Itoa(fdInfo), "--proc", "/proc", "--dev", "/dev",
}

// inBubblewrap prepares c to run isolated.
func (s *Sandbox) inBubblewrap(l *launch, c Command) error {
	lay, err := s.layout(c.Mounts, c.Limits, l.scratch)
	if err != nil {
		return err
	}
	plan := stage.Plan{UID: s.uid, GID: s.gid}
	args, readOnly := slices.Clone(isolationFlags), []string{"/dev", "/"}
	for _, e := range lay.sorted() {
		switch {
		case e.Symlink:
			args = append(args, "--symlink", e.Host, e.Path)
		case e.Host == "" && e.Writable:
			args = append(args, "--size", strconv.FormatInt(e.size, 10), "--tmpfs", e.Path)
		case e.Host == "":
			args, readOnly = append(args, "--tmpfs", e.Path), append(readOnly, e.Path)
		default:
			source, err := s.source(l, &plan, e.Mount)
			if err != nil {
				return err
			}
			flag := "--ro-bind"
			if e.Writable {
				flag = "--bind"
			}
			args = append(args, flag, source, e.Path)
		}
	}
	for _, path := range readOnly {
		args = append(args, "--remount-ro", path)
	}
	args = append(args, "--chdir", "/", "--", supervisorPath)
	l.spec.set(c.Argv, environment(c.Env, homePath, "/tmp"), cmp.Or(c.Dir, homePath))
	if !s.method.staged {
		l.cmd = exec.Command(s.bwrap, args...)
		return nil
	}
	encoded, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	l.cmd = &exec.Cmd{Path: s.ownBinary(), Args: append([]string{stage.Name, string(encoded), s.bwrap}, args...)}
	l.cmd.SysProcAttr, err = s.stageNamespaces()
	return err
}

// source returns where bwrap will find m's content, and adds to plan what the stage must do for that.
func (s *Sandbox) source(l *launch, plan *stage.Plan, m Mount) (path string, err error) {
	if !s.method.staged {
		return m.Host, nil
	}
	src := stage.Source{Host: m.Host, Layers: m.Layers}
	if len(m.Layers) > 0 {
		// An overlay's work directory must be on the same mount as its upper directory.
		if src.Work, err = l.tempDir(filepath.Dir(m.Host), ".overlay-"); err != nil {
			return "", err
		}
	}
	plan.Sources = append(plan.Sources, src)
	return stage.Path(len(plan.Sources) - 1), nil
}
