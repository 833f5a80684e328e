// Package ci tells upkeep of a GitHub workflow from a change that could make it check less, or give it more power.
//
// It knows a short list of ordinary commands, actions and settings. Whatever else changes is a concern.
package ci

import (
	"cmp"
	"slices"

	"autonom/evidence/guard/internal/settings"
	"autonom/evidence/internal/brief"
)

// Concern says why a change to a workflow is more than upkeep, or is empty. A version that does not exist is nil.
func Concern(before, after []byte) string {
	now, err := read(after)
	if err != nil {
		return "it cannot be read as a workflow"
	}
	old, err := read(before)
	if err != nil {
		old = workflow{} // it ran nothing
	}
	return cmp.Or(checksLess(old, now), gainsPower(old, now))
}

func code(text string) string { return brief.Code(text, 61) }

func checksLess(old, now workflow) string {
	for _, was := range old.jobs {
		for _, check := range was.deeds {
			if !check.checks(old.triggers.seeChanges()) {
				continue
			}
			if event := old.triggers.beyond(now.triggers); event != "" && len(now.jobs) > 0 {
				return "its checks run on fewer " + code(event) + " events"
			}
			if why := now.loses(was, check); why != "" {
				return why
			}
		}
	}
	return ""
}

// loses says how a check of an old job fares worse, unless some job still runs it as before.
func (w workflow) loses(was job, check deed) string {
	why := code(check.what) + " is removed or changed"
	for _, j := range w.jobs {
		for _, d := range j.deeds {
			if !settings.Widens(check.what, d.what) {
				continue
			}
			dropped := missing(was.matrix, j.matrix)
			switch {
			case !d.asOftenAs(check):
				why = code(check.what) + " runs under another condition, or may fail"
			case d.setting != check.setting || j.setting != was.setting:
				why = code(check.what) + " runs with other settings"
			case dropped != "":
				why = code(check.what) + " no longer runs for " + code(dropped)
			default:
				return ""
			}
		}
	}
	return why
}

func gainsPower(old, now workflow) string {
	for _, j := range now.jobs {
		if why := old.exceededBy(j, now); why != "" {
			return why
		}
		if event := now.triggers.beyond(old.triggers); event != "" && j.privileged() {
			return "a job with secrets or write access runs on more " + code(event) + " events"
		}
	}
	return ""
}

// exceededBy compares a job of the new workflow with its old version. One with a new name may be any job that is gone.
func (w workflow) exceededBy(j job, now workflow) string {
	if was, ok := w.job(j.id); ok {
		return w.gain(was, j)
	}
	for _, was := range w.jobs {
		_, stays := now.job(was.id)
		if !stays && w.gain(was, j) == "" {
			return ""
		}
	}
	return w.gain(job{powers: []string{defaultToken}}, j)
}

// gain says what a job may do that its old version in w could not.
func (w workflow) gain(was, j job) string {
	if power := missing(j.powers, was.powers); power != "" {
		return "a job gains " + power
	}
	if value := missing(j.oddValues, was.oddValues); value != "" {
		return "a job gains the setting " + code(value)
	}
	for _, d := range j.deeds {
		sameDeed := func(old deed) bool { return old.what == d.what }
		inJob := slices.ContainsFunc(was.deeds, func(old deed) bool { return sameDeed(old) && old.asOftenAs(d) })
		inWorkflow := slices.ContainsFunc(w.jobs, func(other job) bool { return slices.ContainsFunc(other.deeds, sameDeed) })
		switch {
		case inJob, d.setsUp():
		case j.privileged():
			return "a job with secrets or write access now runs " + code(d.what)
		case !inWorkflow && !d.ordinary():
			return "it now runs " + code(d.what)
		}
	}
	if j.privileged() && missing(was.needs, j.needs) != "" {
		return "a job with secrets or write access waits for fewer others"
	}
	return ""
}

// missing returns the first element of a that b lacks, or "".
func missing(a, b []string) string {
	for _, element := range a {
		if !slices.Contains(b, element) {
			return element
		}
	}
	return ""
}
