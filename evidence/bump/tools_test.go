package bump

import (
	"strings"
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
			m := evidence.Member{Dependency: evidence.Dependency{Ecosystem: ecosystem, Name: "a", From: "1.1", To: "1.2", Direct: true}, Tool: true}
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

func TestMajorActionThatCIDoesNotRunPassesOnCalmNotes(t *testing.T) {
	ci := &evidence.CI{State: evidence.CIPassed, Workflows: map[string]evidence.Status{"ci.yml": evidence.Passed}}
	const runtime = "BREAKING CHANGE: runs on Node 24"
	for name, c := range map[string]struct {
		releases map[string]string
		doubted  bool
	}{
		"only the runtime moves": {map[string]string{"v2.0.0": "Faster uploads", "v3.0.0": runtime}, false},
		"a warning":              {map[string]string{"v2.0.0": "Hidden files are no longer sent", "v3.0.0": runtime}, true},
		"a major has no notes":   {map[string]string{"v3.0.0": runtime}, true},
		"no notes were read":     {nil, true},
	} {
		d := evidence.Dependency{Ecosystem: "actions", Name: "up/kit", From: "v1.2.0", To: "v3.0.0", Direct: true}
		m := evidence.Member{Dependency: d, Major: true, Analysed: true, Workflows: []string{"release.yml"}}
		m.Notes = ReadNotes(NoteSources{Dependency: d, Published: []string{"v2.0.0", "v3.0.0"}, Releases: c.releases})
		var j evidence.Judgement
		WeighCI(&j, []evidence.Member{m}, ci)
		if j.Has(evidence.Review) != c.doubted {
			t.Errorf("%s: got %+v", name, j.Findings)
		}
	}
}

func TestAModuleThatNoLongerLoadsIsOneFinding(t *testing.T) {
	m := evidence.Member{Dependency: evidence.Dependency{Name: "chalk", To: "5"}}
	for _, symbol := range []string{"red", "green"} {
		m.Uses = append(m.Uses, evidence.Use{
			Symbol: symbol, Change: evidence.UseRemoved, Places: []evidence.Place{{File: "package.json"}}, Sites: []evidence.Site{{File: "bench/a.js", Test: true}},
		})
	}
	if found := changedUses(m); len(found) != 1 || !strings.HasPrefix(found[0].Message, "`red` no longer loads") {
		t.Errorf("got %+v", found)
	}
}

func TestToolWhoseCheckFailsIsNotCalledUnused(t *testing.T) {
	m := evidence.Member{Dependency: evidence.Dependency{Name: "a", To: "2"}, Tool: true, UsedBy: []string{"lint"}}
	found, _ := Findings([]evidence.Member{m}, "")
	if len(found) != 1 || found[0].Severity != evidence.Review || found[0].Message != "the checks that use `a` 2 do not hold" {
		t.Errorf("got %+v", found)
	}
}

func TestUnusedPackageBeneathAToolIsAGap(t *testing.T) {
	for d, flagged := range map[evidence.Dependency]bool{
		{Ecosystem: "npm", Direct: true}: true, {Ecosystem: "npm"}: false, {Ecosystem: "go"}: true,
	} {
		d.Name, d.From, d.To = "a", "1.1", "1.2"
		found, gaps := Findings([]evidence.Member{{Dependency: d, Tool: true}}, "")
		if len(found) > 0 != flagged || strings.HasPrefix(gaps[0], "No check uses `a` 1.2") == flagged {
			t.Errorf("%+v: got %+v and %q", d, found, gaps)
		}
	}
}

func TestMajorVersionOfAnActionThatAnnouncesABreak(t *testing.T) {
	var many strings.Builder
	for _, part := range strings.Fields("paths names links keys caches tags logs files dates") {
		many.WriteString("- A security fix for " + part + "\n")
	}
	for notes, flagged := range map[string]bool{
		many.String(): false,
		many.String() + "- Breaking: uploads need a token.": true,
		"- Breaking: the runner's cache is no longer used.": true,
		"- Breaking: needs a runner of version 2.327.1.":    false,
		"## Breaking changes\n- Uploads now need a token.":  true,
		"- feat!: read the second format of the config":     true,
		"## Breaking changes\n- Runs on Node.js 24.":        false,
		"- _Upcoming breaking change_: v3 needs a token.":   false,
		"- No breaking changes.":                            false,
		"- Deprecates an old input.":                        false,
	} {
		m := evidence.Member{Dependency: evidence.Dependency{Ecosystem: "actions", Name: "up/kit", From: "v1.0.0", To: "v2.0.0"}, Analysed: true, Major: true}
		m.Notes = ReadNotes(NoteSources{Dependency: m.Dependency, Releases: map[string]string{"v2.0.0": notes}})
		if found := behaviour(m); len(found) > 0 != flagged {
			t.Errorf("%q: got %+v", notes, found)
		}
	}
}

func TestEachPackageIsToldOfOnce(t *testing.T) {
	direct := evidence.Member{Dependency: evidence.Dependency{Ecosystem: "cargo", Name: "a", From: "1.0.0", To: "1.1.0", Direct: true}, Analysed: true}
	direct.Runtime = evidence.Shift{Known: true, Changed: true, New: "1.71"}
	beneath := direct
	beneath.Name, beneath.Direct = "b", false
	found, gaps := Findings([]evidence.Member{direct, beneath, direct}, "")
	if len(found) != 1 || found[0].Symbol != "a" || len(gaps) == 0 || strings.Count(gaps[0], "`a`") != 1 {
		t.Errorf("got %+v and %q", found, gaps)
	}
}
