package ci

import (
	"maps"
	"slices"
	"strings"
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

// ordinaryEvents give a stranger no say in a run that has the repository's secrets or its token.
var ordinaryEvents = []string{"push", "pull_request", "merge_group", "schedule", "workflow_dispatch", "workflow_call", "release"}

func (t triggers) powers() (found []string) {
	for _, event := range slices.Sorted(maps.Keys(t)) {
		if !slices.Contains(ordinaryEvents, event) {
			found = append(found, "the trigger "+code(event))
		}
	}
	return found
}

// seeChanges reports whether the workflow runs on commits, and not only for releases or on issues.
func (t triggers) seeChanges() bool {
	for event, filters := range t {
		onlyTags := filters["tags"] != nil && filters["branches"] == nil && filters["branches-ignore"] == nil
		if event == "push" && !onlyTags || slices.Contains([]string{"pull_request", "pull_request_target", "merge_group", "schedule", "workflow_call", "workflow_run"}, event) {
			return true
		}
	}
	return false
}

// beyond names an event that may start a run under t, and not under other. Starting one by hand is no event.
func (t triggers) beyond(other triggers) string {
	for _, event := range slices.Sorted(maps.Keys(t)) {
		filters, ok := other[event]
		if event != "workflow_dispatch" && (!ok || !admitsAll(filters, t[event], event)) {
			return event
		}
	}
	return ""
}

// admitsAll reports whether the filters wide let through all that narrow does.
func admitsAll(wide, narrow object, event string) bool {
	for _, key := range []string{"branches", "tags", "paths", "types", "workflows"} {
		kept, limited := patterns(wide, key, event)
		wanted, wasLimited := patterns(narrow, key, event)
		if limited && (!wasLimited || missing(wanted, kept) != "") {
			return false
		}
		negations := slices.DeleteFunc(kept, func(pattern string) bool { return !strings.HasPrefix(pattern, "!") })
		if missing(negations, wanted) != "" || missing(asList(wide[key+"-ignore"]), asList(narrow[key+"-ignore"])) != "" {
			return false
		}
	}
	return true
}

// patterns gives what a filter admits, and false if it admits everything.
func patterns(filters object, key, event string) ([]string, bool) {
	has := func(key string) bool { return filters[key] != nil || filters[key+"-ignore"] != nil }
	switch {
	case filters[key] != nil:
		return asList(filters[key]), true
	case key == "types" && strings.HasPrefix(event, "pull_request"):
		return []string{"opened", "synchronize", "reopened"}, true
	case event == "push" && (key == "branches" || key == "tags"):
		// A filter on only one kind of ref shuts out the other.
		return nil, !has(key) && (has("branches") || has("tags"))
	}
	return nil, false
}
