package bump

import (
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
)

// Findings says what a person must look at in a bump whose members have been
// inspected and measured, and what could not be found out. It never blocks.
// title is that of the bump's pull request, or empty.
func Findings(members []evidence.Member, title string) (findings []evidence.Finding, gaps []string) {
	var unread, untried, failing []evidence.Member // each told of together
	for _, m := range members {
		findings = slices.Concat(findings, changedUses(m), m.Findings, advisories(m))
		if m.To == "" {
			continue
		}
		findings = append(findings, facts(m)...)
		findings = append(findings, requirement(m)...)
		switch {
		case m.Tool && len(m.HeldBy) == 0 && len(m.UsedBy) > 0:
			failing = append(failing, m)
		case isUnused(m) && !isBeneathATool(m):
			untried = append(untried, m)
		case m.Tool || m.Analysed || m.OtherPlatform || m.LeftToCI():
		case m.Direct:
			findings = append(findings, notAnalysed(m))
		default:
			unread = append(unread, m)
		}
		if m.OnlyNames || m.IsAction() {
			findings = append(findings, behaviour(m)...)
		} else {
			findings = append(findings, warnings(m)...)
		}
	}
	if len(unread) > 0 {
		findings = append(findings, notAnalysed(unread...))
	}
	if len(failing) > 0 {
		findings = append(findings, aboutTools(failing, "the checks that use %s do not hold"))
	}
	if len(untried) > 0 {
		findings = append(findings, aboutTools(untried, "no check uses %s, which only the repository's tools load. Add a check that does, or try it by hand"))
	}
	findings = append(findings, titleMismatch(members, title)...)
	slices.SortStableFunc(findings, func(a, b evidence.Finding) int { return a.Severity.Compare(b.Severity) })
	return distinct(findings), unknowns(members)
}

// distinct drops what is said again, as where two projects install the same package.
func distinct[T comparable](all []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(all, func(one T) bool {
		again := seen[one]
		seen[one] = true
		return again
	})
}

// isUnused reports whether a member is a tool that neither a check nor a workflow runs.
func isUnused(m evidence.Member) bool { return m.Tool && len(m.UsedBy) == 0 && !m.RestsOnCI() }

// isBeneathATool reports whether only a tool's own range asks for a member. Go marks the tools themselves as indirect.
func isBeneathATool(m evidence.Member) bool { return m.Tool && !m.Direct && m.Ecosystem != "go" }

// about is a finding at the place that moves m.
func about(m evidence.Member, kind string, severity evidence.Severity, format string, args ...any) evidence.Finding {
	return evidence.Finding{Kind: kind, Severity: severity, File: m.File, Line: m.Line, Symbol: m.Name, Message: fmt.Sprintf(format, args...)}
}

func code(text string) string { return "`" + plain(text) + "`" }

func release(m evidence.Member) string { return strings.TrimSpace(code(m.Name) + " " + plain(m.To)) }

// isUnloadable reports whether a name is lost with its whole module, as when that becomes an ES module.
func isUnloadable(u evidence.Use) bool {
	return u.Change == evidence.UseRemoved && len(u.Places) > 0 && u.Places[0].File == "package.json"
}

func changedUses(m evidence.Member) []evidence.Finding {
	var found []evidence.Finding
	rest := evidence.Review // unless the member needs a review anyway
	for i, u := range m.Uses {
		if isUnloadable(u) && !u.Shipped() && slices.ContainsFunc(m.Uses[:i], isUnloadable) {
			continue // One cause takes all of a module's names.
		}
		kind, what := "dependency_code", "runs changed code"
		switch u.Change {
		case evidence.UseRemoved:
			kind, what = "dependency_symbol_removed", "is removed"
			if isUnloadable(u) {
				what = "no longer loads as it did"
			}
		case evidence.UseSignature:
			kind, what = "dependency_signature", "has a new signature"
		case evidence.UseDefault:
			kind, what = "dependency_default", "has a changed default or constant"
		}
		f := about(m, kind, evidence.Review, "%s %s in %s", code(u.Symbol), what, release(m))
		f.Symbol = u.Symbol
		if len(u.Sites) > 0 {
			f.File, f.Line = u.Sites[0].File, u.Sites[0].Line
		}
		if len(u.Places) > 0 {
			p := u.Places[0]
			f.Old, f.New = p.Old, p.New
			f.Message += fmt.Sprintf(" (%s at %s:%d", code(p.Symbol), plain(p.File), p.Line)
			if len(u.Places) > 1 {
				f.Message += ", and elsewhere"
			}
			f.Message += ")"
		}
		// A test that fails is a failure of its own. One that needs a removed symbol and does not fail was not run.
		onlyTests := len(u.Sites) > 0 && !u.Shipped() && u.Change != evidence.UseRemoved
		warned := slices.ContainsFunc(m.Notes.Quotes, func(q evidence.Quote) bool { return q.Warns && concerns(q, u) })
		switch {
		case onlyTests:
			f.Severity = evidence.Info
			f.Message += "; only tests or benchmarks use it"
		case u.Tested && !warned:
			f.Severity = evidence.Info
			f.Message += "; passing tests run the call and every changed line"
		default:
			f.Message += "; " + tested(u)
			rest = evidence.Info
		}
		found = append(found, f)
	}
	if m.MoreUses > 0 {
		// Uses outside the tests are listed first.
		if n := len(m.Uses); n > 0 && !m.Uses[n-1].Shipped() && m.Uses[n-1].Change.Compare(evidence.UseSignature) > 0 {
			rest = evidence.Info
		}
		found = append(found, about(m, "dependency_more", rest, "%s changes %d more of the symbols that this repository uses", release(m), m.MoreUses))
	}
	return found
}

func tested(u evidence.Use) string {
	site := "whether a test runs this call was not measured"
	switch u.SiteRun {
	case evidence.Failed:
		return "no test runs this call"
	case evidence.Passed:
		site = "a test runs this call"
	}
	switch {
	case u.Doubt != "":
		return fmt.Sprintf("%s, and tests run %d of %d changed lines, but %s", site, u.ChangedLinesRun, u.ChangedLines, u.Doubt)
	case u.ChangedLines > 0:
		return fmt.Sprintf("%s, and tests run %d of %d changed lines", site, u.ChangedLinesRun, u.ChangedLines)
	case u.SiteRun == evidence.Passed && u.Change == evidence.UseCode:
		return site + ", but the changed lines were not measured"
	}
	return site
}

// facts are the findings that hold whatever the repository uses.
func facts(m evidence.Member) []evidence.Finding {
	var found []evidence.Finding
	shift := func(s evidence.Shift, kind string, severity evidence.Severity, message string) {
		if s.Changed {
			f := about(m, kind, severity, "%s %s", release(m), message)
			f.Old, f.New = s.Old, s.New
			found = append(found, f)
		}
	}
	withdrawn := func(o evidence.Observation, kind, what string) {
		if o.Status == evidence.Failed {
			found = append(found, about(m, kind, evidence.Review, "%s is %s", release(m), strings.TrimSuffix(what+": "+plain(o.Detail), ": ")))
		}
	}
	withdrawn(m.Retracted, "dependency_retracted", "retracted")
	shift(m.Licence, "dependency_licence", evidence.Review, fmt.Sprintf("changes its licence from %s to %s", plain(m.Licence.Old), plain(m.Licence.New)))
	if m.Licence.Changed {
		found[len(found)-1].Benign = isPermissive(m.Licence.New)
	}
	// Nobody ships a tool, so permissive terms ask nothing of the repository.
	if m.Licence.Changed && m.Tool && isPermissive(m.Licence.New) {
		found[len(found)-1].Severity = evidence.Info
	}
	script, sameCommand := m.InstallScript, evidence.Shift{Changed: m.InstallScript.Changed}
	switch {
	case script.Old != script.New:
		shift(script, "dependency_install_script", evidence.Review, "has a new or changed install script: "+code(script.New))
	case m.Tool: // Its own code runs with the same rights and is not compared either, so only a new command is news.
		shift(sameCommand, "dependency_install_script", evidence.Info, "changes the code behind its install script: "+code(script.New))
	default:
		shift(sameCommand, "dependency_install_script", evidence.Review, "changes the code behind its install script: "+code(script.New))
	}
	withdrawn(m.Deprecated, "dependency_deprecated", "deprecated")
	// The repository cannot replace a package that only others ask for.
	if m.Deprecated.Status == evidence.Failed && (m.WasDeprecated || !m.Direct) {
		found[len(found)-1].Severity = evidence.Info
	}
	if m.StaleBundle != "" {
		f := about(m, "dependency_stale_bundle", evidence.Review, "%s still holds the code of %s %s, so the bump ships only once that is built again",
			code(m.StaleBundle), code(m.Name), plain(m.From))
		found = append(found, f.At(m.StaleBundle, 0))
	}
	return found
}

func notAnalysed(members ...evidence.Member) evidence.Finding {
	m := members[0]
	why := m.Why
	if !isPackage(m) {
		return about(m, "dependency_not_analysed", evidence.Review, "%s moves from %s to %s; %s, so it was not analysed", code(m.Name), code(m.From), code(m.To), why)
	}
	if why != "" {
		why = " (" + why + ")"
	}
	return about(m, "dependency_not_analysed", evidence.Review, "the code of %s was not analysed%s. Unknown is not low risk", listed(members, release), why)
}

// aboutTools names the direct ones, if there are any: the others come with them.
func aboutTools(tools []evidence.Member, format string) evidence.Finding {
	if direct := slices.DeleteFunc(slices.Clone(tools), func(m evidence.Member) bool { return !m.Direct }); len(direct) > 0 {
		tools = direct
	}
	return about(tools[0], "dependency_tool_not_run", evidence.Review, format, listed(tools, release))
}

// concerns reports whether a line of the notes names the symbol of a use.
func concerns(q evidence.Quote, u evidence.Use) bool {
	return q.Symbol != "" && (strings.HasSuffix("."+u.Symbol, "."+q.Symbol) || strings.HasSuffix(q.Symbol, "."+u.Symbol))
}

// warnings gives the first warning in the notes about a used symbol in which no change was found.
func warnings(m evidence.Member) []evidence.Finding {
	for _, q := range m.Notes.Quotes {
		changed := m.MoreUses > 0 || slices.ContainsFunc(m.Uses, func(u evidence.Use) bool { return concerns(q, u) })
		if q.Warns && q.Symbol != "" && m.Analysed && !changed {
			f := about(m, "dependency_note", evidence.Info, "the notes of %s %s warn about %s, in whose code no change was found: %s",
				code(m.Name), plain(q.Version), code(q.Symbol), code(q.Text))
			return []evidence.Finding{f}
		}
	}
	return nil
}

// unknowns has at most one sentence for each kind of thing that was not found out.
func unknowns(members []evidence.Member) []string {
	var gaps []string
	gap := func(format string, name func(evidence.Member) string, unknown func(evidence.Member) bool) {
		some := slices.DeleteFunc(slices.Clone(members), func(m evidence.Member) bool { return m.To == "" || !unknown(m) })
		if len(some) > 0 {
			gaps = append(gaps, fmt.Sprintf(format, listed(some, name)))
		}
	}
	gap("No check uses %s, which only the repository's tools need.", release, func(m evidence.Member) bool { return isUnused(m) && isBeneathATool(m) })
	missing := func(m evidence.Member) bool { return m.Direct && len(m.Notes.Missing) > 0 && (isPackage(m) || m.Major) }
	gap("No release notes were found for %s.", func(m evidence.Member) string {
		if len(m.Notes.Missing) == 1 {
			return code(m.Name) + " " + plain(m.Notes.Missing[0])
		}
		return fmt.Sprintf("%d versions of %s", len(m.Notes.Missing), code(m.Name))
	}, func(m evidence.Member) bool { return missing(m) && m.Notes.Sought })
	gap("Release notes were not fetched for %s.", release, func(m evidence.Member) bool { return missing(m) && !m.Notes.Sought })
	noLicence := func(m evidence.Member) bool {
		return isPackage(m) && m.From != "" && !m.Licence.Known && !m.OtherPlatform
	}
	noStatus := func(m evidence.Member) bool {
		asked := m.Retracted.Status != evidence.NotRun || m.Ecosystem != "go" && m.Deprecated.Status != evidence.NotRun
		return isPackage(m) && !asked && !m.OtherPlatform
	}
	gap("Licence, retraction and deprecation were not checked for %s.", release, func(m evidence.Member) bool { return noLicence(m) && noStatus(m) })
	gap("Licences were not compared for %s.", release, func(m evidence.Member) bool { return noLicence(m) && !noStatus(m) })
	gap("Retraction or deprecation was not checked for %s.", release, func(m evidence.Member) bool { return noStatus(m) && !noLicence(m) })
	return gaps
}

// listed names the first few members and counts the rest.
func listed(members []evidence.Member, name func(evidence.Member) string) string {
	const few = 3
	var names []string
	for _, m := range members {
		names = append(names, name(m))
	}
	names = distinct(names)
	if len(names) > few {
		names = append(names[:few], fmt.Sprintf("%d more", len(names)-few))
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
