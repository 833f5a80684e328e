package judge_test

import (
	"testing"

	"autonom/evidence/judge"
)

func TestOnlyARedTestThatCouldPassKeepsUnprovenWorkFromReview(t *testing.T) {
	beside := func(red string) func(*judge.Case) {
		return func(c *judge.Case) {
			c.Existing, tryout(c).Without = false, runs("new")
			both(c, red, red)
		}
	}
	try(t, map[string]row{
		"it may be the task's": {beside("total:wrong"), "stopped fail"},
		"it needs the network": {beside("fetch:ENOTFOUND"), "needs_review pass no_proof"},
	})
}
