package spec

// This file finds the permissions that the options of a model's question need.
// The card shows each beside its option, so a person who chooses that option has seen what it allows.

import (
	"cmp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

const (
	// maxPermits is how many permissions one option can carry.
	maxPermits = 3
	// maxPermitName bounds the name of one in bytes, so that a card shows it whole.
	maxPermitName = 120
)

// declaredPermits reads what the options say that they need, as in {"text": "…", "needs": [{"path": "db/schema.sql"}]}.
func declaredPermits(options any) (permits []evidence.Permit) {
	number := 0
	for _, option := range listOf(options) {
		if textOf(option, maxRemark) == "" || number == maxOptions {
			continue
		}
		number++
		fields, _ := option.(map[string]any)
		for _, need := range listOf(fields["needs"]) {
			named, _ := need.(map[string]any)
			for _, kind := range []evidence.GrantKind{evidence.GrantPath, evidence.GrantDependency, evidence.GrantTest} {
				permits = withPermit(permits, evidence.Permit{Option: number, Kind: kind, Name: textOf(named[string(kind)], maxRemark)})
			}
		}
	}
	return permits
}

// withPermit adds a permit that names one thing. A model may not ask for a pattern, or for the whole repository.
func withPermit(permits []evidence.Permit, p evidence.Permit) []evidence.Permit {
	if p.Kind == evidence.GrantPath {
		clean, err := ParsePath(p.Name)
		if err != nil || clean == "." || strings.ContainsAny(clean, "*?[{") {
			return permits
		}
		p.Name = clean
	}
	full := len(evidence.Question{Permits: permits}.PermitsOf(p.Option)) == maxPermits
	if full || p.Name == "" || len(p.Name) > maxPermitName || slices.Contains(permits, p) {
		return permits
	}
	return append(permits, p)
}

// Restrictions are what a task's builder may not do without a grant.
type Restrictions struct {
	Protected      []string // globs
	NoDependencies bool
	// Refused are the grants for want of which the builder's last change was refused.
	Refused []evidence.Grant
}

var (
	// declining begins the part of an option that says what will not be done.
	declining = lazy.Compile(`(?i)\b(no|not|don['’]t|never|leave|keep|without|instead of|rather than|avoid|skip|yourself)\b`)
	clauseEnd = lazy.Compile(`[,;:] |\. | and | but `)
	agreeing  = lazy.Compile(`(?i)^yes\b`)
	nameLike  = lazy.Compile(`[\w@./-]*\w`)
	// namedPackage finds a package in "add the dependency x" or "use the x library".
	namedPackage = lazy.Compile(`(?i)\b(?:add|use|install|depend on)\s+(?:(?:the|a)\s+)?(?:new\s+)?` +
		`(?:(?:dependency|package|library)\s+(?:on\s+)?` + "`?" + `([\w@./-]*\w)|` + "`?" + `([\w@./-]*\w)` + "`?" + `\s+(?:as\s+a\s+(?:new\s+)?)?(?:dependency|package|library)\b)`)
)

// notPackages are the ordinary words that stand where namedPackage looks for a name.
var notPackages = strings.Fields("a an the new this that it standard existing external small third-party another for to as in and which")

// WithPermits gives each option of a model's questions the permissions that its words call for, unless it has declared them.
func (r Restrictions) WithPermits(questions []evidence.Question) []evidence.Question {
	questions = slices.Clone(questions)
	for i, q := range questions {
		if !q.FromModel {
			continue
		}
		for n, option := range q.Options {
			if len(q.PermitsOf(n+1)) > 0 {
				continue
			}
			if agreeing.MatchString(option) {
				option += ". " + q.Text
			}
			for _, need := range r.neededBy(option) {
				questions[i].Permits = withPermit(questions[i].Permits, evidence.Permit{Option: n + 1, Kind: need.Kind, Name: need.Name})
			}
		}
	}
	return questions
}

func (r Restrictions) neededBy(option string) (needs []evidence.Grant) {
	for _, clause := range clauseEnd.Split(option, -1) {
		if at := declining.FindStringIndex(clause); at != nil {
			clause = clause[:at[0]]
		}
		for _, word := range nameLike.FindAllString(clause, -1) {
			refused := slices.IndexFunc(r.Refused, func(g evidence.Grant) bool { return g.Name == word })
			if refused >= 0 {
				needs = append(needs, r.Refused[refused])
			} else if strings.ContainsAny(word, "./") && InScope(r.Protected, word) {
				needs = append(needs, evidence.Grant{Kind: evidence.GrantPath, Name: word})
			}
		}
		for _, m := range namedPackage.FindAllStringSubmatch(clause, -1) {
			name := cmp.Or(m[1], m[2])
			if r.NoDependencies && !slices.Contains(notPackages, strings.ToLower(name)) {
				needs = append(needs, evidence.Grant{Kind: evidence.GrantDependency, Name: name})
			}
		}
	}
	return needs
}
