package python

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"time"

	"autonom/evidence/report"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// An interpreter is one of the host's Pythons, as the sandbox sees it.
type interpreter struct {
	Executable, Prefix, Version string
	Pytest                      bool
	Pip                         string // the directory that holds pip, which may be another Python's
	Changed                     []int64
}

// probe describes each Python that could be the one with pytest. -I keeps the repository's files out of it.
const probe = `cd /
pytest=$(readlink -f "$(command -v pytest)")
for python in python3 "$(sed -n '1s|^#! *\(/[^ ]*/python[0-9.]*\).*|\1|p' "$pytest")" "${pytest%/*}/python3" python /usr/bin/python3; do
	python=$(command -v "$python") || continue
	case $python in /autonom/tools/*) python=$(readlink "$python") ;; esac
	"$python" -I -c '
import importlib.util, json, os, sys
assert sys.version_info >= (3, 8)
pip = importlib.util.find_spec("pip")
print(json.dumps({
	"Executable": sys.executable, "Prefix": sys.prefix, "Version": sys.version,
	"Pytest": all(map(importlib.util.find_spec, ["pytest", "_pytest", "pluggy"])),
	"Pip": os.path.dirname(os.path.dirname(pip.origin)) if pip and pip.origin else "",
	"Changed": [os.stat(p).st_mtime_ns for p in sys.path if os.path.isdir(p)],
}))'
done`

// findPython picks the first Python that has pytest, or else the first. It leaves nil if there is none.
func (p *Python) findPython(ctx context.Context) error {
	if p.probed {
		return nil
	}
	p.ws.Use(ctx, "python3", "pytest", "ruff", "mypy")
	var out bytes.Buffer
	if _, err := p.ws.Exec(ctx, workspace.Command{Shell: probe, Stdout: &out, Stderr: &report.Log{}, Timeout: time.Minute}); err != nil {
		return err
	}
	p.probed = true
	p.ws.DependOn(out.String()) // which changes when a package is installed on the host
	var all []interpreter
	for line := range bytes.Lines(out.Bytes()) {
		var found interpreter
		if json.Unmarshal(line, &found) == nil {
			all = append(all, found)
		}
	}
	if len(all) == 0 {
		return nil
	}
	p.python = &all[max(0, slices.IndexFunc(all, func(i interpreter) bool { return i.Pytest }))]
	for _, other := range all {
		p.python.Pip = cmp.Or(p.python.Pip, other.Pip)
	}
	// A .pyc is trusted by the second of its source, and the order of a set can be part of a test's name.
	p.ws.Setenv("PYTHONDONTWRITEBYTECODE=1", "PYTHONHASHSEED=0")
	return nil
}

// An index is where the host's pip would download from.
type index struct {
	url   string // through the proxy
	key   string
	fault string // why nothing can be downloaded
}

// askPip prints the indexes that pip's own files, variables and defaults come to.
const askPip = `import json, sys
sys.path.append(sys.argv[1])
from pip._internal.commands import create_command
options = create_command("install").parse_args([])[0]
print(json.dumps([] if options.no_index else [options.index_url, *options.extra_index_urls]))`

func (p *Python) findIndex(ctx context.Context) *index {
	if p.index != nil {
		return p.index
	}
	cmd := exec.CommandContext(ctx, p.python.Executable, "-I", "-c", askPip, p.python.Pip)
	cmd.Dir = "/"
	var urls []string
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &urls) != nil {
		p.index = &index{fault: "the host has no working pip"}
	} else if len(urls) == 0 {
		p.index = &index{fault: "the host's pip is set to use no index"}
	} else {
		registry := proxy.Registry{Name: "python", Wheels: true}
		for _, url := range urls {
			registry.Sources = append(registry.Sources, proxy.Source{URL: url})
		}
		p.index = &index{url: p.ws.Serve(registry) + "/", key: workspace.Key(urls...)}
		p.ws.Setenv("PIP_INDEX_URL="+p.index.url, "PIP_DISABLE_PIP_VERSION_CHECK=1")
	}
	return p.index
}
