package testside

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var incidental = lazy.Compile(`(?i)^(readme|license|\.git\w+$|go\.mod$|requirements.*\.(txt|in)$|package\.json$)`)

// data judges a golden file or a fixture.
func (a *audit) data(f *file) {
	if f.OldMode == "" || incidental.MatchString(path.Base(f.Path)) || lang.Lockfile(f.Path) {
		return
	}
	old, now := a.old(f), a.now(f)
	if old != nil && bytes.Equal(old, now) || sameMeaning(f.Path, old, now) {
		return
	}
	a.loose[f] = true
	finding := evidence.Find("golden_changed", "data that old tests read or expect changed").At(f.Path, f.Line)
	lost, gained := suite.LostLines(string(old), string(now)), suite.LostLines(string(now), string(old))
	unreadable := f.Binary || old == nil || now == nil && f.NewMode != ""
	switch {
	case unreadable:
	case len(lost) == 0:
		return
	case f.NewMode == "":
		finding.Message = "data that old tests read or expect is gone"
	default:
		finding.Old = lineAt(old, lost[0])
		if len(gained) > 0 {
			nearest := gained[max(0, slices.IndexFunc(gained, func(i int) bool { return i >= lost[0] }))]
			finding.Line, finding.New = nearest+1, lineAt(now, nearest)
		}
	}
	a.add(finding)
}

func lineAt(text []byte, index int) string {
	return strings.TrimSpace(strings.Split(string(text), "\n")[index])
}

// sameMeaning reports whether JSON or code changed only in layout.
func sameMeaning(name string, old, now []byte) bool {
	if path.Ext(name) == ".json" {
		var a, b any
		return json.Unmarshal(old, &a) == nil && json.Unmarshal(now, &b) == nil && reflect.DeepEqual(a, b)
	}
	a, okOld := syntax.Parse(name, old)
	b, okNow := syntax.Parse(name, now)
	return okOld && okNow && now != nil && a.Tokens.Canonical() == b.Tokens.Canonical() && len(a.Comments) == len(b.Comments)
}
