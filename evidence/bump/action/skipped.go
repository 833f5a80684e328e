package action

// This file tells which jobs and steps a workflow may skip for a pull request, and pass all the same.

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/condition"
	"autonom/evidence/lazy"
)

// pullRequest is what a workflow knows of any pull request.
var pullRequest = condition.Known{"event_name": "pull_request", "ref": "refs/pull/1/merge", "ref_name": "1/merge", "ref_type": "branch"}

var (
	// doubtful matches a term about the branch, about what happened, or about a value that only the run knows.
	doubtful = lazy.Compile(`github\.(ref|event_name)|github\.event\.(action|release|head_commit|pull_request\.(labels|merged))|` +
		`\b(inputs|secrets|vars|env)\.|\.outputs\.`)
	// whoAsked matches a term about who asked. The name in it is taken for the bot's.
	whoAsked  = lazy.Compile(`[._](actor|login)\b`)
	wentWrong = lazy.Compile(`\b(failure|cancelled)\(\)`)
)

// isLikely guesses a term's value in a run that passed on a bot's pull request. What tells jobs of a matrix apart has both values.
func isLikely(term string, wanted bool) bool {
	switch {
	case doubtful.MatchString(term):
		return false
	case wentWrong.MatchString(term):
		return !wanted
	case whoAsked.MatchString(term):
		return wanted
	}
	return true
}

// showsNothing reports whether a workflow passes whatever a job or a step would do.
func showsNothing(node *yaml.Node) bool {
	return hasDoubtfulCondition(node) || field(node, "continue-on-error").Value == "true"
}

// hasDoubtfulCondition reports whether the `if` of a job or a step may be false for a bot's pull request.
func hasDoubtfulCondition(node *yaml.Node) bool {
	return !pullRequest.Allows(strings.TrimSpace(field(node, "if").Value), isLikely)
}

// skippedJobs gives the jobs that have such a condition, and those that wait for one of them.
func skippedJobs(root *yaml.Node) map[*yaml.Node]bool {
	skipped, jobs := map[*yaml.Node]bool{}, field(root, "jobs")
	for count := -1; count < len(skipped); {
		count = len(skipped)
		for _, job := range entries(jobs) {
			waits := slices.ContainsFunc(scalars(field(job, "needs")), func(id *yaml.Node) bool { return skipped[field(jobs, id.Value)] })
			if waits || hasDoubtfulCondition(job) {
				skipped[job] = true
			}
		}
	}
	return skipped
}
