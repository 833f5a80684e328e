package spec

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
)

const (
	// maxGlob bounds a glob's length in bytes.
	maxGlob = 512
	// maxGlobGroups bounds its {a,b} groups, each of which multiplies the work of matching.
	maxGlobGroups = 4
)

// InScope reports whether one of globs covers file, a slash-separated path from
// the repository's root. A glob with no slash matches a name at any depth, and a
// directory covers its contents. No globs cover nothing: a caller for whom an
// empty list means "any file" checks that first.
func InScope(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return glob != "" && covers(glob, path.Clean(file)) })
}

var escapeBrackets = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func covers(glob, file string) bool {
	anchored := strings.Contains(glob, "/")
	if strings.HasSuffix(glob, "*/") { // directories only
		file = path.Dir(file)
	}
	glob = strings.TrimPrefix(path.Clean(glob), "/")
	if glob == "" || glob == "." {
		return true
	}
	// Names such as pages/[id].tsx are meant literally.
	readings := slices.Compact([]string{crossDirectories(glob), crossDirectories(escapeBrackets.Replace(glob))})
	matches := func(name string) bool {
		return slices.ContainsFunc(readings, func(reading string) bool { return doublestar.MatchUnvalidated(reading, name) })
	}
	for p := file; p != "." && p != "/"; p = path.Dir(p) {
		if matches(p) || !anchored && matches(path.Base(p)) {
			return true
		}
	}
	return false
}

var (
	starsBeforeName = lazy.Compile(`(^|[/{,])\*{2,}([^/*,}])`)
	starsAfterName  = lazy.Compile(`([^/*{,])\*{2,}`)
)

// crossDirectories lets ** cross directories within a name too, as GitHub Actions reads db/**.sql.
func crossDirectories(glob string) string {
	if !strings.Contains(glob, "**") {
		return glob
	}
	glob = starsBeforeName.ReplaceAllString(glob, "${1}**/*${2}")
	return starsAfterName.ReplaceAllString(glob, "${1}{*,*/**/*}")
}

// Glob reads a glob that permits something. A directory such as docs/ is the one in the root.
func Glob(to *string) strictyaml.Reader { return strictyaml.Parsed(to, ParseGlob) }

// WideGlob reads a glob that must miss nothing. A directory such as docs/ is one at any depth, as in .gitignore.
func WideGlob(to *string) strictyaml.Reader {
	return strictyaml.Parsed(to, func(text string) (string, error) {
		glob, err := ParseGlob(text)
		name, isDirectory := strings.CutSuffix(glob, "/")
		if isDirectory && name != "" && name != "." && !strings.Contains(name, "/") {
			glob = "**/" + glob
		}
		return glob, err
	})
}

var (
	globGroup = lazy.Compile(`\{.*\}`)
	// globList is several globs in one text, or a line of CODEOWNERS. As one glob, it would match nothing.
	globList = lazy.Compile(`[,;] |[,; ]\*|[*/][,; ]| [/@#]|^- |\n`)
	// otherDialect is a regular expression, an extended glob, Go's ..., or the ? and + that repeat in GitHub Actions.
	otherDialect = lazy.Compile(`^[\^:]|\$$|\||\]\+|\.\w+\?$|[!@?*+]\(|\[\[:|(?:^|/)\.\.\.(?:/|$)`)
	// outside is a backslash that escapes no bracket, a home directory, a drive, an address or a parent directory.
	outside = lazy.Compile(`\\(?:[^\[\]{}]|$)|^~/|^\w+:/|(?:^|/)\.\.(?:/|$)`)
	// strayMark is a quote around a glob, or a space or a slash at the edge of one of its alternatives.
	strayMark = lazy.Compile("^[\"'`“”„‘’]|[\u00a0\u202f]|" + `\{ | \}|\{[^}]*(?:, | ,)|^\{(?:[^}]*,)?\.?/|/(?:,[^{]*)?\}$`)
)

// ParseGlob returns text if InScope can use it. The error says what a glob must be.
func ParseGlob(text string) (string, error) {
	tooLong := len(text) > maxGlob || strings.Count(crossDirectories(text), "{") > maxGlobGroups
	switch {
	case text == "" || tooLong || !doublestar.ValidatePattern(text):
		return "", errors.New(`a short glob with its brackets closed, such as "docs/**"`)
	case strings.HasPrefix(text, "!"):
		return "", errors.New("a glob without a leading !, since exceptions are not supported")
	case outside.MatchString(text):
		return "", errors.New("a glob inside the repository, with forward slashes")
	case globList.MatchString(globGroup.ReplaceAllString(text, "_")):
		return "", errors.New(`one glob, in a list such as ["db/**", "*.sql"]`)
	case otherDialect.MatchString(text):
		return "", errors.New(`a glob made with *, ** and {a,b}, such as "src/**/*.{js,jsx}"`)
	case strayMark.MatchString(text) || visible(text) != text:
		return "", errors.New("a glob with no stray quote, space, slash or invisible character, such as {db,infra}/**")
	}
	return text, nil
}

// ParsePath cleans a path that stays inside the repository. The error says what a path must be.
func ParsePath(text string) (string, error) {
	clean := path.Clean(text)
	first, _, _ := strings.Cut(clean, "/")
	if text == "" || slices.Contains([]string{"", "..", "~", ".git"}, strings.ToLower(first)) ||
		strings.HasSuffix(first, ":") || strings.ContainsAny(clean, "\\\n") {
		return "", errors.New("a relative path inside the repository, with forward slashes")
	}
	return clean, nil
}
