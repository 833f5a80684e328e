package report

import (
	"slices"
	"testing"

	"autonom/evidence"
)

func TestAFlakeOutlastsAPassButNotAFailure(t *testing.T) {
	passed := Test{Status: evidence.Passed}
	flaky := Test{Status: evidence.Passed, Flaky: true}
	failed := Test{Status: evidence.Failed}
	id := ID{"s", "a"}
	for _, c := range []struct{ first, second, want Test }{
		{passed, flaky, flaky}, {flaky, passed, flaky}, {flaky, failed, failed}, {failed, flaky, failed},
	} {
		var r, other Report
		r.Add(id, c.first)
		other.Add(id, c.second)
		r.Merge(&other)
		if got := r.Get(id); got != c.want {
			t.Errorf("%+v and %+v give %+v", c.first, c.second, got)
		}
	}
}

func TestIDsAreTheCallersOwnAndFollowTheReport(t *testing.T) {
	var r Report
	a, b := ID{"s", "a"}, ID{"s", "b"}
	r.Add(b, Test{Status: evidence.Passed})
	clear(r.IDs())
	if got := r.IDs(); !slices.Equal(got, []ID{b}) {
		t.Errorf("after a caller changed its list: %v", got)
	}
	r.Add(a, Test{Status: evidence.Passed})
	if got := r.With(evidence.Passed); !slices.Equal(got, []ID{a, b}) {
		t.Errorf("after one more test: %v", got)
	}
}
