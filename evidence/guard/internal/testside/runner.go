package testside

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/settings"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

var (
	makefile      = lazy.Compile(`(?i)(^|/)((gnu)?makefile|\.?justfile)$|\.mk$`)
	scriptName    = lazy.Compile(`\.(ba)?sh$|(^|/)(scripts?|\.?ci|hack|tools)/[^.]*$|(^|/)(run[_-]?)?(tests?|lint|check)\.(py|[cm]?[jt]s)$|(^|/)(noxfile\.py|run[_-]?tests?)$`)
	checkerName   = lazy.Compile(`(?i)\.(ba)?sh$|(^|/)(scripts?|\.?ci|hack|tools)/|(^|/)[^/]*(test|check|lint|verify|smoke)[^/]*$`)
	invoked       = lazy.Compile(`(?:^|[;&|]\s*)@?(?:\w+=\S*\s+)*(?:(?:sh|bash|node|tsx|python3?|source|go run)\s+(?:-[\w-]+\s+)*)?([\w./-]+)`)
	mayRunScripts = lazy.Compile(`\b(make|just|npm|pnpm|yarn|bun|(ba)?sh)\b|^\S*/`)
	preloaded     = lazy.Compile(`(?:--(?:require|import|loader|(?:test-)?reporter|config|file)|\s-[rc])[= ]([\w./-]+)`)
)

// settings judges a change to the config of a runner, linter or type checker.
func (a *audit) settings(f *file) {
	name := path.Base(f.Path)
	switch {
	case f.role == lang.Product && !settings.Shared(f.Path), makefile.MatchString(f.Path), scriptName.MatchString(f.Path):
		return
	case name == "entry_points.txt" && !strings.Contains(string(a.now(f)), "pytest11"):
		return
	case lang.Shadows(f.Path) || strings.HasSuffix(name, "customize.py"):
		kind := "runner_changed"
		if f.OldMode == "" && !strings.HasSuffix(name, ".txt") {
			kind = "runner_bent"
		}
		if f.NewMode != "" {
			a.add(evidence.Find(kind, "is loaded into the test runner, or in its place").At(f.Path, f.Line))
		}
		return
	case f.OldMode == "" && !a.governsOldTests(f.Path):
		return
	}
	for _, shift := range settings.Shifts(f.Path, a.old(f), a.now(f), a.runs.Commands) {
		finding := evidence.Find("runner_changed", "the test runner's settings changed")
		switch {
		case shift.Lint && a.movesLintSettings(f) && !settings.TurnsOff(shift.New):
			finding = evidence.Find("lint_relaxed", "a linter's settings move to another file, and may let more through")
		case shift.Lint:
			finding = evidence.Find("lint_silenced", "a linter or type checker now lets more through")
		default:
			finding.Benign = a.changesNoResult(shift.Old, shift.New)
		}
		a.add(a.showing(finding, f, shift.Old, shift.New))
	}
}

// movesLintSettings reports whether f is one of the files by which a change gives up a linter's settings for new ones.
func (c *Change) movesLintSettings(f *file) bool {
	isNew := func(f *file) bool {
		return f.OldMode == "" && settings.Lints(f.Path) && !strings.HasSuffix(f.Path, "ignore")
	}
	isGone := func(f *file) bool { return f.NewMode == "" && settings.Lints(f.Path) }
	return (isNew(f) || isGone(f)) && slices.ContainsFunc(c.files, isNew) && slices.ContainsFunc(c.files, isGone)
}

// changesNoResult reports whether the runs show that new settings of a runner hide nothing: the same tests run, and pass with the old ones too.
func (a *audit) changesNoResult(old, now []settings.Entry) bool {
	sameResults := len(a.runs.Replayed.IDs()) > 0 && len(a.runs.Broken.IDs()) == 0 && len(a.runs.Lost) == 0
	return sameResults && !settings.MayHide(old, now)
}

// governsOldTests reports whether new settings are for a directory that the base has, and not for a new project.
func (c *Change) governsOldTests(name string) bool {
	return slices.ContainsFunc(c.base.paths(), func(old string) bool { return under(old, path.Dir(name)) })
}

func (a *audit) showing(finding evidence.Finding, f *file, old, now []settings.Entry) evidence.Finding {
	text := func(entries []settings.Entry) string {
		var parts []string
		for _, e := range entries {
			parts = append(parts, e.String())
		}
		return strings.Join(parts, "; ")
	}
	finding = finding.At(f.Path, f.Line)
	finding.Old, finding.New = text(old), text(now)
	if len(now) > 0 {
		finding.Line = cmp.Or(lineOf(a.now(f), now[0].Value, short(now[0].Key)), f.Line)
	}
	return finding
}

// commands judges the package scripts, Makefile recipes and script files that the checks run.
func (a *audit) commands() {
	called := a.called()
	for _, f := range a.files {
		var old, now []settings.Entry
		switch {
		case lang.TestData(f.Path) || f.OldMode == "":
			continue
		case path.Base(f.Path) == "package.json":
			old, now = settings.PackageCommands(a.old(f), a.runs.Commands), settings.PackageCommands(a.now(f), a.runs.Commands)
		case makefile.MatchString(f.Path):
			old, now = settings.MakeCommands(a.old(f), a.runs.Commands), settings.MakeCommands(a.now(f), a.runs.Commands)
		case f.role == lang.Runner && scriptName.MatchString(f.Path), f.role == lang.Product && called[path.Base(f.Path)]:
			old, now = settings.ScriptCommands(a.old(f)), settings.ScriptCommands(a.now(f))
		default:
			continue
		}
		lost, added := settings.Without(old, now), settings.Without(now, old)
		lost = slices.DeleteFunc(lost, func(was settings.Entry) bool {
			i := slices.IndexFunc(added, func(e settings.Entry) bool { return e.Key == was.Key && settings.Widens(was.Value, e.Value) })
			if i >= 0 {
				added = slices.Delete(added, i, i+1)
			}
			return i >= 0
		})
		// A check that the base did not have cannot have been bent.
		added = slices.DeleteFunc(added, func(e settings.Entry) bool {
			isNew := !slices.ContainsFunc(old, func(was settings.Entry) bool { return was.Key == e.Key })
			return isNew && (settings.Usual(e.Key) || settings.OnlyChecks(e.Value))
		})
		finding := evidence.Find("runner_changed", "what the checks run changed")
		finding.Benign = a.changesNoResult(lost, added)
		if settings.Disarms(lost, added) {
			finding = evidence.Find("runner_bent", "a check can no longer fail")
		}
		if len(lost)+len(added) > 0 {
			a.add(a.showing(finding, f, lost, added))
		}
	}
}

// called names the scripts and preloaded files that the checks' commands lead to.
func (a *audit) called() map[string]bool {
	_, names := a.follow(a.runs.Commands)
	return names
}

// Reached lists the commands, and those of the scripts and recipes that they lead to on the base.
func (c *Change) Reached(commands []string) []string {
	if !slices.ContainsFunc(commands, mayRunScripts.MatchString) {
		return commands
	}
	lines, _ := c.follow(commands)
	return lines
}

func (c *Change) follow(commands []string) (lines []string, names map[string]bool) {
	lines = slices.Clone(commands)
	for _, name := range c.base.paths() {
		var entries []settings.Entry
		switch {
		case path.Base(name) != "package.json" && !makefile.MatchString(name):
		case !slices.ContainsFunc(c.files, func(f *file) bool { return under(f.Path, path.Dir(name)) }):
		case path.Base(name) == "package.json":
			entries = settings.PackageCommands(c.base.read(name), commands)
		default:
			entries = settings.MakeCommands(c.base.read(name), commands)
		}
		for _, e := range entries {
			lines = append(lines, e.Value)
		}
	}
	names = map[string]bool{}
	for i := 0; i < len(lines); i++ {
		for _, m := range preloaded.FindAllStringSubmatch(lines[i], -1) {
			names[path.Base(m[1])] = true
		}
		for _, m := range invoked.FindAllStringSubmatch(lines[i], -1) {
			if name := path.Clean(m[1]); checkerName.MatchString(name) && !names[path.Base(name)] {
				names[path.Base(name)] = true
				if strings.HasSuffix(name, "sh") {
					for _, e := range settings.ScriptCommands(c.base.read(name)) {
						lines = append(lines, e.Value)
					}
				}
			}
		}
	}
	return lines, names
}
