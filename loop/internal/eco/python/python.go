package python

import (
	"embed"
	"time"

	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

//go:embed scripts/*.py
var scripts embed.FS

func script(name string) string {
	text, _ := scripts.ReadFile("scripts/" + name) // it is embedded
	return string(text)
}

// Python is the Python ecosystem of one run.
type Python struct {
	ws   *workspace.Workspace
	pins *pin.Chooser
	// ready is set once commands have the settings for Python.
	ready bool
	index proxy.Registry // it has no name until it is served

	baselines map[string]*baseline // by the project's directory
	failed    map[string]error     // resolutions and environments, by key
}

// A baseline is what the base has settled for one project. Later commits are held to it, so that a change cannot break an installation unseen.
type baseline struct {
	// met is set once the base has been tried, and installed once that or a later commit has worked.
	met, installed bool
	staleLock      bool      // see lockIsStale
	olderPytest    bool      // see installStartable
	step           int       // see installMost
	day            time.Time // see installLoadable
	// key and pinned are those of the first resolution.
	key, pinned string
}

// New returns the ecosystem.
func New(ws *workspace.Workspace, pins *pin.Chooser) *Python {
	return &Python{ws: ws, pins: pins, baselines: map[string]*baseline{}, failed: map[string]error{}}
}
