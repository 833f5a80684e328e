package evidence

import "slices"

// A Measurement is the proof of a kind of change for which no test has to fail beforehand.
type Measurement struct {
	// Subject names what was measured: tests, or a command.
	Subject Names `json:"subject"`
	// Holds is set if it proves the change.
	Holds bool `json:"holds"`

	// NewLines counts the product's lines that the tests run with the change, and did not without it.
	NewLines int `json:"new_lines,omitempty"`
	// Base and Head are the repeated runs of a flaky test, or of a workload.
	Base Series `json:"base,omitzero"`
	Head Series `json:"head,omitzero"`
}

// A Series is repeated runs on one side.
type Series struct {
	Runs   int `json:"runs"`
	Failed int `json:"failed"`
	// Seconds is the time of each run, if they were timed.
	Seconds []float64 `json:"seconds,omitempty"`
}

// Fastest is the shortest time. Like Median and Slowest, it needs a timed run.
func (s Series) Fastest() float64 { return slices.Min(s.Seconds) }

// Slowest is the longest time.
func (s Series) Slowest() float64 { return slices.Max(s.Seconds) }

// Median is the middle time.
func (s Series) Median() float64 {
	sorted := slices.Sorted(slices.Values(s.Seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
