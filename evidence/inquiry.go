package evidence

// An Inquiry is a person's question about a task's work, and what a model replied. It decides and proves nothing.
type Inquiry struct {
	Question string `json:"question"`
	By       string `json:"by"`
	// File and Line are the place in the diff at which it was asked, if there is one.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Reply is empty if the model gave none.
	Reply string `json:"reply,omitempty"`
}

// Replied stands in for the verdict of a run that was only to reply to an Inquiry. Such a run judges nothing.
const Replied Verdict = "reply"
