package card

import (
	"cmp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/lazy"
	"autonom/evidence/redact"
)

// A view is a redacted record, with the questions that the templates ask of it.
// Its methods return raw text unless they say that they return Markdown.
type view struct{ *evidence.Record }

func newView(r *evidence.Record) view { return view{(*redact.Redactor)(nil).Record(r)} }

func (v view) Local() bool {
	return !v.Draft() && !v.Shadow() && !v.Checked() && v.Publication.Kind != evidence.Commented
}
func (v view) Checked() bool { return v.Publication.Kind == evidence.Checked }
func (v view) Draft() bool   { return v.Publication.Kind == evidence.Draft }
func (v view) Shadow() bool  { return v.Publication.Kind == evidence.Shadowed }
func (v view) Done() bool    { return v.Verdict == evidence.Verified || v.Verdict == evidence.NeedsReview }

// Existing reports whether the run judged a change that it did not make.
func (v view) Existing() bool {
	return v.Builder == "" && len(v.Cycles) == 0 && v.Branch == "" && v.Commit != "" && v.Round.Start == ""
}

// Changed reports whether Commit holds a change to look at.
func (v view) Changed() bool {
	kept := v.KeptCycle()
	return v.Commit != "" && v.Commit != v.Base.Commit &&
		(len(v.Impact.Files) > 0 || v.Existing() || kept.Number > 0 && !kept.Unchanged)
}

// Issue is the source's number where it can be referred to, and otherwise 0.
func (v view) Issue() int {
	if v.Local() {
		return 0
	}
	return max(v.Source.Issue, 0)
}

var login = lazy.Compile(`^[A-Za-z0-9][A-Za-z0-9-]{0,38}(_[A-Za-z0-9]{1,8})?$`)

// mention is a person as Markdown, or empty unless that is one well-formed login.
func mention(name string) string {
	if !login.MatchString(name) {
		return ""
	}
	return "@" + name
}

// Mention is the person who is to act next, as Markdown.
func (v view) Mention() string { return cmp.Or(mention(v.Round.By), mention(v.Source.Requester)) }

// Ideas are the model's, from scoping and from the kept cycle.
func (v view) Ideas() []string { return distinct(v.Spec.Ideas, v.KeptCycle().Claim.Ideas) }

// Doubted reports whether the second reader has raised a doubt.
func (v view) Doubted() bool {
	return slices.ContainsFunc(v.Findings, func(f evidence.Finding) bool { return f.FromModel })
}

func (v view) Wanted() string { return Wanted(v.Record) }

// Wanted is the first thing that blocks a record's change and that a person can allow.
func Wanted(r *evidence.Record) string {
	for _, f := range r.Findings {
		if grant, ok := guard.GrantFor(f); ok && f.Severity == evidence.Block && !strings.HasPrefix(f.File, ".github/workflows/") {
			return grant.Name
		}
	}
	return ""
}

// fromHash matches a revision that starts from a whole hash, such as that of a commit's parent.
var fromHash = lazy.Compile(`^[0-9a-f]{40,64}[~^]`)

// BaseName is empty when the base is known only by a hash.
func (v view) BaseName() string {
	const shortHash = 7
	name := oneLine(v.Base.Name)
	if len(name) >= shortHash && strings.HasPrefix(v.Base.Commit, name) || fromHash.MatchString(name) {
		return ""
	}
	if strings.Contains(name, " ") { // not a ref, so it must not read as our prose
		return "`" + strings.ReplaceAll(name, "`", "'") + "`"
	}
	return name
}

// Seconds is how long the run took, or 0 if that is unknown.
func (v view) Seconds() int {
	if v.Started.IsZero() || !v.Ended.After(v.Started) {
		return 0
	}
	return max(1, int(v.Ended.Sub(v.Started).Seconds()))
}

func (v view) KeptCycle() evidence.Cycle {
	if i := slices.IndexFunc(v.Cycles, func(c evidence.Cycle) bool { return c.Number == v.Kept }); i >= 0 && v.Kept > 0 {
		return v.Cycles[i]
	}
	return evidence.Cycle{}
}

// maxCycleRows bounds the table of cycles.
const maxCycleRows = 6

// LastCycles is the end of the list of cycles.
func (v view) LastCycles() page {
	earlier := max(0, len(v.Cycles)-maxCycleRows)
	return page{v.Cycles[earlier:], earlier}
}

// Assumptions are the model's, from scoping and from the kept cycle, each once.
func (v view) Assumptions() []string {
	cycle := v.KeptCycle()
	if len(v.Questions) > 0 && len(v.Cycles) > 0 { // the question may be about them
		cycle = v.Cycles[len(v.Cycles)-1]
	}
	return distinct(v.Spec.Assumptions, cycle.Claim.Assumptions)
}

func distinct(lists ...[]string) (out []string) {
	seen := map[string]bool{"": true}
	for _, a := range slices.Concat(lists...) {
		a = oneLine(a)
		if !seen[a] {
			seen[a], out = true, append(out, a)
		}
	}
	return out
}

// Total sums the changed lines of all files.
func (v view) Total() (sum evidence.FileChange) {
	for _, f := range v.Impact.Files {
		sum.Added += f.Added
		sum.Deleted += f.Deleted
	}
	return sum
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}
