package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"autonom/evidence/lazy"
)

const (
	askTime    = 20 * time.Second // for a version manager to answer
	answerLife = 5 * time.Minute  // after which a server notices a newly selected version
)

// shimScript matches how the shims of pyenv, rbenv, nodenv, goenv and asdf call their manager.
var shimScript = lazy.Compile(`(?m)^exec +(?:"([^"$]+)"|([^\s"$]+)) +exec `)

// answers holds an answer for each shim that was asked about.
var answers sync.Map

type answer struct {
	file string
	at   time.Time
}

// askManagers gets the answers for several programs at once, since a version manager is slow to start.
func (f *finder) askManagers(ctx context.Context, programs []string) {
	var asking sync.WaitGroup
	for _, name := range programs {
		if dir := lookUp(f.search, name); dir != "" && !strings.Contains(name, "/") {
			asking.Go(func() { unshim(ctx, filepath.Join(dir, name), f.search) })
		}
	}
	asking.Wait()
}

// unshim returns the program that file stands for: itself if it is no shim, and "" if its manager knows none.
func unshim(ctx context.Context, file string, search []string) string {
	manager := managerOf(file, search)
	if manager == "" {
		return file
	}
	if cached, ok := answers.Load(file); ok {
		if a, _ := cached.(answer); time.Since(a.at) < answerLife && (a.file == "" || isFile(a.file)) {
			return a.file
		}
	}
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, manager, "which", filepath.Base(file))
	// Managers obey files in the working directory, and those of a repository must not choose what is mounted.
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	cmd.Env = append(cmd.Environ(), "RUSTUP_AUTO_INSTALL=0")
	out, err := cmd.Output()
	a := answer{at: time.Now()}
	if path := strings.TrimSpace(string(out)); err == nil && filepath.IsAbs(path) && isFile(path) {
		a.file = filepath.Clean(path)
	}
	if ctx.Err() == nil {
		answers.Store(file, a)
	}
	return a.file
}

// managerOf returns the version manager whose shim file is, or "".
func managerOf(file string, search []string) string {
	dir, name := filepath.Split(file)
	target, _ := filepath.EvalSymlinks(file)
	switch base := filepath.Base(target); {
	case name == "rustup" || name == "mise":
		return ""
	case base == "rustup" || base == "mise":
		return target
	case base == "volta-shim":
		return filepath.Join(filepath.Dir(target), "volta")
	case sameFile(file, dir+"rustup"): // older versions make hard links
		return dir + "rustup"
	case filepath.Base(dir) != "shims":
		return ""
	}
	match := shimScript.FindStringSubmatch(head(file))
	if match == nil {
		return ""
	}
	manager := match[1] + match[2]
	if filepath.IsAbs(manager) {
		return manager
	}
	if dir := lookUp(search, manager); dir != "" {
		return filepath.Join(dir, manager)
	}
	return ""
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
