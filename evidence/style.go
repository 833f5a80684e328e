package evidence

// A Style is how the repository writes the titles of its pull requests and commits.
type Style struct {
	// Conventional is set for Conventional Commits, as in "fix(cart): round to cents".
	Conventional bool `json:"conventional,omitempty"`
	// Area is the part of the repository that a title names: the scope of a conventional one, or else what comes before a colon.
	Area string `json:"area,omitempty"`
	// Lower is set when the words after the colon begin in lower case.
	Lower bool `json:"lower,omitempty"`
	// SignOff is the name and address with which commits are signed off, if they are.
	SignOff string `json:"sign_off,omitempty"`
}

// Formatting says what the repository's formatters did with a builder's files.
type Formatting struct {
	Applied []string `json:"applied,omitempty"` // those that rewrote a file
	Failed  []string `json:"failed,omitempty"`  // those that are missing, or ended badly
}
