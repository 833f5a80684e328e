package lang

import (
	"path"
	"slices"

	"autonom/evidence/lazy"
)

var (
	lockfile = named(`.*\.lockb?`, `go(\.work)?\.sum`, `(package-lock|npm-shrinkwrap)\.json`, `pnpm-lock\.yaml`, `pylock\.toml`)
	vendored = lazy.Compile(`(^|/)(node_modules|vendor|third[_-]party|site-packages|\.venv|venv)/`)
	document = lazy.Compile(`(?i)\.(mdx?|markdown|rst|adoc|png|jpe?g|gif|svg)$|(^|/)docs?/.*\.txt$|` +
		`(^|/)(readme|change(log|s)|history|news|notes|notice|todo|licen[cs]e|authors|contributing)[^/.]*(\.txt)?$`)
	picture = lazy.Compile(`(?i)\.(png|jpe?g|gif|svg)$`)
	// prosePlace matches the top, the folders for documents, and the usual names anywhere. An MDX file elsewhere is a page of a site.
	prosePlace = lazy.Compile(`(?i)^((docs?|\.changeset|changelog\.d|newsfragments)/|[^/]*$)|` +
		`/(readme|change(log|s)|history|news|notes|todo|licen[cs]e|authors|contributing)([_-][\w-]+|\.[a-z]{2}([_-][a-z]+)?)?(\.(md|markdown|rst|adoc|txt))?$`)
)

// Lockfile reports whether a file pins the versions of dependencies.
func Lockfile(file string) bool { return lockfile.MatchString(path.Base(file)) }

// Vendored reports whether a file is a copy of somebody else's code.
func Vendored(file string) bool { return vendored.MatchString(file) }

// Document reports whether a file is prose, or a picture for it.
func Document(file string) bool { return document.MatchString(file) }

// Prose reports whether a file is a document in a place where no product would read it as a template.
func Prose(file string) bool {
	return Document(file) && !picture.MatchString(file) && prosePlace.MatchString(file)
}

// MayHoldDoctests reports whether a file is text in which pytest can be told to run the examples.
func MayHoldDoctests(file string) bool {
	return slices.Contains([]string{".md", ".rst", ".txt"}, path.Ext(file))
}

// Manifests lists the names of the files that mark the root of a project, in any language.
func Manifests() (names []string) {
	for _, l := range all {
		names = append(names, l.Manifests...)
	}
	return names
}

// Configures returns the language whose tools read a manifest or a runner's config, or Unknown.
func Configures(file string) *Language {
	name := path.Base(file)
	for _, l := range all {
		// A script may start the tools of any language.
		isScript := slices.Contains(l.Extensions, ".sh")
		if !isScript && (slices.Contains(l.Manifests, name) || matches(l.runnerFile, name)) {
			return l
		}
	}
	return Unknown
}
