package spec

import (
	"cmp"

	"autonom/evidence"
)

// maxProbes is how many probes of one report are run.
const maxProbes = 5

// Probes reads the names and commands in a builder's probe report.
func Probes(report []byte) ([]evidence.Probe, error) {
	fields, err := decodeReport(report)
	var probes []evidence.Probe
	for _, item := range listOf(fields["probes"]) {
		probe, _ := item.(map[string]any)
		if command := textOf(probe["command"], maxSummary); command != "" && len(probes) < maxProbes {
			probes = append(probes, evidence.Probe{Name: cmp.Or(textOf(probe["name"], maxRemark), command), Command: command})
		}
	}
	return probes, err
}
