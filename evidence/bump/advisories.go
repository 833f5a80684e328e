package bump

// This file says which advisories a bump fixes or brings, and whether its version is too young to be known.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
)

// youth is how long a version counts as new. Most of those that are withdrawn, as broken or hostile, are so within it.
const youth = 24 * time.Hour

// versionsOf gives the versions in a member's From or To, as advisories write them. It gives none if one is a range or a commit.
func versionsOf(text string) (all []deps.Version) {
	for part := range strings.SplitSeq(text, ", ") {
		v, ok := deps.ParseVersion(part)
		if part != "" && (!ok || strings.ContainsAny(part, "^~<>=*")) {
			return nil
		} else if ok {
			all = append(all, v)
		}
	}
	return all
}

// AdvisoryKeys gives a member's versions as "name@version", or none if advisories cannot be matched against them.
func AdvisoryKeys(m evidence.Member) (keys []string) {
	versions := versionsOf(m.From + ", " + m.To)
	for _, v := range versions {
		keys = append(keys, m.Name+"@"+v.String())
	}
	return keys
}

var (
	comparison = lazy.Compile(`([<>]?=?)\s*(v?\d[^\s,]*)`)
	separators = lazy.Compile(`[-_.]+`)
	pathStep   = lazy.Compile(`::|[./#]`)
)

// affects reads a range such as ">= 1.0, < 1.2.3".
func affects(versions string, v deps.Version) bool {
	for _, m := range comparison.FindAllStringSubmatch(versions, -1) {
		bound, _ := deps.ParseVersion(m[2]) // it starts with a digit
		order := v.Compare(bound)
		if sign := []string{"<", "=", ">"}[min(max(order, -1), 1)+1]; !strings.Contains(m[1], sign) && (m[1] != "" || order != 0) {
			return false
		}
	}
	return true
}

// MatchAdvisories gives those that affect only one side of a member, and any malware. listed has an entry for each range of each advisory.
func MatchAdvisories(m evidence.Member, symbols []string, listed []evidence.Advisory) (found []evidence.Advisory) {
	tidy := func(name string) string {
		if m.Ecosystem == "python" {
			name = separators.ReplaceAllString(name, "-")
		}
		return strings.ToLower(name)
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(a evidence.Advisory) bool { return tidy(a.Package) != tidy(m.Name) })
	hits := func(id, side string) bool {
		versions := versionsOf(side)
		return slices.ContainsFunc(listed, func(a evidence.Advisory) bool {
			return a.ID == id && slices.ContainsFunc(versions, func(v deps.Version) bool { return affects(a.Versions, v) })
		})
	}
	for _, a := range listed {
		before, after := hits(a.ID, m.From), hits(a.ID, m.To)
		matters := before != after || after && a.Malware
		if matters && !slices.ContainsFunc(found, func(known evidence.Advisory) bool { return known.ID == a.ID }) {
			a.Fixed, a.Used = !after, usedOf(a.Functions, symbols)
			a.ID, a.Summary, a.Severity, a.Versions, a.Functions = plain(a.ID), plain(a.Summary), plain(a.Severity), "", nil
			found = append(found, a)
		}
	}
	return found
}

// usedOf gives the first symbol whose last name is that of one of the functions.
func usedOf(functions, symbols []string) string {
	last := func(name string) string {
		parts := pathStep.Split(strings.TrimSuffix(name, "()"), -1)
		return parts[len(parts)-1]
	}
	for _, symbol := range symbols {
		if slices.ContainsFunc(functions, func(f string) bool { return last(f) == last(symbol) }) {
			return symbol
		}
	}
	return ""
}

func advisories(m evidence.Member) (found []evidence.Finding) {
	for _, a := range m.Advisories {
		reach := "whether your code reaches it is not known"
		unreached := m.Analysed && !m.OnlyNames && !m.Tool && m.Used == 0 && !m.IsAction() && m.From != "" && m.Direct
		switch {
		case a.Malware:
			reach = "it is malware"
		case a.Used != "":
			reach = "your code uses " + code(a.Used) + ", which it names"
		case unreached:
			reach = "your code uses nothing of the package"
		}
		kind, verb := "dependency_advisory", "brings"
		if a.Fixed {
			kind, verb = "dependency_advisory_fixed", "fixes"
		}
		subject := release(m)
		if m.To == "" {
			subject = "dropping " + subject
		}
		found = append(found, about(m, kind, evidence.KindOf(kind).Severity, "%s %s %s (%s: %s); %s", subject, verb, code(a.ID), a.Severity, code(a.Summary), reach))
	}
	return found
}

// Young reports a version that was published less than a day before now. That is only a note if it fixes an advisory.
func Young(m evidence.Member, now time.Time) []evidence.Finding {
	age := now.Sub(m.Released)
	if m.Released.IsZero() || age >= youth {
		return nil
	}
	when := "less than two hours"
	if hours := int(age.Hours()); hours >= 2 {
		when = fmt.Sprintf("only %d hours", hours)
	}
	f := about(m, "dependency_young", evidence.Review, "%s was published %s before this run, too recently for a fault to be known", release(m), when)
	if slices.ContainsFunc(m.Advisories, func(a evidence.Advisory) bool { return a.Fixed }) || !m.Direct {
		f.Severity = evidence.Info
	}
	return []evidence.Finding{f}
}
