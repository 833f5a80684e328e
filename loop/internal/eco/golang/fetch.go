package golang

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// hostSettings are the host's own "go env".
type hostSettings struct {
	GOVERSION, GOROOT, GOMODCACHE          string
	GOPROXY, GONOPROXY, GOSUMDB, GONOSUMDB string
}

// goFlags leaves the module cache writable for its owner, who could otherwise not remove the data directory.
const goFlags = "GOFLAGS=-buildvcs=false -modcacherw"

// warmStandardLibrary compiles and vets what nearly every test links.
const warmStandardLibrary = `cd "$(mktemp -d)" && echo 'module warm' >go.mod &&
echo 'package warm; import (_ "encoding/json"; _ "log"; _ "regexp"; "testing"); func TestWarm(*testing.T) {}' >warm_test.go &&
mkdir bare && echo 'package bare; func F() { F() }' >bare/bare.go &&
go test >&2 && go test -coverpkg=./... -coverprofile=out ./... >&2 && go vet`

// warmImports compiles the packages that a module imports from outside itself.
const warmImports = `go list -e -deps -test -f '{{if or .Standard (and .Module (not .Module.Main))}}{{.ImportPath}}{{end}}' ./... | grep -v ' ' | xargs -r go build`

// Install downloads the modules that tree requires.
func (g *Go) Install(ctx context.Context, want check.Want) (check.Installed, error) {
	commit, tree := want.Commit, want.Tree
	mods := modules(tree)
	if len(mods) == 0 {
		return check.Installed{}, nil
	}
	if err := g.setUp(ctx); err != nil {
		return check.Installed{}, err
	}
	toolchain := toolchainFor(tree, mods[0], g.host.GOVERSION)
	env := check.Installed{Prune: prune, Warm: warm, Tools: []string{"Go " + strings.TrimPrefix(toolchain, "go")}}
	vetSeesOverlay := version.Compare(toolchain, "go1.24") >= 0
	if strings.HasPrefix(g.host.GOVERSION+" ", toolchain+" ") {
		toolchain = "local"
	}
	env.Enter = enter(toolchain+"+auto", mods, outsideWorkspace(tree, mods))
	env.Watch = func(inv *check.Invocation) func(*report.Result) {
		if vettedApart(inv.Check, want.Checks) {
			inv.Shell = strings.Replace(inv.Shell, testAll, testAllUnvetted, 1)
		} else if !vetSeesOverlay { // It would miss the planted file, and fail every package.
			inv.Select.Canary = ""
		}
		return g.watch(inv, mods)
	}
	env.TestsIn = func(file, text string) []report.ID { return testsIn(mods, file, text) }
	if mods[0].lent != "" {
		env.Key, env.Gaps = mods[0].lent, []string{legacyGap}
		return env, g.lend(ctx, commit, mods[0])
	}
	// A workspace or a replacement gives other directories a say in what a module requires.
	for _, file := range tree.Named("go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt") {
		env.Key = workspace.Key(env.Key, file, tree.ObjectID(file))
	}
	for i, m := range mods {
		key := workspace.Key(env.Key, m.dir, toolchain)
		vendored := tree.ObjectID(path.Join(m.dir, "vendor/modules.txt")) != ""
		if vendored && toolchain == "local" {
			continue
		}
		c := workspace.Command{Stage: workspace.Fetch, Shell: "go mod download", Dir: m.dir, Env: g.fetchEnv}
		if vendored {
			c.Shell = "go version"
		}
		env.Enter(&c)
		err, tried := g.fetched[key]
		if !tried {
			err = g.download(ctx, commit, c, key)
		}
		if fault, ok := errors.AsType[*check.Fault](err); ok && strings.Contains(fault.Log, "go: download go1") {
			fault.What = fmt.Sprintf("This repository asks for %s, which is not installed and could not be fetched.", env.Tools[0])
			fault.Next = "Install it where autonom runs, or check that the host's `GOPROXY` serves toolchains."
		}
		// A side module that cannot be fetched shows as failing checks, and stops nothing.
		if err := want.Excuse(err, &env, m.dir, "go"); err != nil && (i == 0 || ctx.Err() != nil) {
			return check.Installed{}, err
		}
		g.fetched[key] = err
	}
	return env, nil
}

// vettedApart reports whether another check runs vet on all that c tests. The vet inside "go test" then adds nothing,
// and one old complaint of a newer Go's would keep all tests of its package from running.
func vettedApart(c config.Check, all []config.Check) bool {
	return c.Run == testAll && slices.ContainsFunc(all, func(other config.Check) bool {
		return other.Run == vetAll && other.Dir == c.Dir && len(other.Paths) == 0
	})
}

func warm(c config.Check) string {
	if c.Run == testAll {
		return warmImports
	}
	return ""
}

// download fetches a module's requirements, unless a run has done so for the same manifests, which key stands for.
func (g *Go) download(ctx context.Context, commit string, c workspace.Command, key string) error {
	mark := "go-fetched-" + workspace.Key(key, g.host.GOVERSION)
	if _, err := fs.Stat(g.ws.Downloaded("."), mark); err == nil {
		return nil
	}
	if err := g.ws.Checkout(ctx, commit); err != nil {
		return err
	}
	if g.local {
		c.Shell = fmt.Sprintf(`GOPROXY="$AUTONOM_GO_LOCAL" GONOPROXY=none %s 2>/dev/null || %[1]s`, c.Shell)
	}
	c.Shell += " && : >" + check.Quote(g.ws.Seen(workspace.Downloads+"/"+mark))
	return check.Must(ctx, g.ws, c, check.Fault{
		What: fmt.Sprintf("`go mod download` failed for `%s`.", path.Join(c.Dir, "go.mod")),
		Next: "Check that file, and that the host's `GOPROXY` serves its modules. Modules are never fetched straight from version control.",
	})
}

// setUp brings the host's toolchain and its settings into the workspace, once.
func (g *Go) setUp(ctx context.Context) error {
	if g.host != nil {
		return nil
	}
	cmd := exec.CommandContext(ctx, "go", "env", "-json")
	cmd.Dir = "/" // where no go.mod has a say
	var host hostSettings
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &host) != nil || !g.ws.Use(ctx, "go") {
		return &check.Fault{What: "This repository needs Go, and there is no working `go` on the host's PATH.", Next: "Install Go where autonom runs."}
	}
	registry := proxy.Registry{Name: "go"}
	for _, source := range strings.FieldsFunc(host.GOPROXY, func(r rune) bool { return r == ',' || r == '|' }) {
		if source == "off" {
			break
		} else if source != "direct" {
			registry.Sources = append(registry.Sources, proxy.Source{URL: withScheme(source)})
		}
	}
	// Only a stage that may download can reach these addresses.
	g.ws.Setenv("GOPROXY="+g.ws.Serve(registry), "GOSUMDB="+g.serveChecksums(host.GOSUMDB, registry.Sources),
		"GONOPROXY="+host.GONOPROXY, "GONOSUMDB="+host.GONOSUMDB, "GOTOOLCHAIN=auto", goFlags,
		"GOMODCACHE="+workspace.Downloads+"/go", "GOCACHE="+workspace.Cache+"/go", "GOLANGCI_LINT_CACHE="+workspace.Cache+"/golangci-lint")
	if g.local {
		// The name is known to the fetch stage alone, so a builder cannot browse the host's cache.
		cache := url.URL{Scheme: "file", Path: filepath.Join(host.GOMODCACHE, "cache", "download")}
		g.fetchEnv = []string{"AUTONOM_GO_LOCAL=" + g.ws.Serve(proxy.Registry{Name: "go-" + strings.ToLower(rand.Text()), Sources: []proxy.Source{{URL: cache.String()}}})}
	}
	g.host = &host
	return g.ws.Warm(ctx, "go-"+workspace.Key(host.GOVERSION, host.GOROOT, warmStandardLibrary), warmStandardLibrary)
}

// serveChecksums routes the checksum database through the proxy, and returns the GOSUMDB that says so.
func (g *Go) serveChecksums(setting string, proxies []proxy.Source) string {
	key, address, _ := strings.Cut(setting, " ")
	if key == "off" || key == "" {
		return "off"
	}
	name, _, _ := strings.Cut(key, "+")
	registry := proxy.Registry{Name: "go-sums"}
	if address == "" {
		for _, p := range proxies {
			registry.Sources = append(registry.Sources, proxy.Source{URL: strings.TrimSuffix(p.URL, "/") + "/sumdb/" + name})
		}
		address = name
	}
	registry.Sources = append(registry.Sources, proxy.Source{URL: withScheme(strings.TrimSpace(address))})
	return key + " " + g.ws.Serve(registry)
}

func withScheme(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	return "https://" + address
}
