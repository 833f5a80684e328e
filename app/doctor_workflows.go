package app

import (
	"fmt"
	"strings"

	"autonom/app/internal/exposure"
	"autonom/loop/doctor"
)

// workflows tells which jobs would run our unread code with secrets. base is the default branch, if it is known.
func (d inspection) workflows(visit doctor.Visit, base string) {
	if visit.Files == nil {
		d.say("workflows", doctor.NotTried, "not tried without the repository's files", "")
		return
	}
	held := visit.Config.HoldCI != nil && *visit.Config.HoldCI
	found := exposure.Scan(visit.Files, base, held)
	for _, err := range found.Unread {
		d.say("workflows", doctor.Warning, err.Error(), "Correct the file, or check yourself which secrets it gives to autonom/* branches.")
	}
	for _, job := range found.Jobs {
		what := fmt.Sprintf("%s: on %s, the job %s runs autonom/* code with %s", job.File, job.Event, job.Name, strings.Join(job.Secrets, ", "))
		fix := "Set `publish: {ci: hold}` in the config, or keep the job off autonom/* branches with a branch filter or an `if`."
		if !job.Holdable {
			fix = "Keep the job off autonom/* branches with an `if`. `publish.ci: hold` does not stop this event."
		}
		if job.Environment != "" {
			what += ", unless the environment " + job.Environment + " stops it"
			fix = "Make sure that the environment needs a reviewer or admits no autonom/* branch; its rules were not read. Otherwise:\n" + fix
		}
		d.say("workflows", doctor.Warning, what, fix)
	}
	if len(found.Unread)+len(found.Jobs) > 0 {
		return
	}
	what := fmt.Sprintf("none of %d gives secrets to autonom/* branches", found.Files)
	if held {
		what += " while CI is held"
	}
	d.say("workflows", doctor.Healthy, what, "")
}
