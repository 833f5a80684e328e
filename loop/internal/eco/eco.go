// Package eco lists the ecosystems. A new language is one package below it, and one entry here.
package eco

import (
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/actions"
	"autonom/loop/internal/eco/docker"
	"autonom/loop/internal/eco/generic"
	"autonom/loop/internal/eco/golang"
	"autonom/loop/internal/eco/jvm"
	"autonom/loop/internal/eco/node"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/python"
	"autonom/loop/internal/eco/rust"
	"autonom/loop/internal/workspace"
)

// All gives the ecosystems of one run. With local set, downloads may come from the user's own caches.
func All(ws *workspace.Workspace, local bool) check.Ecosystems {
	pins := pin.New(ws)
	return check.Ecosystems{
		golang.New(ws, local), rust.New(ws, pins), jvm.New(ws, pins), node.New(ws, pins), python.New(ws, pins),
		actions.Actions{}, docker.Docker{}, generic.Generic{Pins: pins},
	}
}

// OfWorkflows gives the ecosystems of a run that has no check, because it only moves what CI tests.
func OfWorkflows() check.Ecosystems { return check.Ecosystems{actions.Actions{}, docker.Docker{}} }

// Detect lists the checks that tree has by convention, and sentences on what was left out. It runs nothing.
func Detect(tree *git.Tree) ([]config.Check, []string) { return All(nil, false).Detect(tree) }
