package card

import "autonom/evidence/shellword"

// CanGoOn reports whether a local run can be gone on from.
func (v view) CanGoOn() bool {
	return v.Local() && (v.Source.Task != "" || v.Bump != nil && v.Source.Checkout != "" && v.Branch != "")
}

// GoOn is the command that goes on from a local run, with more flags.
func (v view) GoOn(flags string) string {
	command := "autonom run --continue " + shellword.Readable(v.ID)
	if flags == "" {
		return command
	}
	return command + " " + flags
}

// FirstOptions is the answer that chooses the first option of each question, as one word of a command.
func (v view) FirstOptions() string {
	switch len(v.Questions) {
	case 1:
		return "A"
	case 2:
		return "1A,2A"
	}
	return "1A,2A,3A"
}
