package prompt

import "autonom/evidence"

// An Inquiry is a person's question, with what they had read when they asked it.
type Inquiry struct {
	evidence.Inquiry
	Card    string
	Earlier []evidence.Inquiry
}
