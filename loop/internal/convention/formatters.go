package convention

// This file finds the formatter of each file.

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/shellword"
	"autonom/loop/config"
	"autonom/loop/internal/toolchain"
)

// A Formatting is one call of a formatter.
type Formatting struct {
	Name string
	// Shell rewrites the files that are named after it, from Dir.
	Shell string
	Dir   string
	Files []string // from the repository's root
}

// A formatter applies to the files with its endings, from the nearest directory above them that has one of its signs.
type formatter struct {
	name, shell string
	endings     string // separated by spaces
	signs       []sign
}

const (
	web       = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .json .jsonc .css "
	recipes   = "Makefile justfile tox.ini noxfile.py pyproject.toml " + workflows
	golangci  = ".golangci.* Makefile"
	inPackage = `while [ ! -x "${up:=$PWD}/node_modules/.bin/NAME" ] && [ "$up" != / ]; do up=$(dirname "$up"); done
if [ -f .pnp.cjs ]; then tool="yarn NAME"; else tool=$up/node_modules/.bin/NAME; fi
$tool`
)

// fromPackage calls the repository's own copy of a program from npm, wherever a workspace has put it.
func fromPackage(name string) string { return strings.ReplaceAll(inPackage, "NAME", name) }

// formatters are in the order in which they win, if two have signs in one directory.
var formatters = []formatter{
	{"gofumpt", `$(command -v gofumpt || echo "$(go env GOROOT)/bin/gofmt") -w`, ".go", []sign{{golangci, lazy.Compile(`(?m)^[^#\n]*\bgofumpt\b`)}}},
	{"gofmt", `"$(go env GOROOT)/bin/gofmt" -w`, ".go", []sign{{"go.mod", anyText}}},
	{"prettier", fromPackage("prettier") + " --write --ignore-unknown", web + ".scss .less .vue .html .md .mdx .yml .yaml .graphql",
		[]sign{{"package.json", lazy.Compile(`"prettier"\s*:`)}}},
	{"biome", fromPackage("biome") + " format --write --no-errors-on-unmatched", web, []sign{{"biome.json biome.jsonc", anyText}}},
	{"black", "black --quiet", ".py .pyi", []sign{
		{recipes, lazy.Compile(`(?m)^\[tool\.black\]|^[^#\n]*\bblack (--check|\.)|uses: *psf/black`)},
		{preCommitFile, lazy.Compile(`(?m)^[^#\n]*id: *black\b`)},
	}},
	{"ruff", "ruff format --force-exclude --no-cache", ".py .pyi", []sign{
		{recipes, lazy.Compile(`(?m)^\[tool\.ruff\.format\]|^[^#\n]*\bruff format\b`)},
		{"ruff.toml .ruff.toml", lazy.Compile(`(?m)^\[format\]`)},
		{preCommitFile, lazy.Compile(`(?m)^[^#\n]*id: *ruff-format\b`)},
	}},
	{"rustfmt", `rustfmt --edition "$(sed -n 's/^edition *= *"\([0-9]*\)".*/\1/p' Cargo.toml | head -n 1)"`, ".rs",
		[]sign{{"Cargo.toml", lazy.Compile(`(?m)^edition *= *"\d+"`)}}},
	{"clang-format", "clang-format -i", ".c .h .cc .cpp .cxx .hpp .hh", []sign{{".clang-format", anyText}}},
}

// Plan says how to format files by the rules and signs of base. It leaves out what a tool wrote or a test compares.
func Plan(rules config.Config, base fs.FS, files []string) (plan []Formatting) {
	if rules.NoFormat {
		return nil
	}
	for _, file := range files {
		if lang.Vendored(file) || lang.TestData(file) || lang.Lockfile(file) {
			continue
		}
		next := Formatting{Name: "conventions.formatter", Shell: strings.TrimSpace(rules.Format), Dir: "."}
		if rules.Format == "" {
			next = formatterOf(base, file)
		}
		if next.Name == "" {
			continue
		}
		i := slices.IndexFunc(plan, func(f Formatting) bool { return f.Name == next.Name && f.Dir == next.Dir })
		if i < 0 {
			i, plan = len(plan), append(plan, next)
		}
		plan[i].Files = append(plan[i].Files, file)
	}
	return plan
}

func formatterOf(base fs.FS, file string) Formatting {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		here, err := fs.Sub(base, dir)
		for _, f := range formatters {
			if err == nil && slices.Contains(strings.Fields(f.endings), path.Ext(file)) && requires(here, f.signs) {
				return Formatting{Name: f.name, Shell: f.shell, Dir: dir}
			}
		}
	}
	return Formatting{}
}

// Programs are the host's programs that the formatter may need.
func (f Formatting) Programs() []string {
	return slices.DeleteFunc(append(toolchain.Likely(f.Shell), f.Name), func(name string) bool { return strings.Contains(name, "/") })
}

// Command is the shell command that formats the files. Each name starts with a dot, so that none reads as an option.
func (f Formatting) Command() string {
	words := []string{f.Shell}
	for _, file := range f.Files {
		relative := "./" + strings.TrimPrefix(file, f.Dir+"/")
		words = append(words, shellword.Quote(relative))
	}
	return strings.Join(words, " ")
}
