package evidence

// Impact is what a change touches.
type Impact struct {
	Files []FileChange `json:"files"`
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
