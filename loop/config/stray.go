package config

// This file finds a config that was saved in the wrong place, or under the wrong name.

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/lazy"

	"github.com/agnivade/levenshtein"
)

var (
	// nearDirectory is where people put a tool's config.
	nearDirectory = lazy.Compile(`(?i)^(?:[._]?github|\.?configs?|\.?ci|\.?autonom|[._]?github/(?:workflows?|\.?autonom|\.github|configs?))$`)
	// decoration is what may stand around the name of a config. An ending such as .bak or .example is not among it.
	decoration = lazy.Compile(`^[._ ]|(?:rc|[._-]?config)?(?:\.(?:ya?ml?|yl?ml?|json5?|toml|txt|conf|cfg))* *$`)
	// otherFile marks a workflow, an action, a deployment or a run's record, any of which may be named after autonom.
	otherFile = lazy.Compile(`(?m)^["']?(?:jobs|on|runs|apiVersion)["']?:|^ {4}(?:image|build):|"verdict":`)
)

// findStray returns a file that has nearly the config's name and place, and has one of its keys.
func findStray(tree fs.FS) (name string, text []byte) {
	for _, name := range nearNames(tree, ".") {
		text, err := readFile(tree, name)
		if err == nil && hasConfigKey(text) && !otherFile.Match(text) {
			return name, text
		}
	}
	return "", nil
}

func nearNames(tree fs.FS, dir string) (names []string) {
	entries, _ := fs.ReadDir(tree, dir) // Load reports a tree that cannot be read.
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && nearDirectory.MatchString(name):
			names = append(names, nearNames(tree, name)...)
		case !entry.IsDir() && isNearName(name) && !slices.Contains(paths, name):
			names = append(names, name)
		}
	}
	return names
}

func isNearName(name string) bool {
	name = strings.ToLower(name)
	stem := decoration.ReplaceAllString(path.Base(name), "")
	if stem == "" || stem == "settings" { // as in .autonom/config.yml
		return strings.HasSuffix(path.Dir(name), "autonom")
	}
	const maxSlips = 2
	return levenshtein.ComputeDistance(stem, "autonom") <= maxSlips
}

// hasConfigKey looks for a top-level key as YAML, JSON or TOML writes it. The text may be broken.
func hasConfigKey(text []byte) bool {
	keys := slices.Collect(maps.Keys(new(Config).keys()))
	return regexp.MustCompile(`(?m)(?:^|["{])\[*(?:` + strings.Join(keys, "|") + `)"? *[:=\].]`).Match(text)
}
