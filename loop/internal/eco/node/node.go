package node

import (
	"embed"
	"os/exec"

	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

//go:embed js
var scripts embed.FS

// Node is the JavaScript ecosystem of one run.
type Node struct {
	ws    *workspace.Workspace
	pins  *pin.Chooser
	ready bool // the host's npm is usable
	// registry has no name until something may be downloaded.
	registry proxy.Registry
	// linters holds what Detect took out of each test check, by its directory and command.
	linters map[[2]string][]linter
	// first holds each directory's first installation, which is the base's.
	first  map[string]firstInstall
	failed map[string]error // installations, by key
}

type firstInstall struct{ key, lock string }

// New returns the ecosystem. It uses the host's npm settings, but never its cache.
func New(ws *workspace.Workspace, pins *pin.Chooser) *Node {
	return &Node{ws: ws, pins: pins, linters: map[[2]string][]linter{}, first: map[string]firstInstall{}, failed: map[string]error{}}
}

func onHost(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
