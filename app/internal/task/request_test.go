package task

import (
	"encoding/json"
	"testing"
)

func TestRequestThatWasStoredWithoutItsKindKeepsItsTask(t *testing.T) {
	for _, c := range []struct {
		stored string
		kind   Kind
		key    int
	}{
		{`{"issue": {"number": 7}}`, ForIssue, 7},
		{`{"issue": {"number": 7}, "bump": {"head": "abc"}}`, ForBump, 7},
		{`{"issue": {"number": -943616511}, "series": "schedule-weekly", "name": "schedule-weekly-20261228-0600"}`, ForSchedule, -943616511},
		{`{"issue": {"number": -1}, "series": "ci", "name": "ci-0a1b2c3"}`, ForRedCI, KeyOfBranch("autonom-ci-0a1b2c3")},
	} {
		var req Request
		err := json.Unmarshal([]byte(c.stored), &req)
		if err != nil || req.Kind != c.kind || req.Task().Key != c.key || req.Source().Issue != max(c.key, 0) {
			t.Errorf("%s: got %+v, %v", c.stored, req, err)
		}
	}
}
