package evidence

import (
	"slices"
	"time"
)

// An Upgrade is what is known of a bump: a change that moves dependency versions.
type Upgrade struct {
	// Commit holds the new versions and nothing else. A repair is a commit on top of it.
	Commit string `json:"commit"`
	// Members are the dependencies that moved and were looked at, direct ones first.
	Members []Member `json:"members"`
	Probes  []Probe  `json:"probes,omitempty"`
}

// RestsOnBumpCI reports whether the record is of a bump, as it was proposed, that only the repository's own CI can test.
func (r *Record) RestsOnBumpCI() bool {
	return r.Bump != nil && r.Bump.Commit == r.Commit && slices.ContainsFunc(r.Bump.Members, Member.RestsOnCI)
}

// Tools is the ecosystem of the programs whose versions a repository pins outside any package manager, as in a workflow or a list of hooks.
const Tools = "tool"

// HasPackages is false for actions, images and tools, which come from no registry of packages.
func HasPackages(ecosystem string) bool {
	return !slices.Contains([]string{"actions", "docker", Tools}, ecosystem)
}

// HasAdvisories is false for images and tools, which GitHub's database does not cover.
func HasAdvisories(ecosystem string) bool { return HasPackages(ecosystem) || ecosystem == "actions" }

// RestsOnCI reports whether the repository's own CI is the only test of the member.
func (m Member) RestsOnCI() bool { return m.IsAction() || m.LeftToCI() }

// LeftToCI reports whether the member is a tool or an image, for which a workflow stands in for any comparison.
func (m Member) LeftToCI() bool {
	return m.To != "" && !m.IsAction() && (m.Ecosystem == Tools || len(m.Workflows) > 0)
}

// IsAction reports whether the member is an action or a reusable workflow that the head uses.
func (m Member) IsAction() bool { return m.Ecosystem == "actions" && m.To != "" }

// A Member is one dependency of a bump. Its text is the dependency's, and untrusted.
type Member struct {
	Dependency
	File string `json:"file"` // the manifest or lockfile that moves it
	Line int    `json:"line"`
	// Rollback is a shell command that restores the old version, or empty.
	Rollback string `json:"rollback,omitempty"`

	// Analysed is set when both versions' code was compared. Otherwise Why, a phrase written by code, says why not.
	Analysed bool   `json:"analysed"`
	Why      string `json:"why,omitempty"`
	// Tool is set when no shipped code imports it, but the repository's scripts, config or tests may run it.
	Tool bool `json:"tool,omitempty"`
	// UsedBy names the checks that use a Tool, and HeldBy those of them that ran and held.
	UsedBy []string `json:"used_by,omitempty"`
	HeldBy []string `json:"held_by,omitempty"`
	// OtherPlatform is set for a package that others need only on another system, or where they are installed, so that nothing of it was read.
	OtherPlatform bool `json:"other_platform,omitempty"`
	// Used counts the symbols through which the repository reaches it.
	Used int `json:"used"`
	// Uses are those of them that changed, the gravest first, and MoreUses counts the ones left out.
	Uses     []Use `json:"uses,omitempty"`
	MoreUses int   `json:"more_uses,omitempty"`

	Licence Shift `json:"licence"`
	// Runtime is the version of its language that it requires. It counts as changed only when raised.
	Runtime Shift `json:"runtime"`
	// Promised is the range of such versions on which the base says that it works, or empty.
	Promised string `json:"promised,omitempty"`
	// InstallScript counts as changed when one is new or different.
	InstallScript Shift `json:"install_script"`
	// Retracted and Deprecated are Failed, with the reason, if the new version is so. NotRun means unknown.
	Retracted  Observation `json:"retracted"`
	Deprecated Observation `json:"deprecated"`
	// WasDeprecated is set when the old version is deprecated too, so that the bump is not to blame.
	WasDeprecated bool `json:"was_deprecated,omitempty"`

	// StaleBundle is a committed file that still holds the old version's code, or empty.
	StaleBundle string `json:"stale_bundle,omitempty"`
	// Bisected is set for a direct member of a group that breaks the checks. It is Passed for those that
	// hold together, Failed for one that breaks them, and NotRun, with the reason, if that is not known.
	Bisected Observation `json:"bisected,omitzero"`

	// OnlyNames is set when the names in use and their signatures were compared, and not the code behind them.
	OnlyNames bool `json:"only_names,omitempty"`
	// Major is set, for such a member or an action, when it moves to another major version.
	Major bool `json:"major,omitempty"`
	// Workflows are the files of those that run an action or a Tool that no check uses, or that build on an image.
	Workflows []string `json:"workflows,omitempty"`
	// Findings are those that follow from no other field. They pass into the record's own.
	Findings []Finding `json:"-"`

	// Advisories are those that it fixes or brings. They are known only if AdvisoriesRead is set.
	Advisories     []Advisory `json:"advisories,omitempty"`
	AdvisoriesRead bool       `json:"advisories_read,omitempty"`
	// Released is when the new version was published, if that is known.
	Released time.Time `json:"released,omitzero"`

	// Source is the address of its repository, if that is known.
	Source string `json:"source,omitempty"`
	Notes  Notes  `json:"notes"`
}

// An Advisory is a known vulnerability of a package.
type Advisory struct {
	ID       string `json:"id"`
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Malware  bool   `json:"malware,omitempty"`
	// Fixed is set when only the old version has it, and Used is a symbol in use that it names.
	Fixed bool   `json:"fixed,omitempty"`
	Used  string `json:"used,omitempty"`

	// Package, Versions and Functions are what it affects, as its database has them.
	Package   string   `json:"-"`
	Versions  string   `json:"-"`
	Functions []string `json:"-"`
}

// A Shift is one fact about a dependency, before and after.
type Shift struct {
	Known   bool   `json:"known"`
	Changed bool   `json:"changed"`
	Old     string `json:"old,omitempty"`
	New     string `json:"new,omitempty"`
}

// A Use is a dependency's symbol that the repository uses, and that differs between the versions.
type Use struct {
	Symbol string    `json:"symbol"` // as the repository knows it: "cast.ToIntE", "mux.Route.Methods", "parse"
	Change UseChange `json:"change"`
	Sites  []Site    `json:"sites"`  // at least one, those outside tests first
	Places []Place   `json:"places"` // the nearest first
	// MoreSites and MorePlaces are set when some were left out.
	MoreSites  bool `json:"more_sites,omitempty"`
	MorePlaces bool `json:"more_places,omitempty"`

	// SiteRun is Passed if a test ran any site, Failed if none did, and NotRun if that is not known of every site.
	SiteRun Status `json:"site_run"`
	// ChangedLines counts the changed lines of code behind it that were measured, and ChangedLinesRun those that a test ran.
	ChangedLines    int `json:"changed_lines"`
	ChangedLinesRun int `json:"changed_lines_run"`
	// Tested is set when tests that all passed ran the call and all the code that changed behind it.
	Tested bool `json:"tested,omitempty"`
	// Doubt, a phrase written by code, says why it is not Tested although tests ran the call and each changed line that was measured.
	Doubt string `json:"doubt,omitempty"`
}

// Shipped reports whether code outside the tests has the use.
func (u Use) Shipped() bool {
	return slices.ContainsFunc(u.Sites, func(s Site) bool { return !s.Test })
}

// UseChange is the way in which a used symbol differs.
type UseChange string

// The ways, the gravest first.
const (
	UseRemoved   UseChange = "removed"
	UseSignature UseChange = "signature"
	UseDefault   UseChange = "default" // a default or constant value
	UseCode      UseChange = "code"    // its own code, or code that it reaches
)

// Compare puts the graver change first.
func (c UseChange) Compare(other UseChange) int {
	order := []UseChange{UseRemoved, UseSignature, UseDefault, UseCode}
	return slices.Index(order, c) - slices.Index(order, other)
}

// A Site is a place in the repository.
type Site struct {
	File string `json:"file"`
	Line int    `json:"line"`
	In   string `json:"in,omitempty"` // the declaration around it
	Test bool   `json:"test,omitempty"`
}

// A Place is a declaration in a dependency that changed.
type Place struct {
	Symbol string `json:"symbol"`
	File   string `json:"file"` // from the dependency's root
	Line   int    `json:"line"`
	// Old and New are short excerpts, each on one line.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`

	// CoverKey names the file to its ecosystem's coverage, and Lines are its changed lines in the new version.
	CoverKey string `json:"-"`
	Lines    []int  `json:"-"`
	// Inert is set for a declaration that does nothing by itself: one that is gone, or a new type or field.
	Inert bool `json:"-"`
	// Subtle is set when running its changed lines shows too little, as for a changed value.
	Subtle bool `json:"-"`
}

// Notes are what the release notes say of the versions in a bump's range.
type Notes struct {
	Versions []string `json:"versions,omitempty"` // after the old one, up to the new one, as far as they are known
	Missing  []string `json:"missing,omitempty"`  // those for which none were found
	Quotes   []Quote  `json:"quotes,omitempty"`   // the most telling first
	// Sought is set when a pull request or the project's releases were read, and not only the package's own files.
	Sought bool `json:"sought,omitempty"`
}

// A Quote is a line of release notes that names a used symbol, or warns of something.
type Quote struct {
	Version string `json:"version"`
	From    string `json:"from"` // a file's name, "the PR" or "GitHub releases"
	Text    string `json:"text"`
	Symbol  string `json:"symbol,omitempty"` // the used symbol that it names
	Warns   bool   `json:"warns,omitempty"`
}

// A Probe is a small program, written by a model, that calls the repository's own code on both versions.
type Probe struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	// Old and New are its first differing output, or empty if there is none.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Differs is set when two runs on each version agree, and the versions do not.
	Differs bool `json:"differs"`
	// Unusable says why it showed nothing, if it was unstable or did not run on the old version.
	Unusable string `json:"unusable,omitempty"`
	// Source is its text, bounded.
	Source string `json:"source,omitempty"`
}
