package ci

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// triggers holds the filters of each event that starts a workflow.
type triggers map[string]object

func readTriggers(on any) triggers {
	t := triggers{}
	if events := asObject(on); events != nil {
		for event, filters := range events {
			t[event] = asObject(filters)
		}
		return t
	}
	for _, event := range asList(on) {
		t[event] = nil
	}
	return t
}

func (t triggers) has(events ...string) bool {
	return slices.ContainsFunc(events, func(event string) bool {
		filters, ok := t[event]
		onlyTags := filters["tags"] != nil && filters["branches"] == nil && filters["branches-ignore"] == nil
		return ok && !onlyTags
	})
}

// main is the event by which a workflow best sees changes. One that only runs for releases, by hand or on a schedule has none.
func (t triggers) main() string {
	for _, event := range []string{"pull_request", "pull_request_target", "merge_group", "push", "workflow_call"} {
		if t.has(event) {
			return event
		}
	}
	return ""
}

// lostIn names the main event of t, if now sees fewer changes to code. A pull request does as well as any other event.
func (t triggers) lostIn(now triggers) string {
	event := t.main()
	for _, next := range []string{event, "pull_request"} {
		if now.has(next) && admitsAll(now[next], t[event]) {
			return ""
		}
	}
	return event
}

var (
	mainBranch = lazy.Compile(`^(main|master|trunk|develop|\*+)$`)
	noCode     = lazy.Compile(`(?i)\.(md|rst|adoc|png|svg)$|^!?(\*\*/)?(docs?/|readme|licen[cs]e|change|\.git[a-z]+$)`)
	usualTypes = []string{"opened", "synchronize"}
)

// admitsAll reports whether the filters now let through each change to code on the main branch that old does.
func admitsAll(now, old object) bool {
	gained := func(key string) []string {
		return slices.DeleteFunc(asList(now[key]), func(pattern string) bool { return slices.Contains(asList(old[key]), pattern) })
	}
	narrows := func(key string) bool {
		return now[key] != nil && (old[key] == nil || missing(asList(old[key]), asList(now[key])) != "")
	}
	ignoresCode := func(pattern string) bool { return !noCode.MatchString(pattern) }
	excludesCode := func(pattern string) bool { return strings.HasPrefix(pattern, "!") && ignoresCode(pattern) }
	switch {
	case narrows("branches") && !slices.ContainsFunc(asList(now["branches"]), mainBranch.MatchString):
		return false
	case narrows("types") && missing(usualTypes, asList(now["types"])) != "":
		return false
	case narrows("paths"), slices.ContainsFunc(gained("paths"), excludesCode):
		return false
	}
	return !slices.ContainsFunc(gained("branches-ignore"), mainBranch.MatchString) && !slices.ContainsFunc(gained("paths-ignore"), ignoresCode)
}
