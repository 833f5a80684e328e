package bump

import (
	"testing"

	"autonom/evidence"
)

func TestWhatAToolIsStoppedFor(t *testing.T) {
	licence := func(now string) evidence.Member {
		return evidence.Member{Licence: evidence.Shift{Changed: true, Old: "MIT", New: now}}
	}
	script := func(old string) evidence.Member {
		return evidence.Member{InstallScript: evidence.Shift{Changed: true, Old: old, New: "postinstall: node a.js"}}
	}
	for name, c := range map[string]struct {
		member evidence.Member
		asTool evidence.Severity
	}{
		"a permissive licence":    {licence("ISC AND MIT"), evidence.Info},
		"another licence":         {licence("BUSL-1.1"), evidence.Review},
		"new code in its script":  {script("postinstall: node a.js"), evidence.Info},
		"its first script":        {script(""), evidence.Review},
		"a script's next command": {script("postinstall: node b.js"), evidence.Review},
	} {
		if got := facts(c.member)[0].Severity; got != evidence.Review {
			t.Errorf("%s, shipped: got %v", name, got)
		}
		c.member.Tool = true
		if got := facts(c.member)[0].Severity; got != c.asTool {
			t.Errorf("%s, of a tool: got %v", name, got)
		}
	}
}

func TestToolPassesOnlyIfItsOwnWorkflowDid(t *testing.T) {
	ci := &evidence.CI{State: evidence.CIPassed, Workflows: map[string]evidence.Status{"ci.yml": evidence.Passed}}
	for _, ecosystem := range []string{evidence.Tools, "python"} {
		for workflow, doubted := range map[string]bool{"ci.yml": false, "release.yml": true, "": true} {
			m := evidence.Member{Dependency: evidence.Dependency{Ecosystem: ecosystem, Name: "a", From: "1.1", To: "1.2"}, Tool: true}
			if workflow != "" {
				m.Workflows = []string{workflow}
			}
			var j evidence.Judgement
			j.Findings, _ = Findings([]evidence.Member{m}, "")
			if m.RestsOnCI() {
				WeighCI(&j, []evidence.Member{m}, ci)
			}
			if j.Has(evidence.Review) != doubted {
				t.Errorf("%s in %q: got %+v", ecosystem, workflow, j.Findings)
			}
		}
	}
}

func TestToolWhoseCheckFailsIsNotCalledUnused(t *testing.T) {
	m := evidence.Member{Dependency: evidence.Dependency{Name: "a", To: "2"}, Tool: true, UsedBy: []string{"lint"}}
	found, _ := Findings([]evidence.Member{m}, "")
	if len(found) != 1 || found[0].Severity != evidence.Review || found[0].Message != "the checks that use `a` 2 do not hold" {
		t.Errorf("got %+v", found)
	}
}
