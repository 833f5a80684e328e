package bump

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
)

// oneBump is a title that names one package and its new version. That of a group or a range names none.
var oneBump = lazy.Compile(`(?i)\b(?:bump|update|upgrade) (dependency |module |rust crate )?(\S+)( action| docker tag)?(?: from (\S+))? to (\S+)`)

// titleMismatch reports where the manifests contradict the title.
func titleMismatch(members []evidence.Member, title string) []evidence.Finding {
	t := oneBump.FindStringSubmatch(title)
	if t == nil || len(members) == 0 {
		return nil
	}
	name, from, to := strings.Trim(t[2], "`"), t[4], t[5]
	var named, others []evidence.Member
	for _, m := range members {
		if isNamed(m.Name, name) || isNamed(name, m.Name) {
			named = append(named, m)
		} else if m.Direct {
			others = append(others, m)
		}
	}
	mismatch := func(m evidence.Member, format string, args ...any) []evidence.Finding {
		return []evidence.Finding{about(m, "dependency_title", evidence.Info, format, args...)}
	}
	switch {
	case len(named) == 0 && t[1]+t[3]+from == "": // it may be a group's name
		return nil
	case len(named) == 0:
		return mismatch(members[0], "the title names %s, but the manifests move %s", code(name), listed(members, release))
	case !slices.ContainsFunc(named, func(m evidence.Member) bool { return agrees(from, m.From) && agrees(to, m.To) }):
		m := named[0]
		return mismatch(m, "the title says %s, but the manifests move %s from %s to %s", code(t[0]), code(m.Name), plain(m.From), plain(m.To))
	case len(others) > 0:
		return mismatch(others[0], "the title leaves out %s", listed(others, release))
	}
	return nil
}

// agrees reports whether said may stand for actual, as "v2" does for 2.1.0.
func agrees(said, actual string) bool {
	s, ok := deps.ParseVersion(strings.TrimRight(said, "."))
	return !ok || slices.ContainsFunc(strings.Split(actual, ", "), func(text string) bool {
		a, ok := deps.ParseVersion(text)
		if len(s.Numbers) < len(a.Numbers) {
			a = deps.Version{Numbers: a.Numbers[:len(s.Numbers)], Suffix: s.Suffix}
		}
		return !ok || s.Compare(a) == 0
	})
}
