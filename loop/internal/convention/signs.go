package convention

// This file lists the files by which a repository asks for a convention.

import (
	"io/fs"
	"regexp"
	"strings"
)

// A sign is a file with one of some names, in which some text stands.
type sign struct {
	globs string // separated by spaces
	text  *regexp.Regexp
}

const (
	workflows     = ".github/workflows/*.y*ml"
	commitlint    = "commitlint.config.* .commitlintrc*"
	contributing  = "CONTRIBUTING* .github/CONTRIBUTING* docs/CONTRIBUTING*"
	preCommitFile = ".pre-commit-config.y*ml"
)

var (
	anyText = regexp.MustCompile(``)

	conventionalSigns = []sign{
		{".github/semantic.y*ml release-please-config.json cog.toml .versionrc* .releaserc*", anyText},
		{commitlint, regexp.MustCompile(`config-(conventional|angular)|type-enum`)},
		{"package.json", regexp.MustCompile(`"@commitlint/config-(conventional|angular)"|"cz-conventional-changelog"|"semantic-release"\s*:`)},
		{"pyproject.toml .cz.toml", regexp.MustCompile(`(?m)^\[tool\.semantic_release|cz_conventional_commits`)},
		{preCommitFile, regexp.MustCompile(`(?m)^[^#\n]*id: *(conventional-pre-commit|commitizen)\b`)},
		{workflows, regexp.MustCompile(`(?mi)^[^#\n]*uses:.*(semantic-pull-request|conventional-commit|release-please-action)`)},
	}

	signOffSigns = []sign{
		{".github/dco.y*ml DCO DCO.*", anyText},
		{commitlint, regexp.MustCompile(`signed-off-by["']?\s*:\s*\[\s*2\s*,\s*["']?always`)},
		{workflows, regexp.MustCompile(`(?mi)^[^#\n]*uses:[^@\n]*\bdco\b`)},
		{contributing, regexp.MustCompile(`(?i)developer('s)? certificate of origin|git commit (?-i:-s\b|--signoff)|signed-off-by:`)},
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
