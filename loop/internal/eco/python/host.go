package python

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

const indexName = "python"

var pythonHomes = append(pin.Managed("python"), "~/.pyenv/versions/*/bin", "~/.local/share/uv/python/cpython-*/bin", "/opt/hostedtoolcache/Python/*/*/bin",
	"/usr/bin/python3.[0-9]", "/usr/bin/python3.[0-9][0-9]", "/usr/local/bin/python3.[0-9][0-9]")

func (p *Python) interpreter(ctx context.Context, need pin.Need) (pin.Chosen, error) {
	return p.pins.Choose(ctx, pin.Tool{Name: "Python", Program: "python3", Homes: pythonHomes, Fetch: p.pins.Conda("python"), Bin: "prefix/bin"}, need)
}

// pythonNeed reads which Python a project asks for.
func pythonNeed(tree *git.Tree, pr project, ci workflow.Hints) pin.Need {
	if need := pin.Read(tree, pr.dir, []string{".python-version"}, "python").Numbered(); need.Versions != "" {
		return need
	}
	versions, file := pr.manifest.requiresPython()
	need := pin.Need{Versions: npmRange(versions), From: path.Join(pr.dir, file), Hints: ci.Versions["python"]}
	if len(need.Hints) == 0 && pr.manifest != nil {
		need.Hints = supportedPythons(pr.manifest)
	}
	return need
}

// oldestMinor is that of the oldest Python 3 for which uv makes environments.
const oldestMinor = 8

var pythonClassifier = lazy.Compile(`Programming Language :: Python :: 3\.(\d+)`)

// supportedPythons lists the versions that a package says it supports. The nearest that can be used stands for an older one.
func supportedPythons(m *manifest) (versions []string) {
	for _, found := range pythonClassifier.FindAllStringSubmatch(m.files["pyproject.toml"]+m.files["setup.cfg"]+m.files["setup.py"], -1) {
		minor, _ := strconv.Atoi(found[1]) // One that is too large is no release.
		versions = append(versions, "3."+strconv.Itoa(max(minor, oldestMinor)))
	}
	return slices.Compact(versions)
}

var (
	compatibleMinor = lazy.Compile(`~= *(\d+\.\d+)( *,|$)`)
	withoutPatch    = lazy.Compile(`(>|!=) *(\d+\.\d+)( *,|$)`)
	preRelease      = lazy.Compile(`(\d)\.?(a|b|rc|dev)\d*`)
)

// npmRange writes Python's or Poetry's notation for versions as npm's.
func npmRange(versions string) string {
	versions = preRelease.ReplaceAllString(strings.TrimSpace(versions), "$1")
	versions = withoutPatch.ReplaceAllString(compatibleMinor.ReplaceAllString(versions, "^$1$2"), "$1$2.0$3")
	return strings.NewReplacer("~=", "~", "==", "=").Replace(versions)
}

// installer gives uv: the host's, or else its makers' wheel from the index.
func (p *Python) installer(ctx context.Context, python pin.Chosen) (pin.Chosen, error) {
	fetch := func(ctx context.Context, _ string) (workspace.Command, error) {
		c := p.download(ctx, check.Quote(python.File, "-I", workspace.In+"/get_uv.py"))
		c.Offer("get_uv.py", script("get_uv.py"))
		return c, nil
	}
	// An older one cannot read dependency groups.
	uv, err := p.pins.Choose(ctx, pin.Tool{Name: "uv", Program: "uv", Fetch: fetch, Bin: "bin"}, pin.Need{Versions: ">=0.8"})
	if fault, ok := errors.AsType[*check.Fault](err); ok {
		fault.What = "Python's packages are installed with uv, which is not on the host and could not be fetched."
		fault.Next = "Check that the index in the host's pip settings answers and has `uv`, or install uv 0.8 or later where autonom runs."
	}
	return uv, err
}

// tool installs a program from the index for all repositories, and gives its directory.
func (p *Python) tool(ctx context.Context, requirements ...string) (bin string, err error) {
	python, err := p.interpreter(ctx, pin.Need{Hints: []string{"3.11", "3.12", "3.13", "3.14"}})
	if err != nil {
		return "", err
	}
	in, err := p.makeEnv(ctx, python, contents{tools: requirements})
	if err != nil {
		return "", err
	}
	return p.ws.Show(in.Sub("bin")), nil
}

// download is a command that may install packages.
func (p *Python) download(ctx context.Context, shell string) workspace.Command {
	p.serveIndex(ctx)
	return workspace.Command{Stage: workspace.Install, Shell: "set -e\n" + shell, Programs: []string{"cc", "make"}}
}

// setUp gives every command the settings for Python, once. The index is only for those that may download.
func (p *Python) setUp() {
	if p.ready {
		return
	}
	p.ready = true
	index := workspace.RegistryURL(indexName)
	p.ws.Setenv("PIP_INDEX_URL="+index, "PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_DEFAULT_INDEX="+index,
		"UV_CACHE_DIR="+workspace.Cache+"/uv", "UV_LINK_MODE=copy", "UV_PYTHON_DOWNLOADS=never", "UV_NO_PROGRESS=1", "UV_HTTP_TIMEOUT=600",
		// A .pyc is trusted by the second of its source, and the order of a set can be part of a test's name.
		"PYTHONDONTWRITEBYTECODE=1", "PYTHONHASHSEED=0")
	p.ws.BeforeBuilderDownloads(func(ctx context.Context) error {
		p.serveIndex(ctx)
		return nil
	})
}

// askPip prints the places that pip's own files, variables and defaults come to.
// Where pip is not installed, it asks the one that comes with Python.
const askPip = `import glob, json, sys, sysconfig
sys.path += glob.glob(sysconfig.get_path("stdlib") + "/ensurepip/_bundled/pip-*.whl") + glob.glob("/usr/share/python-wheels/pip-*.whl")
from pip._internal.commands import create_command
options = create_command("install").parse_args([])[0]
print(json.dumps({"Indexes": [] if options.no_index else [options.index_url, *options.extra_index_urls], "Links": options.find_links}))`

// uvDefault finds the index that uv's help names.
var uvDefault = lazy.Compile(`https://\S+/simple`)

// serveIndex serves the indexes in the host's settings, once. Their credentials stay in the proxy.
func (p *Python) serveIndex(ctx context.Context) {
	if p.index.Name != "" {
		return
	}
	settings := struct{ Indexes, Links []string }{
		strings.Fields(os.Getenv("PIP_INDEX_URL") + " " + os.Getenv("PIP_EXTRA_INDEX_URL")),
		strings.Fields(os.Getenv("PIP_FIND_LINKS")),
	}
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		cmd := exec.CommandContext(ctx, python, "-I", "-c", askPip)
		cmd.Dir = "/"
		if out, err := cmd.Output(); err == nil && json.Unmarshal(out, &settings) == nil {
			break
		}
	}
	if own := cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL")); own != "" {
		settings.Indexes = slices.Insert(settings.Indexes, 0, own)
	}
	if len(settings.Indexes)+len(settings.Links) == 0 {
		help, _ := exec.CommandContext(ctx, "uv", "pip", "install", "--help").Output() // without an index, the download says what is missing
		settings.Indexes = uvDefault.FindAllString(string(help), 1)
	}
	p.index = proxy.Registry{Name: indexName, Protocol: proxy.Python}
	for _, index := range settings.Indexes {
		p.index.Sources = append(p.index.Sources, proxy.Source{URL: index})
	}
	for _, link := range settings.Links {
		if filepath.IsAbs(link) {
			link = (&url.URL{Scheme: "file", Path: link}).String()
		}
		p.index.Links = append(p.index.Links, proxy.Source{URL: link})
	}
	p.ws.Serve(p.index)
}

func readText(tree fs.FS, elems ...string) string {
	text, _ := fs.ReadFile(tree, path.Join(elems...)) // the tool that needs the file reports an unreadable one
	return string(text)
}
