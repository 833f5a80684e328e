package loop

// This file ties permissions to the options of a question.

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/spec"
)

// allGrants lists what people have allowed, by a command or by choosing an option.
func (r Round) allGrants() []evidence.Grant {
	grants := slices.Clone(r.Grants)
	for _, answer := range r.Answers {
		for _, grant := range answer.Grants {
			if !slices.Contains(grants, grant) {
				grants = append(grants, grant)
			}
		}
	}
	return grants
}

// notePermits lets each option of the record's questions say what it would allow.
func (r *run) notePermits() {
	rules := spec.Restrictions{Protected: r.config.Protected, NoDependencies: !r.config.NewDependencies}
	for _, f := range r.rec.Findings {
		grant, ok := guard.GrantFor(f)
		if ok && f.Severity == evidence.Block {
			rules.Refused = append(rules.Refused, grant)
		}
	}
	r.rec.Questions = rules.WithPermits(r.rec.Questions)
}
