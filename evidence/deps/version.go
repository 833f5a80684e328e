package deps

import (
	"slices"
	"strings"

	"deps.dev/util/semver"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

var (
	versionText = lazy.Compile(`^[\^~<>=\s]*[vV]?(\d+!)?(\d+(?:\.\d+)*)(?:\.[xX*])*([-.]?[A-Za-z0-9][\w.-]*)?(?:$|[\s,+@])`)
	commitHash  = lazy.Compile(`^[0-9a-f]{7,64}$`)
)

// A Version is a version number of any ecosystem.
type Version struct {
	Numbers []string
	Suffix  string // such as "-rc.1"

	epoch string // Python's, such as "1!"
}

// ParseVersion reads a version, or the first bound of a range. A commit's hash is none.
func ParseVersion(text string) (Version, bool) {
	m := versionText.FindStringSubmatch(text)
	if m == nil || commitHash.MatchString(text) && m[3] != "" {
		return Version{}, false
	}
	return Version{Numbers: strings.Split(m[2], "."), Suffix: m[3], epoch: m[1]}, true
}

func (v Version) String() string { return v.epoch + strings.Join(v.Numbers, ".") + v.Suffix }

// Early reports whether v comes before the release with its numbers.
func (v Version) Early() bool {
	release := v
	release.Suffix = ""
	return v.Compare(release) < 0
}

// Compare orders versions by the strictest rules that allow both: semantic versioning, Python's, and last Maven's, which allow anything.
func (v Version) Compare(w Version) int {
	for _, system := range []semver.System{semver.Cargo, semver.PyPI} {
		a, errA := system.Parse(v.String())
		b, errB := system.Parse(w.String())
		if errA == nil && errB == nil {
			return a.Compare(b)
		}
	}
	return semver.Maven.Compare(v.String(), w.String())
}

// several stands between the versions of a package that is installed or named more than once.
const several = ", "

// Verb says which way a dependency moves: "Upgrade", unless it is known to go back.
func Verb(d evidence.Dependency) string {
	from, _, knowsFrom := Span(d.From)
	_, to, knowsTo := Span(d.To)
	if knowsFrom && knowsTo && to.Compare(from) < 0 && len(to.Numbers) == len(from.Numbers) {
		return "Downgrade"
	}
	return "Upgrade"
}

// Span gives the lowest and the highest version in a Change's From or To.
func Span(text string) (low, high Version, ok bool) {
	var all []Version
	for part := range strings.SplitSeq(text, several) {
		v, ok := ParseVersion(part)
		if !ok {
			return low, high, false
		}
		all = append(all, v)
	}
	return slices.MinFunc(all, Version.Compare), slices.MaxFunc(all, Version.Compare), true
}
