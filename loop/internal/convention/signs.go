package convention

// This file lists the files by which a repository asks for a convention.

import (
	"io/fs"
	"strings"

	"autonom/evidence/lazy"
)

// A sign is a file with one of some names, in which some text stands.
type sign struct {
	globs string // separated by spaces
	text  *lazy.Regexp
}

const (
	workflows     = ".github/workflows/*.y*ml"
	commitlint    = "commitlint.config.* .commitlintrc*"
	contributing  = "CONTRIBUTING* .github/CONTRIBUTING* docs/CONTRIBUTING*"
	preCommitFile = ".pre-commit-config.y*ml"
)

var (
	anyText = lazy.Compile(``)

	conventionalSigns = []sign{
		{".github/semantic.y*ml release-please-config.json cog.toml .versionrc* .releaserc*", anyText},
		{commitlint, lazy.Compile(`config-(conventional|angular)|type-enum`)},
		{"package.json", lazy.Compile(`"@commitlint/config-(conventional|angular)"|"cz-conventional-changelog"|"semantic-release"\s*:`)},
		{"pyproject.toml .cz.toml", lazy.Compile(`(?m)^\[tool\.semantic_release|cz_conventional_commits`)},
		{preCommitFile, lazy.Compile(`(?m)^[^#\n]*id: *(conventional-pre-commit|commitizen)\b`)},
		{workflows, lazy.Compile(`(?mi)^[^#\n]*uses:.*(semantic-pull-request|conventional-commit|release-please-action)`)},
	}

	signOffSigns = []sign{
		{".github/dco.y*ml DCO DCO.*", anyText},
		{commitlint, lazy.Compile(`signed-off-by["']?\s*:\s*\[\s*2\s*,\s*["']?always`)},
		{workflows, lazy.Compile(`(?mi)^[^#\n]*uses:[^@\n]*\bdco\b`)},
		{contributing, lazy.Compile(`(?i)developer('s)? certificate of origin|git commit (?-i:-s\b|--signoff)|signed-off-by:`)},
	}
)

// requires reports whether a tree has any of the signs.
func requires(tree fs.FS, signs []sign) bool {
	for _, s := range signs {
		for glob := range strings.FieldsSeq(s.globs) {
			names, _ := fs.Glob(tree, glob) // The patterns are well formed.
			for _, name := range names {
				text, err := fs.ReadFile(tree, name)
				if err == nil && s.text.Match(text) {
					return true
				}
			}
		}
	}
	return false
}
