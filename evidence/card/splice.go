package card

import "strings"

const (
	beginMarker = "<!-- autonom:begin -->"
	endMarker   = "<!-- autonom:end -->"
)

// In reports whether a pull request's body holds a card.
func In(body string) bool { return strings.Contains(body, beginMarker) }

// Splice puts card, as Render gave it, in place of the last card in a pull
// request's body, and keeps all other text. A marker counts only at the start
// of a line, so a quoted one is a person's text. Without a whole pair of markers
// nothing is known to be ours, and the card is appended.
func Splice(body, card string) string {
	open, start, end, offset := -1, -1, -1, 0
	for line := range strings.Lines(body) {
		switch {
		case strings.TrimRight(line, " \t\r\n") == beginMarker:
			open = offset
		case open >= 0 && strings.HasPrefix(line, endMarker):
			start, end, open = open, offset+len(endMarker), -1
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
