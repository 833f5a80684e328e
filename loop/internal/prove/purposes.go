package prove

// These tell a reader of the logs why an experiment ran.
const (
	toTellFlakes = "a rerun, to tell a flake from a failure"
	toProve      = "the proof, which should fail without the change and pass with it"
	toReplay     = "the base's version of the tests, on the change"
	toMeasure    = "a measurement, which compares the change with the base"
	toBisect     = "a part of the group of dependencies, to find the one that breaks it"
	toExamine    = "a run of the independent tests"
)
