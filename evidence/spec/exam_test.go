package spec

import (
	"fmt"
	"testing"
)

func TestExamMayOnlyQuoteTheTask(t *testing.T) {
	const task = "With 25 items, `paginate` reports **2** pages.\nIt should be 3 pages."
	for quotation, kept := range map[string]bool{
		"It should be 3 pages":          true,
		"paginate reports 2 pages":      true,
		"With 25 items … should be 3":   true,
		"It should be 4 pages":          false,
		"should be 3 pages, rounded up": false,
		"...":                           false,
	} {
		claims, err := ExamClaims(fmt.Appendf(nil, `{"tests": [{"name": "a", "kind": "Change", "because": %q}]}`, quotation), task)
		if err != nil || len(claims) != 1 || claims[0].Kind != "change" || (claims[0].Because != "") != kept {
			t.Errorf("%q gave %+v, %v", quotation, claims, err)
		}
	}
}
