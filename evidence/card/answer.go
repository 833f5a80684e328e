package card

// This file shows a model's reply to a person's question.

import "strings"

// maxReplyLines and maxReplyBytes bound a reply.
const maxReplyLines, maxReplyBytes = 60, 12_000

// ReplyLines are the lines of the model's reply, as Markdown that is only text. An empty one parts two paragraphs.
func (v view) ReplyLines() (lines []string) {
	if v.Inquiry == nil {
		return nil
	}
	for line := range strings.Lines(cut(Visible(v.Inquiry.Reply), maxReplyBytes)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, fence) {
			continue
		}
		if len(lines) >= maxReplyLines {
			return append(lines, "", "…")
		}
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		if item, listed := strings.CutPrefix(line, "- "); listed {
			line = "• " + item
		}
		lines = append(lines, Text(line))
	}
	return lines
}
