package report

// Coverage says, for each measured file from the repository's root, whether
// each line that holds code was run. A file that is absent was not measured.
type Coverage map[string]map[int]bool

// Mark notes one line. A line that any test ran stays run.
func (c *Coverage) Mark(file string, line int, ran bool) {
	if *c == nil {
		*c = Coverage{}
	}
	if (*c)[file] == nil {
		(*c)[file] = map[int]bool{}
	}
	(*c)[file][line] = (*c)[file][line] || ran
}

// Merge marks every line of other.
func (c *Coverage) Merge(other Coverage) {
	for file, lines := range other {
		for line, ran := range lines {
			c.Mark(file, line, ran)
		}
	}
}
