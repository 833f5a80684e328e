package spec

import "cmp"

// maxReply bounds a model's reply to a question, in characters.
const maxReply = 3000

// Reply reads the answer in the report of a builder that was asked a question. said is its last message, if that is known.
func Reply(report []byte, said string) string {
	fields, _ := decodeReport(report) // A report that cannot be read holds no answer.
	return cmp.Or(textOf(fields["answer"], maxReply), textOf(fields["summary"], maxReply), textOf(said, maxReply))
}
