package githubtest

import "fmt"

// Enqueue puts a pull request into its base's merge queue, and returns the commit that must now pass the required checks.
func (r *Repo) Enqueue(by string, number int) (sha string, err error) {
	r.s.act(func() {
		i := r.mustPull(number)
		if sha, err = r.mergeResult(by, i); err != nil {
			return
		}
		base := r.tip(heads + i.pull.base)
		ref := fmt.Sprintf("%sgh-readonly-queue/%s/pr-%d-%s", heads, i.pull.base, number, base)
		if err = r.moveRef(by, ref, sha); err != nil {
			return
		}
		group := object{"head_sha": sha, "head_ref": ref, "base_sha": base, "base_ref": heads + i.pull.base}
		r.emit("merge_group", "checks_requested", by, object{"merge_group": group})
	})
	return sha, err
}

// RerunCheck is a person's click on "Re-run" beside the App's latest check on a commit.
func (r *Repo) RerunCheck(by, sha string) {
	r.s.act(func() {
		for _, k := range r.latestChecks(r.mustCommit(sha)) {
			if k.App != actionsApp {
				r.emit("check_run", "rerequested", by, object{"check_run": r.checkJSON(k)})
			}
		}
	})
}
