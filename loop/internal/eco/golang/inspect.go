package golang

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	gomodule "golang.org/x/mod/module"

	"autonom/evidence"
	"autonom/evidence/bump/goreach"
	"autonom/evidence/deps"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// maxInspected is how many modules of one repository a bump is analysed in.
const maxInspected = 20

// analysisTime bounds the comparison for one manifest.
const analysisTime = 5 * time.Minute

var _ check.Inspector = (*Go)(nil)

// A manifest is a go.mod or go.work that a bump changes.
type manifest struct {
	file     string
	base     *git.Tree
	changes  []deps.Change
	patterns []string
	bump     goreach.Bump
	why      string // it cannot be analysed
	example  bool
	// system is a second GOOS for which the repository imports a package that moves, and abroad the bump there.
	system string
	abroad goreach.Bump
}

// Inspect compares the modules that move. One that moves without a line in a go.mod is described too.
func (g *Go) Inspect(ctx context.Context, in check.Inspection) ([]check.Inspected, error) {
	manifests := manifestsOf(in)
	if len(manifests) == 0 {
		return nil, nil
	}
	if err := in.Load(ctx, in.Base); err != nil {
		return nil, err
	}
	for _, m := range manifests {
		_ = g.fetchExample(ctx, m) // Its check then fails on the base, which is not the change's fault.
		if err := g.list(ctx, in.Base, m, &m.bump.Old, "old", ""); err != nil {
			return nil, err
		}
		m.system, m.abroad = m.bump.OtherSystem(), m.bump
		if m.system != "" {
			if err := g.list(ctx, in.Base, m, &m.abroad.Old, "old", m.system); err != nil {
				return nil, err
			}
		}
	}
	if err := in.Load(ctx, in.Head); err != nil {
		return nil, err
	}
	var all []check.Inspected
	for _, m := range manifests {
		if err := g.fetchExample(ctx, m); err != nil {
			return nil, err
		}
		if err := g.list(ctx, in.Head, m, &m.bump.New, "new", ""); err != nil {
			return nil, err
		}
		if m.system != "" {
			if err := g.list(ctx, in.Head, m, &m.abroad.New, "new", m.system); err != nil {
				return nil, err
			}
		}
		all = append(all, g.analyse(ctx, m)...)
		m.bump, m.abroad = goreach.Bump{}, goreach.Bump{}
	}
	if err := g.describe(ctx, in, all); err != nil {
		return nil, err
	}
	return all, ctx.Err()
}

func manifestsOf(in check.Inspection) (all []*manifest) {
	for _, c := range in.Changes {
		if c.Ecosystem != "go" {
			continue
		}
		i := slices.IndexFunc(all, func(m *manifest) bool { return m.file == c.File })
		if i < 0 {
			i, all = len(all), append(all, &manifest{file: c.File, base: in.Base})
		}
		all[i].changes = append(all[i].changes, c)
	}
	for i, m := range all {
		m.bump.Moved = map[string]string{}
		for _, c := range m.changes {
			if c.From != "" && c.To != "" {
				m.bump.Moved[c.Name] = c.Name
			} else if old, ok := deps.Predecessor(c, m.changes); ok {
				m.bump.Moved[old.Name] = c.Name
			}
		}
		switch {
		case i >= maxInspected:
			m.why = fmt.Sprintf("the bump changes more than %d Go modules of this repository", maxInspected)
		case isExample(in.Base, m.file):
			m.example = true
		default:
			m.plan(in.Base)
		}
	}
	return all
}

func (g *Go) analyse(ctx context.Context, m *manifest) (all []check.Inspected) {
	if m.example {
		return m.exampleMembers()
	}
	report := goreach.Report{Why: m.why}
	if m.why == "" {
		ctx, cancel := context.WithTimeout(ctx, analysisTime)
		defer cancel()
		m.bump.Root, m.abroad.Root = g.ws.Seen(workspace.Root), g.ws.Seen(workspace.Root)
		if m.system == "" {
			report = goreach.Compare(ctx, m.bump)
		} else {
			report = goreach.CompareOnBoth(ctx, m.bump, m.abroad)
		}
	}
	changes := slices.Clone(m.changes)
	for _, name := range slices.Sorted(maps.Keys(report.Modules)) {
		if r := report.Modules[name]; m.bump.Moved[name] == "" {
			changes = append(changes, deps.Change{Dependency: evidence.Dependency{Ecosystem: "go", Name: name, From: r.From, To: r.To}, File: m.file})
		}
	}
	for _, c := range changes {
		one := check.Inspected{Member: evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Why: report.Why}}
		was := c.Dependency
		if old, ok := deps.Predecessor(c, m.changes); ok {
			was, one.From = old.Dependency, old.From
		} else if c.From != "" {
			one.Rollback = rollback(m.file, c.Name, c.From)
		} else {
			one.Rollback = rollback(m.file, c.Name, "none")
		}
		if r := report.Modules[was.Name]; r != nil && c.To != "" {
			one.Why, one.Tool, one.Symbols = cmp.Or(one.Why, r.Why), r.Tool, r.Symbols
			one.Used, one.Uses, one.MoreUses = len(r.Symbols), r.Uses, r.MoreUses
			one.Serves = func(c config.Check) bool { return check.Calls(m.base, c, r.Programs...) }
			g.remember(r.Uses, m.bump.New)
		}
		one.Analysed = one.Why == ""
		all = append(all, one)
	}
	return all
}

func rollback(file, name, version string) string {
	if path.Base(file) != "go.mod" || gomodule.Check(name, version) != nil && (version != "none" || gomodule.CheckPath(name) != nil) {
		return ""
	}
	command := "go get " + name + "@" + version
	if dir := path.Dir(file); dir != "." {
		if strings.Trim(dir, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._") != "" {
			dir = check.Quote(dir)
		}
		return "go -C " + dir + strings.TrimPrefix(command, "go")
	}
	return command
}
