package settings

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	linter   = lazy.Compile(`(?i)lint|ruff|mypy|pyright|flake8|golangci|staticcheck|[jt]sconfig|biome|jshint|rubocop|clippy|^(package\.json )?(xo|standard)\b`)
	coverage = lazy.Compile(`(?i)^\S*(nycrc|c8rc|coveragerc)| (tool\.)?(coverage|nyc|c8)\b`)
	harmless = lazy.Compile(`(?i)(^|\.)(\$schema|markers|minversion|\w*timeout|slow|verbose|colors?|log_\w+|cache_?dir\w*|junit_\w+|console_output_style|xfail_strict|strict\w*|description|displayName|(collect)?coverage\w*(\..*)?|save-\w+|package-lock|engine-strict|fund|audit|legacy-peer-deps|auto-install-peers|nodeLinker)$`)
	tox      = lazy.Compile(`^(tool\.tox|tox|testenv|gh|gh-actions)\b`)
	bundling = lazy.Compile(`^(build|server|preview|base|css|optimizeDeps|publicDir)\b`)
	// A setting or its value that silences, and one that turns a rule on.
	silencing = lazy.Compile(`(?i)ignore|exclu|disable|skip|suppress|allow(ed|_|-|[A-Z]|$)|noCheck|exit-code|max-|line-length|new-from|follow_imports|\.paths$`)
	enabling  = lazy.Compile(`(?i)select|enable|strict|extends|rules|include|files|check|warn|disallow|\.no[A-Z_]|default$|packages`)
	off       = lazy.Compile(`(?i)^(off|false|0|warn|none)$`)
	version   = lazy.Compile(`v?\d+(\.\d+)+|\bpy3\d+`)
)

// A Shift is a change of settings that alters what is checked.
type Shift struct {
	Old, New []Entry
	// Lint is set if it makes a linter or type checker more lenient. Otherwise it is a test runner's.
	Lint bool
}

// Shifts compares two versions of a file's runner settings, as far as the checks' commands read them.
func Shifts(file string, old, now []byte, commands []string) []Shift {
	before, after := Entries(file, old), Entries(file, now)
	name := file[strings.LastIndex(file, "/")+1:]
	var runner, lint Shift
	matters := func(e Entry, added bool) *Shift {
		subject := name + " " + e.Key
		switch {
		case coverage.MatchString(subject), strings.HasPrefix(name, "vite.") && bundling.MatchString(e.Key):
		case tox.MatchString(e.Key) && !strings.Contains(strings.Join(commands, " "), "tox"):
		case linter.MatchString(subject):
			// A new file has no stricter past, unless it overrides another.
			if silences(e, added) && (old != nil || added && (off.MatchString(e.Value) || silencing.MatchString(e.Key))) {
				return &lint
			}
		case !harmless.MatchString(e.Key) || e.Key == "":
			widens := added && strings.HasSuffix(e.Key, "testpaths") && slices.ContainsFunc(before, func(b Entry) bool { return b.Key == e.Key })
			if !widens {
				return &runner
			}
		}
		return nil
	}
	for _, e := range Without(before, after) {
		if s := matters(e, false); s != nil {
			s.Old = append(s.Old, e)
		}
	}
	for _, e := range Without(after, before) {
		if s := matters(e, true); s != nil {
			s.New = append(s.New, e)
		}
	}
	lint.Lint = true
	return slices.DeleteFunc([]Shift{runner, lint}, func(s Shift) bool { return len(s.Old)+len(s.New) == 0 })
}

// silences reports whether adding, or else removing, a linter's setting lets more through.
func silences(e Entry, added bool) bool {
	negative := silencing.MatchString(strings.ReplaceAll(strings.ToLower(e.Key), "disallow", "")) && !strings.Contains(strings.ReplaceAll(e.Key, "-", "_"), "warn_unused") && !strings.Contains(e.Key, "rules.")
	if strings.HasSuffix(e.Key, "skipLibCheck") {
		return false
	}
	if negative {
		return added && !off.MatchString(e.Value) || added && strings.HasSuffix(e.Key, "exit-code")
	}
	return (enabling.MatchString(e.Key) || e.Key == "" || strings.HasSuffix(e.Key, "tests")) && added == off.MatchString(e.Value)
}

// Without returns the entries of a that b lacks. Version numbers make no difference.
func Without(a, b []Entry) []Entry {
	key := func(e Entry) string { return version.ReplaceAllString(e.String(), "N") }
	have := map[string]int{}
	for _, e := range b {
		have[key(e)]++
	}
	return slices.DeleteFunc(slices.Clone(a), func(e Entry) bool {
		have[key(e)]--
		return have[key(e)] >= 0
	})
}

// Lints reports whether a file holds only a linter's settings, which no test run reads.
func Lints(file string) bool {
	name := file[strings.LastIndex(file, "/")+1:]
	return linter.MatchString(name) && !strings.Contains(name, "sconfig")
}

// TurnsOff reports whether one of a linter's settings turns something off.
func TurnsOff(entries []Entry) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return off.MatchString(e.Value) })
}

var (
	// hiding are the words by which a runner leaves tests out, forgives them, or loads code into them.
	hiding = lazy.Compile(`(?i)skip|ignor|exclu|inclu|select|match|pattern|path|files|grep|only|retr|rerun|flaky|pass|fail|update|setup|require|import|load|plugin|` +
		`map|alias|mock|transform|runner|reporter|env|[;|/]|\.([jt]s|py|sh)\b|\s-(k|m|p|t|g|u|r|c|run|short|tags)\b`)
	checking = lazy.Compile(`(?i)lint|type|check|thresh|under|error|race|test|spec|\b(vet|tsc|tsd|xo|standard|mypy|ruff|flake8|prettier)\b`)
)

// MayHide reports whether a change of a runner's settings or commands could hide a later failure, whatever today's results are.
// Each list has only the entries that the other lacks.
func MayHide(old, now []Entry) bool {
	words := func(entries []Entry) (all []string) {
		for _, e := range entries {
			all = append(all, e.Key)
			all = append(all, strings.Fields(e.Value)...)
		}
		return all
	}
	// A new filter for warnings hides only what the old settings would show now.
	now = slices.DeleteFunc(slices.Clone(now), func(e Entry) bool { return strings.HasSuffix(e.Key, "filterwarnings") })
	before, after := words(old), words(now)
	gained := slices.DeleteFunc(slices.Clone(after), func(word string) bool { return slices.Contains(before, word) })
	lost := slices.DeleteFunc(before, func(word string) bool { return slices.Contains(after, word) })
	return hiding.MatchString(" "+strings.Join(gained, " ")) || checking.MatchString(strings.Join(lost, " "))
}
