package card

import "strings"

const (
	beginMarker = "<!-- autonom:begin -->"
	endMarker   = "<!-- autonom:end -->"
)

// Splice puts card, as Render gave it, in place of the last card in a pull
// request's body, and keeps all other text. A marker counts only on a line of
// its own, so a quoted one is a person's text. Without a whole pair of markers
// nothing is known to be ours, and the card is appended.
func Splice(body, card string) string {
	open, start, end, offset := -1, -1, -1, 0
	for line := range strings.Lines(body) {
		switch strings.TrimRight(line, " \t\r\n") {
		case beginMarker:
			open = offset
		case endMarker:
			if open >= 0 {
				start, end, open = open, offset+len(endMarker), -1
			}
		}
		offset += len(line)
	}
	switch {
	case start >= 0:
		return body[:start] + strings.TrimRight(card, "\n") + body[end:]
	case strings.TrimSpace(body) == "":
		return card
	}
	return strings.TrimSuffix(body, "\n") + "\n\n" + card
}
