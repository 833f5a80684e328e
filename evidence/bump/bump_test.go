package bump

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/report"
)

type files map[string]string

func (f files) tree() fs.FS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

const (
	isc = `ISC License

Copyright (c) 2020 Example Org

Permission to use, copy, modify, and/or distribute this software for any purpose with or without fee is hereby granted,
provided that the above copyright notice and this permission notice appear in all copies.

THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES WITH REGARD TO THIS SOFTWARE INCLUDING ALL
IMPLIED WARRANTIES OF MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE AUTHOR BE LIABLE FOR ANY SPECIAL, DIRECT,
INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY DAMAGES WHATSOEVER RESULTING FROM LOSS OF USE, DATA OR PROFITS, WHETHER IN AN
ACTION OF CONTRACT, NEGLIGENCE OR OTHER TORTIOUS ACTION, ARISING OUT OF OR IN CONNECTION WITH THE USE OR PERFORMANCE OF
THIS SOFTWARE.
`
	mpl = `This Source Code Form is subject to the terms of the Mozilla Public License, v. 2.0.
If a copy of the MPL was not distributed with this file, You can obtain one at http://mozilla.org/MPL/2.0/.`
)

func TestLicenceIsKnownByItsContent(t *testing.T) {
	base := files{"LICENSE": isc}
	own := files{"COPYING": "Copyright 2020 Example Org\nUse it at home."}
	for _, c := range []struct {
		name          string
		before, after files
		want          string // how the new terms start, if they changed
	}{
		{"renamed and reflowed", base, files{"LICENSES/ISC.txt": strings.ReplaceAll(isc, ", ", ",\r\n")}, ""},
		{"a new year, holder and title", base, files{"licence.md": strings.NewReplacer("2020 Example", "2020-2026 Other", "ISC License", "# Licence").Replace(isc)}, ""},
		{"declared too", base, files{"LICENSE": isc, "package.json": `{"license": "ISC"}`, "license.go": "package x", "testdata/LICENSE": mpl}, ""},
		{"a first, permissive name", base, files{"LICENSE": isc, "METADATA": "License-Expression: PSF-2.0"}, ""},
		{"a first, stricter name", base, files{"LICENSE": isc, "METADATA": "License-Expression: BUSL-1.1"}, "BUSL-1.1 AND ISC"},
		{"a second licence", base, files{"LICENSE.ISC": isc, "LICENSE.MPL-2.0": mpl}, "ISC AND MPL-2.0"},
		{"copyleft in a part", base, files{"LICENSE": isc, "part/COPYING": mpl}, "ISC AND MPL-2.0"},
		{"a bundled notice", base, files{"LICENSE": isc + "\n# Licenses of bundled dependencies\n> You must keep this.\n" + isc}, ""},
		{"bundled copyleft", base, files{"LICENSE": isc + "\n# Bundled dependencies:\n" + mpl}, "ISC AND MPL-2.0"},
		{"a new author", base, files{"LICENSE": isc, "licenses/AUTHORS": "Example Org, for the May release"}, ""},
		{"removed", base, files{"a.go": ""}, "none"},
		{"a clause after it", base, files{"LICENSE": isc + "\nYou may not sell the software."}, "ISC AND unrecognised terms"},
		{"a clause before it", base, files{"LICENSE": strings.Replace(isc, "Org", "Org\n\nCommercial use is prohibited.", 1)}, "ISC AND unrecognised terms"},
		{"a clause after the holder", base, files{"LICENSE": strings.Replace(isc, "Org", "Org. Not for resale.", 1)}, "ISC AND unrecognised terms"},
		{"a clause inside it", base, files{"LICENSE": strings.Replace(isc, "any purpose", "any non-commercial purpose", 1)}, "unrecognised terms"},
		{"declared otherwise", files{"package.json": `{"licenses": [{"type": "MIT"}]}`}, files{"package.json": `{"license": "BUSL-1.1"}`}, "BUSL-1.1"},
		{"a choice taken away", files{"package.json": `{"license": "(MIT OR GPL-3.0)"}`}, files{"package.json": `{"license": "MIT AND GPL-3.0"}`}, "GPL-3.0 AND MIT"},
		{"own terms, kept", own, files{"LICENSE": "Copyright 2026 Other Org\nUse it\nat home."}, ""},
		{"own terms, changed", own, files{"COPYING": "Use it at work."}, "unrecognised terms"},
	} {
		got := Licence(c.before.tree(), c.after.tree())
		if !got.Known || got.Changed != (c.want != "") || !strings.HasPrefix(got.New, c.want) || got.Changed && got.Old == got.New {
			t.Errorf("%s: got %+v, want %q", c.name, got, c.want)
		}
	}
	if Licence(nil, base.tree()).Known {
		t.Error("a version that is not at hand has a known licence")
	}
}

func quoted(n evidence.Notes) string {
	var lines []string
	for _, q := range n.Quotes {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%v", q.Version, q.Text, q.Symbol, q.Warns))
	}
	return strings.Join(lines, "\n")
}

var kit = evidence.Dependency{Ecosystem: "npm", Name: "@x/kit", From: "1.0.0", To: "1.2.0", Direct: true}

func TestChangelogHeadings(t *testing.T) {
	for _, style := range []string{"## [N] - 2024-01-02", "# [vN](https://g.test/compare/v0.1.0...v9.0.0) (2024-01-02)", "N / 2024-01-02\n======",
		"### Version N", "## @x/kit@N", "**N**", "vN (2 May 2024)", "## 2024-01-02, Release N", "* N:", "## <small>N (2024-01-02)</small>"} {
		at := func(version string) string { return "\n" + strings.Replace(style, "N", version, 1) + "\n" }
		text := "## Unreleased\n- Breaking: later" + at("1.2.0") + "### Upgrade to Go 1.1\n- Security fix\n  for paths" + at("1.0.0") + "- Breaking: earlier"
		got := ReadNotes(NoteSources{Dependency: kit, Package: files{"History.md": text}.tree(), Published: []string{"1.2.0", "1.1.0", "1.2.0-rc.1", "1.0.0", "2.0.0"}})
		if quoted(got) != "1.2.0|Security fix for paths||true" || fmt.Sprint(got.Versions, got.Missing) != "[1.1.0 1.2.0] [1.1.0]" {
			t.Errorf("%q: got %+v", style, got)
		}
	}
}

func TestNotesOfAnOlderMajorBelongToNoLaterVersion(t *testing.T) {
	text := "## v1: what's new\n### v1.2.0\n#### v0 users\n- Security fix\n## v0: what's new\n### Breaking changes\n- All of it"
	got := ReadNotes(NoteSources{Dependency: kit, Package: files{"README.md": text}.tree()})
	if quoted(got) != "1.2.0|Security fix||true" {
		t.Errorf("got %+v", got)
	}
}

func TestOddVersionHasMissingNotes(t *testing.T) {
	for _, to := range []string{"1a2b3c4@sha256:00ff", "v20240101a", "1.x.2"} {
		got := ReadNotes(NoteSources{Dependency: evidence.Dependency{Ecosystem: "docker", Name: "kit", From: "0.9", To: to}})
		if len(got.Versions) != 1 || len(got.Missing) != 1 {
			t.Errorf("%s: got %+v", to, got)
		}
	}
}

func TestQuotesNameAUsedSymbolOrWarn(t *testing.T) {
	got := ReadNotes(NoteSources{Dependency: kit, Symbols: []string{"parse", "kit.ToIntE", "default"}, Releases: map[string]string{
		"@x/kit@1.1.0": "- We parse faster, with no breaking changes\n- ToIntE takes\u202e [floats](https://g.test/1)\n### BREAKING\n- `parse` trims<!-- hidden -->",
		"kit-v1.2.0":   "The default timeout is now 5 s\n\n- " + strings.Repeat("no longer ", 100),
		"other@1.2.0":  "Breaking: another package",
		"v1.2.0":       "Breaking: the repository's main package",
	}})
	want := "1.1.0|BREAKING: parse trims|parse|true\n1.1.0|ToIntE takes floats|kit.ToIntE|false\n1.2.0|The default timeout is now 5 s||true\n" +
		"1.2.0|" + strings.Repeat("no longer ", 100)[:maxQuote-1] + "…||true"
	if quoted(got) != want || got.Missing != nil {
		t.Errorf("got\n%s\nwant\n%s\nmissing %v", quoted(got), want, got.Missing)
	}
}

func TestEachMemberGetsItsOwnNotesFromThePull(t *testing.T) {
	dependabot := func(name, note string) string {
		return "Updates `" + name + "` from 1.0.0 to 1.2.0\n<details>\n<summary>Release notes</summary>\n" +
			"<p><em>Sourced from <a href=\"https://g.test\">its releases</a>.</em></p>\n<blockquote>\n<h2>v1.2.0</h2>\n<ul>\n<li>" + note + " <code>a &lt;b&gt;</code></li>\n</ul>\n" +
			"<h2>v1.0.0</h2>\n<p>Breaking: earlier</p>\n</blockquote>\n</details>\n<details>\n<summary>Commits</summary>\n<ul>\n<li>1.2.0</li>\n<li>security commit</li>\n</ul>\n</details>\n"
	}
	renovate := func(name, note string) string {
		return "<details>\n<summary>x/mono (@&#8203;" + name[1:] + ")</summary>\n\n### [`v1.2.0`](https://g.test)\n\n[Compare Source](https://g.test)\n\n- " + note + " `a &lt;b&gt;`\n\n</details>\n"
	}
	for _, bot := range []func(name, note string) string{dependabot, renovate} {
		body := bot("@y/kit", "Breaking: theirs") + bot("@x/kit", "Breaking: ours") + "\n---\n\n### Configuration\n\nSecurity schedule"
		if got := quoted(ReadNotes(NoteSources{Dependency: kit, PullBody: body})); got != "1.2.0|Breaking: ours a <b>||true" {
			t.Errorf("got %s from\n%s", got, body)
		}
	}
}

func harmless() evidence.Member {
	return evidence.Member{Dependency: kit, File: "package.json", Line: 3, Analysed: true,
		Licence: evidence.Shift{Known: true}, Deprecated: evidence.Observation{Status: evidence.Passed}}
}

func TestWhatNeedsAReview(t *testing.T) {
	lint := []string{"lint"}
	type member = evidence.Member
	changed, failed := evidence.Shift{Known: true, Changed: true}, evidence.Observation{Status: evidence.Failed}
	use := func(change evidence.UseChange, inTest bool) []evidence.Use {
		return []evidence.Use{{Symbol: "parse", Change: change, Sites: []evidence.Site{{File: "a.js", Line: 7, Test: inTest}}}}
	}
	tested, raised := use(evidence.UseCode, false), evidence.Shift{Known: true, Changed: true, New: ">=20"}
	tested[0].Tested = true
	for _, c := range []struct {
		want string
		edit func(*member)
	}{
		{"", func(*member) {}},
		{"", func(m *member) {
			m.Notes = evidence.Notes{Missing: []string{"1.2.0"}, Quotes: []evidence.Quote{{Warns: true}}}
		}},
		{"", func(m *member) { m.To, m.Analysed = "", false }},
		{"review dependency_symbol_removed a.js:7", func(m *member) { m.Uses = use(evidence.UseRemoved, true) }},
		{"review dependency_signature a.js:7", func(m *member) { m.Uses = use(evidence.UseSignature, false) }},
		{"review dependency_default a.js:7", func(m *member) { m.Uses = use(evidence.UseDefault, false) }},
		{"info dependency_code a.js:7", func(m *member) { m.Uses = use(evidence.UseCode, true) }},
		{"info dependency_code a.js:7; info dependency_more package.json:3", func(m *member) { m.Uses, m.MoreUses = use(evidence.UseCode, true), 2 }},
		{"info dependency_code a.js:7", func(m *member) { m.Uses = tested }},
		{"review dependency_more package.json:3; info dependency_code a.js:7", func(m *member) { m.Uses, m.MoreUses = tested, 2 }},
		{"review dependency_code a.js:7", func(m *member) { m.Uses, m.Notes.Quotes = tested, []evidence.Quote{{Warns: true, Symbol: "parse"}} }},
		{"review dependency_stale_bundle dist/index.js:0", func(m *member) { m.StaleBundle = "dist/index.js" }},
		{"info dependency_deprecated package.json:3", func(m *member) { m.Deprecated, m.Direct = failed, false }},
		{"", func(m *member) { m.Tool, m.Analysed, m.UsedBy, m.HeldBy = true, false, lint, lint }},
		{"", func(m *member) { m.OtherPlatform, m.Analysed = true, false }},
		{"review dependency_runtime package.json:3", func(m *member) { m.Runtime, m.Promised = raised, ">=18" }},
		{"info dependency_runtime package.json:3", func(m *member) { m.Runtime, m.Promised = raised, ">=22" }},
		{"info dependency_runtime package.json:3", func(m *member) { m.Runtime, m.Promised, m.Tool, m.UsedBy, m.HeldBy = raised, ">=18", true, lint, lint }},
		{"review dependency_licence package.json:3", func(m *member) { m.Licence = changed }},
		{"review dependency_retracted package.json:3", func(m *member) { m.Retracted = failed }},
		{"review dependency_deprecated package.json:3", func(m *member) { m.Deprecated = failed }},
		{"review dependency_install_script package.json:3", func(m *member) { m.InstallScript = changed }},
		{"review dependency_not_analysed package.json:3", func(m *member) { m.Analysed = false }},
		{"review dependency_tool_not_run package.json:3", func(m *member) { m.Tool, m.UsedBy = true, []string{"lint"} }},
		{"info dependency_runtime package.json:3", func(m *member) { m.Runtime = changed }},
		{"info dependency_note package.json:3", func(m *member) { m.Notes.Quotes = []evidence.Quote{{Warns: true, Symbol: "parse"}} }},
	} {
		m := harmless()
		c.edit(&m)
		found, _ := Findings([]member{m}, "")
		var got []string
		for _, f := range found {
			got = append(got, fmt.Sprintf("%s %s %s:%d", f.Severity, f.Kind, f.File, f.Line))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestFindingSaysWhatTheTestsRan(t *testing.T) {
	members := []evidence.Member{harmless()}
	members[0].Uses = []evidence.Use{{Symbol: "parse", Change: evidence.UseCode, Sites: []evidence.Site{{File: "a.js", Line: 7}},
		Places: []evidence.Place{{Symbol: "trim", File: "lib.js", Line: 2, CoverKey: "kit/lib.js", Lines: []int{3, 4, 5}}}}}
	if got := ToCover(members); !slices.Equal(got, []string{"a.js", "kit/lib.js"}) {
		t.Errorf("covers %v", got)
	}
	for want, covered := range map[string]report.Coverage{
		"whether a test runs this call was not measured":            nil,
		"no test runs this call":                                    {"a.js": {7: false}},
		"a test runs this call, and tests run 1 of 2 changed lines": {"a.js": {7: true}, "kit/lib.js": {3: true, 4: false, 9: true}},
	} {
		Measure(members, covered, true)
		found, _ := Findings(members, "")
		if want = "`parse` runs changed code in `@x/kit` 1.2.0 (`trim` at lib.js:2); " + want; found[0].Message != want || found[0].Symbol != "parse" {
			t.Errorf("got %+v, want %s", found[0], want)
		}
	}
}

func TestManifestsAreTheTruthAndNotTheTitle(t *testing.T) {
	for title, contradicted := range map[string]bool{
		"Bump @x/kit from 1.0.0 to 1.2.0 in /web":     false,
		"fix(deps): update dependency @x/kit to v1":   false,
		"Bump the tools group with 2 updates":         false,
		"Update linters to v9":                        false,
		"Bump @x/kit from 1.0.0 to 1.1.0":             true,
		"Update dependency @x/kit to v2":              true,
		"build(deps): bump other from 1.0.0 to 1.2.0": true,
	} {
		found, _ := Findings([]evidence.Member{harmless()}, title)
		if (len(found) == 1 && found[0].Severity == evidence.Info) != contradicted {
			t.Errorf("%s: got %+v", title, found)
		}
	}
}

func TestLargeBumpStaysShort(t *testing.T) {
	members := slices.Repeat([]evidence.Member{{Dependency: evidence.Dependency{Name: "deep", From: "1", To: "2"}, Notes: evidence.Notes{Missing: []string{"2"}}}}, 50)
	for i := range members {
		members[i].Name += fmt.Sprint(i)
	}
	found, gaps := Findings(members, "")
	if text := fmt.Sprint(found, gaps); len(found) != 1 || len(gaps) != 1 || len(text) > 400 || !strings.Contains(text, "47 more") {
		t.Errorf("got %s", text)
	}
}
