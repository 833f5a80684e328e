package loop_test

import (
	"testing"

	"autonom/evidence"
)

func TestOnlyAMendedRaceIsProvenByTheDetector(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{
		configFile: "checks: [{run: go test ./...}]", "go.mod": "module count\n\ngo 1.24\n",
		"count.go":      "package count\n\nimport \"sync\"\n\nvar mu sync.Mutex\nvar n int\n\nfunc Inc() { n++ }\n",
		"count_test.go": "package count\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) {\nif Inc(); n == 0 {\nt.Fatal(n)\n}\n}\n",
	})
	const addTest = `cat >race_test.go <<'GO'
package count

import "testing"

func TestConcurrentInc(t *testing.T) {
	done := make(chan bool)
	go func() { Inc(); done <- true }()
	Inc()
	if <-done; n == 0 {
		t.Fatal(n)
	}
}
GO
`
	w.verify("", addTest+`sed -i 's/n++/mu.Lock(); n++; mu.Unlock()/' count.go`).ended(evidence.Verified, evidence.StopDone, 0)

	res := w.verify("", addTest+`sed -i 's/n++/n = n + 1/' count.go`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	has(t, res.card, "With the race detector")
	lacks(t, res.card, "Flaky")
}
