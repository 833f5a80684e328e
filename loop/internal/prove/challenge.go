package prove

import (
	"crypto/rand"
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
)

// newCanary makes a word that code under test cannot know beforehand, nor tell by its shape.
func newCanary() string {
	word := make([]byte, 20)
	_, _ = rand.Read(word) // it never fails
	for i, b := range word {
		word[i] = 'a' + b%26
	}
	return string(word[:12+word[19]%8])
}

// challenge disbelieves a result that did not report its planted failure.
func (t *trial) challenge(c config.Check, res *report.Result) {
	if res.Challenge != evidence.Failed {
		return
	}
	severity, when := evidence.Review, ", with or without the change"
	if t.base.results[c.Name].Challenge != evidence.Failed {
		severity, when = evidence.Block, ""
		res.Report, res.Cut = nil, "its report is not believed"
	}
	if !slices.ContainsFunc(t.Findings, func(f evidence.Finding) bool { return f.Kind == "report_disbelieved" && f.Symbol == c.Name }) {
		t.find(severity, "report_disbelieved", c.Name, "the runner did not report a test that was planted to fail%s, so its passes show nothing", when)
	}
}
