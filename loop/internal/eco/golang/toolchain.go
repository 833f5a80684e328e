package golang

import (
	"go/version"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/workspace"
)

// toolchainFor names the release that builds a tree's first module: the one in .tool-versions,
// or else the host's, unless the module asks for a later one. The go command downloads it if need be.
func toolchainFor(tree fs.FS, m module, host string) string {
	pinned := "go" + pin.Read(tree, m.dir, []string{".go-version"}, "golang", "go").Numbered().Versions
	chosen, _, _ := strings.Cut(host, " ")
	if version.IsValid(pinned) && version.Compare(pinned, "go1.21") >= 0 && !strings.HasPrefix(chosen+".", pinned+".") {
		chosen = firstRelease(pinned)
	}
	for _, file := range []string{"go.work", path.Join(m.dir, "go.mod")} {
		text, _ := fs.ReadFile(tree, file) // there may be none
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(line)
			if len(words) < 2 || words[0] != "go" && words[0] != "toolchain" {
				continue
			}
			if wanted := "go" + strings.TrimPrefix(words[1], "go"); version.Compare(wanted, chosen) > 0 {
				chosen = firstRelease(wanted)
			}
		}
	}
	return chosen
}

// firstRelease gives the first release of a language version such as go1.22.
func firstRelease(name string) string {
	if version.Lang(name) == name {
		return name + ".0"
	}
	return name
}

// outsideWorkspace lists the modules that the go.work above them does not use. The go command refuses to build these with it.
func outsideWorkspace(tree fs.FS, mods []module) (dirs []string) {
	for _, m := range mods {
		for dir := m.dir; ; dir = path.Dir(dir) {
			text, err := fs.ReadFile(tree, path.Join(dir, "go.work"))
			if err != nil && dir != "." {
				continue
			}
			work, _ := modfile.ParseWork("go.work", text, nil) // the go command says what is wrong with it
			if err == nil && work != nil && !slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(dir, use.Path) == m.dir }) {
				dirs = append(dirs, m.dir)
			}
			break
		}
	}
	return dirs
}

// enter gives a command the toolchain and, in a module outside the workspace, no go.work.
func enter(toolchain string, mods []module, outside []string) func(*workspace.Command) {
	return func(c *workspace.Command) {
		c.Default("GOTOOLCHAIN=" + toolchain)
		for _, m := range slices.Backward(mods) {
			if !check.Within(path.Clean(c.Dir), m.dir) {
				continue
			}
			if slices.Contains(outside, m.dir) {
				c.Default("GOWORK=off")
			}
			return
		}
	}
}
