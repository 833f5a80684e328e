package exposure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/condition"
)

// triggers are a workflow's events.
type triggers map[string]filter

type filter struct {
	Types, Branches, Tags, Workflows words
	BranchesIgnore                   words `yaml:"branches-ignore"`
	TagsIgnore                       words `yaml:"tags-ignore"`
}

func (t *triggers) UnmarshalYAML(n *yaml.Node) error {
	*t = triggers{}
	if n.Kind != yaml.MappingNode {
		var events words
		err := n.Decode(&events)
		for _, event := range events {
			(*t)[event] = filter{}
		}
		return err
	}
	var events map[string]yaml.Node
	if err := n.Decode(&events); err != nil {
		return err
	}
	for event, value := range events {
		var f filter
		if event != "schedule" { // a list
			if err := value.Decode(&f); err != nil {
				return err
			}
		}
		(*t)[event] = f
	}
	return nil
}

// A start is one way in which a push or a draft of ours starts a workflow.
type start struct {
	event    string
	holdable bool
	onBase   bool // it runs on the default branch, so only a job that takes the head has our code
	known    condition.Known
}

// starts lists first the events that nothing holds back. all are the workflows that this one may follow.
func (w *workflow) starts(target Target, all []*workflow) (found []start) {
	branch, base := target.Branch, target.Base
	add := func(s start) {
		s.known["event_name"] = s.event
		found = append(found, s)
	}
	onBranch := func() map[string]any {
		return map[string]any{"ref": "refs/heads/" + branch, "ref_name": branch, "ref_type": "branch", "head_ref": "", "event.repository.default_branch": cmp.Or(base, "main")}
	}
	onPull := func(event string) (map[string]any, bool) {
		f, ok := w.On[event]
		ours := f.Types == nil || slices.ContainsFunc(f.Types, func(t string) bool { return t == "opened" || t == "synchronize" || t == "edited" })
		return map[string]any{
			"head_ref": branch, "event.pull_request.head.ref": branch, "event.pull_request.draft": !target.Ready, "event.pull_request.merged": false,
			"event.pull_request.head.repo.fork": false, "event.pull_request.user.type": "Bot", "ref_type": "branch",
		}, ok && ours && (base == "" || f.admits(base)) // the filter is on the branch that the draft is for
	}
	if _, ok := w.On["create"]; ok {
		add(start{event: "create", known: onBranch()})
	}
	if known, ok := onPull("pull_request_target"); ok {
		add(start{event: "pull_request_target", onBase: true, known: known})
	}
	if f, ok := w.On["push"]; ok && f.admits(branch) && (f.Tags == nil && f.TagsIgnore == nil || f.Branches != nil || f.BranchesIgnore != nil) {
		add(start{event: "push", holdable: true, known: onBranch()})
	}
	if known, ok := onPull("pull_request"); ok {
		known["ref"], known["ref_name"] = "refs/pull/1/merge", "1/merge"
		add(start{event: "pull_request", holdable: true, known: known})
	}
	if f, ok := w.On["workflow_run"]; ok && f.admits(branch) {
		for _, first := range all {
			if name := cmp.Or(first.Name, first.file); f.Workflows != nil && !slices.Contains(f.Workflows, name) && !matches(f.Workflows, name) {
				continue
			}
			for _, s := range first.starts(target, nil) { // in a longer chain, the event no longer names our branch
				add(start{event: "workflow_run", holdable: s.holdable, onBase: true,
					known: map[string]any{"event.workflow_run.head_branch": branch, "event.workflow_run.event": s.event}})
			}
		}
	}
	return found
}

func (f filter) admits(branch string) bool {
	return (f.Branches == nil || matches(f.Branches, branch)) && !matches(f.BranchesIgnore, branch)
}

// wildcards turns a filter's pattern into a regular expression. ?, + and [] mean the same in both.
var wildcards = strings.NewReplacer("**", ".*", "*", "[^/]*", ".", `\.`, "(", `\(`, ")", `\)`, "|", `\|`, "$", `\$`, "{", `\{`)

// matches lets the last pattern that fits decide, and one that starts with ! says no.
func matches(patterns words, name string) (yes bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := regexp.MatchString("^"+wildcards.Replace(pattern)+"$", name); fits { // GitHub refuses a malformed one too
			yes = !negated
		}
	}
	return yes
}
