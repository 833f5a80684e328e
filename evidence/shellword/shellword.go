// Package shellword keeps anybody's text one word of a shell command.
package shellword

import "strings"

const (
	wordStart = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@/"
	wordRest  = wordStart + ":.+-"
)

// Quote puts text in single quotes.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Readable quotes only what needs it, for a command that a person will read and paste.
func Readable(text string) string {
	if strings.IndexAny(text, wordStart) == 0 && strings.Trim(text, wordRest) == "" {
		return text
	}
	return Quote(text)
}
