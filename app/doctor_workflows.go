package app

import (
	"fmt"
	"strings"

	"autonom/app/internal/exposure"
	"autonom/loop/doctor"
)

// workflows tells what our unread code could reach in the repository's CI. base is the default branch, if it is known.
func (d inspection) workflows(visit doctor.Visit, base string) {
	if visit.Files == nil {
		d.say("workflows", doctor.NotTried, "not tried without the repository's files", "")
		return
	}
	found := exposure.Scan(visit.Files, exposure.Target{Base: base})
	// By default whatever is found here holds CI, which is safe. It is a warning only where the config lets CI run all the same.
	health, held, fix := doctor.Healthy, "CI is held, because ", ""
	if hold := visit.Config.HoldCI; hold != nil && !*hold {
		health, held, fix = doctor.Warning, "", "Take `publish: {ci: run}` out of the config, or keep the job off autonom/* branches."
	}
	for _, unread := range found.Unread {
		d.say("workflows", health, held+unread.File+" is not understood: "+unread.Why, fix)
	}
	for _, job := range found.Jobs {
		what := fmt.Sprintf("%s: on %s, the job %s runs autonom/* code with %s", job.File, job.Event, job.Name, strings.Join(job.Gives, ", "))
		if job.Environment != "" {
			what += ", unless the environment " + job.Environment + " stops it"
		}
		if job.Holdable {
			d.say("workflows", health, held+what, fix)
		} else {
			d.say("workflows", doctor.Warning, what, "Keep the job off autonom/* branches with an `if`. Holding CI does not stop this event.")
		}
	}
	if len(found.Unread)+len(found.Jobs) == 0 {
		d.say("workflows", doctor.Healthy, fmt.Sprintf("none of %d gives autonom/* branches a secret, a writing token or a self-hosted runner", found.Files), "")
	}
}
