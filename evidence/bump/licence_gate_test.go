package bump

import (
	"slices"
	"testing"

	"autonom/evidence"
)

func TestOnlyALicenceWithNewDutiesFailsTheGate(t *testing.T) {
	for licence, wrong := range map[string]bool{
		"ISC": false, "Apache-2.0 OR MIT": false,
		"none": true, "BUSL-1.1": true, "GPL-3.0 AND MIT": true, "MIT AND unrecognised terms (aaec0dc4)": true,
	} {
		found := facts(evidence.Member{Licence: evidence.Shift{Known: true, Changed: true, Old: "MIT", New: licence}})
		if len(found) != 1 || found[0].Severity != evidence.Review || slices.ContainsFunc(found, evidence.Finding.FailsGate) != wrong {
			t.Errorf("%s: got %+v", licence, found)
		}
	}
}
