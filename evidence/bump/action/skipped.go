package action

// This file tells which jobs and steps a workflow may skip for a pull request, and pass all the same.

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
)

// doubtful matches a condition on the branch, on another event, on who asked, or on a value that only the run knows.
var doubtful = lazy.Compile(`github\.ref|event_name *(== *'(push|release|schedule|workflow_|merge_group)|!= *'pull_request)|` +
	`github\.event\.(action|release|head_commit|pull_request\.(labels|merged))|(actor|login) *!=|\b(inputs|secrets|vars|env)\.|\.outputs\.|` +
	`\bfailure\(\)|^\W*false\W*$`)

// offTheMainLine matches a condition on the branch that is true for every pull request.
var offTheMainLine = lazy.Compile(`github\.ref *!= *'refs/heads/\w+'|! *startsWith\(github\.ref, *'refs/tags/\w*'\)`)

// showsNothing reports whether a workflow passes whatever a job or a step would do.
func showsNothing(node *yaml.Node) bool {
	return hasDoubtfulCondition(node) || field(node, "continue-on-error").Value == "true"
}

// hasDoubtfulCondition reports whether the `if` of a job or a step may be false for a bot's pull request.
func hasDoubtfulCondition(node *yaml.Node) bool {
	condition := offTheMainLine.ReplaceAllString(field(node, "if").Value, "true")
	if strings.Contains(condition, "&&") {
		return doubtful.MatchString(condition)
	}
	return !slices.ContainsFunc(strings.Split(condition, "||"), func(option string) bool { return !doubtful.MatchString(option) })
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
