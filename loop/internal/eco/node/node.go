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
	// detected holds what Detect found in each test check, by its directory and command.
	detected map[[2]string]testScript
	// first holds each directory's first installation, which is the base's.
	first  map[string]firstInstall
	failed map[string]error // installations, by key
}

type firstInstall struct{ key, lock string }

// New returns the ecosystem. It uses the host's npm settings, but never its cache.
func New(ws *workspace.Workspace, pins *pin.Chooser) *Node {
	return &Node{ws: ws, pins: pins, detected: map[[2]string]testScript{}, first: map[string]firstInstall{}, failed: map[string]error{}}
}

func onHost(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
