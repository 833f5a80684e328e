package bump

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/deps"
)

// NoteSources are the places where a dependency's release notes may be. All their text is untrusted.
type NoteSources struct {
	Dependency evidence.Dependency
	Package    fs.FS    // the new version's files, or nil
	Published  []string // the versions that the registry knows
	Symbols    []string // those that the repository uses
	PullBody   string
	Alone      bool              // the pull request moves no other direct dependency
	Releases   map[string]string // each release's text, by its tag; nil if they were not read
}

// A section is what one source says of one version.
type section struct{ version, from, text string }

// maxQuotes is how many lines are quoted for one dependency.
const maxQuotes = 8

// ReadNotes gathers the notes of every version in a bump's range. Pre-releases
// inside the range are quoted, but not listed.
func ReadNotes(in NoteSources) evidence.Notes {
	d := in.Dependency
	if d.From == "" || d.To == "" {
		return evidence.Notes{}
	}
	sought := in.Releases != nil || in.PullBody != ""
	low, _, lowKnown := deps.Span(d.From)
	_, target, ok := deps.Span(d.To)
	if !ok {
		return evidence.Notes{Versions: []string{d.To}, Missing: []string{d.To}, Sought: sought}
	}
	high := target
	if lowKnown && low.Compare(high) > 0 { // a rollback loses what these versions brought
		low, high = high, low
	}
	within := func(v deps.Version) bool {
		return v.Compare(high) == 0 || lowKnown && v.Compare(low) > 0 && v.Compare(high) < 0
	}

	type release struct {
		deps.Version
		name  string
		noted bool
	}
	var releases []*release
	note := func(v deps.Version, name string) *release {
		i, found := slices.BinarySearchFunc(releases, v, func(r *release, v deps.Version) int { return r.Compare(v) })
		if !found {
			name = strings.TrimLeft(name, "vV")
			if strings.HasPrefix(d.To, "v") {
				name = "v" + name
			}
			releases = slices.Insert(releases, i, &release{Version: v, name: plain(name)})
		}
		return releases[i]
	}
	find := func(name string) *release {
		if v, ok := deps.ParseVersion(name); ok && within(v) {
			return note(v, name)
		}
		return nil
	}
	for _, name := range in.Published {
		find(name)
	}
	last := note(high, strings.Join(high.Numbers, ".")+high.Suffix)

	notes := evidence.Notes{Sought: sought}
	names := symbolNames(in.Symbols)
	seen := map[string]bool{}
	for _, s := range slices.Concat(changelogs(in.Package, d.Name), released(d, in.Releases), pullNotes(in, last.name)) {
		r := find(s.version)
		if r == nil {
			continue
		}
		for _, line := range noteLines(s.text) {
			r.noted = true
			if q, ok := quote(line, names); ok && !seen[wording(q.Text)] {
				seen[wording(q.Text)] = true
				q.Version, q.From = r.name, s.from
				notes.Quotes = append(notes.Quotes, q)
			}
		}
	}
	for _, r := range releases {
		if r.Early() && r != last {
			continue
		}
		notes.Versions = append(notes.Versions, r.name)
		if !r.noted {
			notes.Missing = append(notes.Missing, r.name)
		}
	}
	notes.Quotes = mostTelling(notes.Quotes)
	return notes
}

// released picks a dependency's releases from those of its repository, which may hold other packages too.
func released(d evidence.Dependency, releases map[string]string) []section {
	var own, shared []section
	for _, tag := range slices.Sorted(maps.Keys(releases)) {
		m := releaseTag.FindStringSubmatch(tag)
		if m == nil {
			continue
		}
		s := section{m[2], "GitHub releases", releases[tag][:min(len(releases[tag]), maxText)]}
		if prefix := strings.ToLower(m[1]); slices.Contains([]string{"", "release", "releases", "rel", "version"}, prefix) {
			shared = append(shared, s)
		} else if isNamed(d.Name, prefix) {
			own = append(own, s)
		}
	}
	// A Go module in a subdirectory has tags of its own.
	nested := d.Ecosystem == "go" && strings.HasPrefix(d.Name, "github.com/") && strings.Count(majorSuffix.ReplaceAllString(d.Name, ""), "/") > 2
	if len(own) > 0 || nested {
		return own
	}
	return shared
}

// isNamed reports whether short is a dependency's name, or the end of it.
func isNamed(name, short string) bool {
	tidy := func(s string) string {
		return "/" + strings.NewReplacer("_", "-", "@", "").Replace(strings.ToLower(majorSuffix.ReplaceAllString(s, "")))
	}
	return strings.HasSuffix(tidy(name), tidy(short))
}
