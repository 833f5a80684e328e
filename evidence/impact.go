package evidence

// Impact is what a change touches.
type Impact struct {
	Files []FileChange `json:"files"`

	// Analysed counts the source files whose declarations were compared, and
	// NotAnalysed names the others. Declarations and API speak only of the former.
	Analysed    int   `json:"analysed"`
	NotAnalysed Names `json:"not_analysed,omitzero"`
	// Declarations are those outside the tests that differ, the most changed first.
	Declarations []DeclarationChange `json:"declarations,omitempty"`
	// API is what differs for code that imports the repository's, breaking changes first.
	API []APIChange `json:"api,omitempty"`

	// Reach is nil unless Go code changed.
	Reach    *Reach       `json:"reach,omitempty"`
	Coverage LineCoverage `json:"coverage,omitzero"`

	Migrations []string `json:"migrations,omitempty"`
	Deployment []string `json:"deployment,omitempty"`
	Config     []string `json:"config,omitempty"`
	// Areas are the names of the Areas that the change touches.
	Areas []string `json:"areas,omitempty"`
}

// An Edit is what became of a declaration.
type Edit string

// The edits. In an APIChange, Changed means a new signature.
const (
	Added   Edit = "added"
	Changed Edit = "changed"
	Removed Edit = "removed"
	Moved   Edit = "moved"
)

// A DeclarationChange is a function, type or value that differs in more than comments and formatting.
type DeclarationChange struct {
	Name string `json:"name"` // in Go, with its package: "store.DB.List"
	Kind string `json:"kind"`
	Edit Edit   `json:"edit"`
	// File and Line are its first changed line on the head, or where it was if it is removed.
	File string `json:"file"`
	Line int    `json:"line"`
	// Lines counts its changed lines.
	Lines     int  `json:"lines"`
	Generated bool `json:"generated,omitempty"`
}

// An APIChange is an exported declaration that is added, removed, moved to another module or has a new signature.
type APIChange struct {
	Name string `json:"name"`
	Edit Edit   `json:"edit"`
	File string `json:"file"`
	// Old and New are its signatures, where they differ.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// Reach is the Go code in the repository that depends on a change, by syntax and imports.
type Reach struct {
	// Sought is set when a function or a value changed, so that callers were looked for.
	Sought bool `json:"sought"`
	// Callers are outside the change and the tests, certain ones first.
	Callers []Caller `json:"callers,omitempty"`
	// Binaries are the directories of the main packages that link a changed package.
	Binaries []string `json:"binaries,omitempty"`
	// Unread counts the Go files that could matter and were not analysed.
	Unread int `json:"unread,omitempty"`
}

// A Caller is a declaration that calls or uses a changed one.
type Caller struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
	Of   string `json:"of"`
	// ByName is set when only a method's name matches, so that it may be another type's.
	ByName bool `json:"by_name,omitempty"`
}

// LineCoverage says which of the changed lines of code, outside the tests, a test ran.
type LineCoverage struct {
	Lines int         `json:"lines"` // those that were measured
	Run   int         `json:"run"`
	Unrun []LineRange `json:"unrun,omitempty"` // the longest first
	// NotMeasured names the source files with changed lines of which nothing is known.
	NotMeasured Names `json:"not_measured,omitzero"`
}

// A LineRange is lines of a file on the head, both ends included.
type LineRange struct {
	File string `json:"file"`
	From int    `json:"from"`
	To   int    `json:"to"`
}

// A FileChange is one path that differs between two trees.
type FileChange struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // set for a rename
	// OldMode and NewMode are git modes, such as "100644". Each is empty where the file is absent.
	OldMode string `json:"old_mode,omitempty"`
	NewMode string `json:"new_mode,omitempty"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
	// Hunks are the changed places, without context.
	Hunks []Hunk `json:"-"`
	// Line is the first changed line on the head, or 0.
	Line int `json:"line,omitempty"`
	// TestSide is set for tests, their helpers and fixtures, and runner config.
	TestSide bool `json:"test_side,omitempty"`
}

// BasePath is where the file was on the base.
func (c FileChange) BasePath() string {
	if c.OldPath != "" {
		return c.OldPath
	}
	return c.Path
}

// A Hunk replaces OldLines lines from OldStart by NewLines lines from NewStart, as in a unified diff.
type Hunk struct{ OldStart, OldLines, NewStart, NewLines int }

// An Area is a part of a repository that its maintainers have named, such as "auth".
type Area struct {
	Name  string
	Globs []string
}
