package ci

// This file finds the ways in which a job opens secrets or write access to strangers.

import (
	"fmt"
	"slices"
	"strings"

	"autonom/evidence/internal/brief"
	"autonom/evidence/lazy"
)

var (
	secret     = lazy.Compile(`(?i)\$\{\{[^}]*\b(secrets|github\.token)\b`)
	jobToken   = lazy.Compile(`(?i)\b(secrets\.github_token|github\.token)\b`)
	allSecrets = lazy.Compile(`(?i)toJSON\( *secrets *\)`)
	sending    = lazy.Compile(`^(sudo )?(curl|wget|nc|ncat|socat|ssh|scp|dig|nslookup|base64|xxd|rev|(python[\d.]* -c|node -e) .*(http|socket))\b`)
	// runsDownload pipes a script from the network into a shell. Its group is the host.
	runsDownload = lazy.Compile(`\b(?:curl|wget) (?:[^|\n]* )?["']?(?:https?://)?([\w-]+(?:\.[\w-]+)+)[^|\n]*\| *(?:sudo )?(?:ba)?sh\b`)
	theirCommit  = lazy.Compile(`pull_request\.(head|merge_commit)|\bhead_(ref|sha|branch)\b|refs/pull/|\bpull/.*/(head|merge)|gh pr checkout`)
	checkingOut  = lazy.Compile(`\bgit (checkout|fetch|switch|merge|pull)\b|gh pr checkout`)
	theirWords   = lazy.Compile(`\$\{\{ *github\.(head_ref|event\.[\w.]*\.(title|body|head\.ref|head_branch)) *\}\}`)
)

// gitHubsOwn are the owners of actions that run where the secrets are kept anyway. The dot is the repository itself.
var gitHubsOwn = []string{".", "actions", "github"}

// handsSecretTo reports whether an action gets one of the repository's secrets. Any action can read the job's own token.
func (j job) handsSecretTo(step object) bool {
	given := fmt.Sprint(j.root["env"], j.spec["env"], j.spec["secrets"], step["env"], step["with"])
	stored := secret.MatchString(jobToken.ReplaceAllString(given, "")) || j.spec["secrets"] == "inherit"
	return step["uses"] != nil && stored
}

// dangers lists in sentences what a job opens to strangers.
func (j job) dangers(runsChecks bool) (found []string) {
	// A stranger can start such a run, and it has the repository's secrets.
	trusting := j.triggers.has("pull_request_target", "workflow_run", "issue_comment", "issues")
	onPulls := j.triggers.has("pull_request", "pull_request_target")
	permissions := flatten("", j.inherited("permissions"))
	if slices.Contains(permissions, ": write-all") {
		found = append(found, "a job gains the permission `write-all`")
	}
	if runsChecks && onPulls && slices.Contains(permissions, "contents: write") {
		found = append(found, "a job that runs a pull request's code gains the permission `contents: write`")
	}
	if onPulls && strings.Contains(j.machines(), "self-hosted") {
		found = append(found, "a pull request's code runs on a self-hosted machine")
	}
	if allSecrets.MatchString(fmt.Sprint(j.root["env"], j.spec)) {
		found = append(found, "a job reads all secrets at once")
	}
	for _, step := range j.steps() {
		run := words(step["run"])
		fetched := words(asObject(step["with"])["ref"])
		if checkingOut.MatchString(run) {
			fetched = run + words(step["env"])
		}
		if trusting && theirCommit.MatchString(fetched) {
			found = append(found, "a job with the repository's secrets checks out a stranger's code")
		}
		if trusting && theirWords.MatchString(run) {
			found = append(found, "a job with the repository's secrets runs "+code(theirWords.FindString(run))+", which a stranger writes")
		}
		for _, m := range runsDownload.FindAllStringSubmatch(run, -1) {
			found = append(found, "a step runs a script that it downloads from "+code(m[1]))
		}
		if !secret.MatchString(fmt.Sprint(j.root["env"], j.spec["env"], step["env"], run)) {
			continue
		}
		for _, c := range readScript(run, true) {
			if sending.MatchString(c.text) {
				found = append(found, "a step with a secret now runs "+brief.Code(c.text, 200))
			}
		}
	}
	return found
}
