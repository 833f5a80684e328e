package doctor

import (
	"context"
	"fmt"
	"strings"

	"autonom/loop"
)

// builder tries the builder's key, and whether it starts. With no key nobody means to use it yet, so its faults are warnings.
func (d *doctor) builder(ctx context.Context, rehearsal *loop.Rehearsal) {
	const verifyWorks = " `autonom verify` works without a builder."
	keyed := d.opts
	keyed.AnthropicKey, keyed.OpenAIKey = "none", "none"
	_, asIs := d.opts.ChooseBuilder()
	agent, withKey := keyed.ChooseBuilder()
	keyless := asIs != nil && (withKey == nil || withKey.Error() != asIs.Error())
	if keyless {
		d.tell(advised("builder key", Warning, asIs, verifyWorks))
	} else if asIs == nil {
		d.tryKeys(ctx, agent)
	}
	switch {
	case withKey != nil && keyless:
		d.tell(advised("builder", Warning, withKey, ""))
		return
	case withKey != nil:
		d.tell(advised("builder", Failure, withKey, ""))
		return
	case rehearsal == nil:
		d.tell(Diagnosis{Subject: "builder", What: "not tried without a sandbox"})
		return
	case d.mirror != nil: // a builder command may be a script of the repository's
		if err := rehearsal.Workspace.Checkout(ctx, d.base.Commit); err != nil {
			d.fail("builder", err)
			return
		}
	}
	start, err := agent.Start(ctx, rehearsal.Workspace)
	switch {
	case err != nil && keyless:
		problem := loop.ProblemOf(err)
		d.tell(Diagnosis{Subject: "builder", Health: Warning, What: problem.What, Log: problem.Log, Fix: problem.Next})
	case err != nil:
		d.fail("builder", err)
	case !start.Started:
		d.tell(Diagnosis{Subject: "builder", What: "its programs are installed; it was not started, since only a sandbox keeps it from a model"})
	case start.Trouble != "":
		d.tell(Diagnosis{Subject: "builder", Health: Warning, What: "the command started with no model to call, but " + start.Trouble, Log: start.Log,
			Fix: "Have it exit 0 in a phase that it does not know; AUTONOM_PHASE was doctor."})
	default:
		what := agent.Name + " starts"
		if version, _, _ := strings.Cut(strings.TrimSpace(start.Log), "\n"); d.opts.BuilderCmd == "" {
			what += fmt.Sprintf(": %.80s", version)
		}
		d.tell(Diagnosis{Subject: "builder", Health: Healthy, What: what})
	}
}

// advised splits an error of the form "cause; next step".
func advised(subject string, health Health, err error, more string) Diagnosis {
	what, fix, found := strings.Cut(err.Error(), "; ")
	if found {
		fix = strings.ToUpper(fix[:1]) + fix[1:] + "."
	}
	return Diagnosis{Subject: subject, Health: health, What: what, Fix: strings.TrimSpace(fix + more)}
}
