package proxy

import (
	"bytes"
	"strings"

	"autonom/evidence/lazy"
)

const (
	hiddenKey = "[key]"
	// minSecretBytes is the shortest key that is masked in a model's answer. A
	// shorter one is a local gateway's placeholder, such as "none", and masking
	// it would corrupt the code that the model writes. Errors mask any key.
	minSecretBytes = 12
)

// starredKey matches the two ends of a key, as an error about a wrong one quotes them.
var starredKey = lazy.Compile(`\b[\w-]+\*{4,}[\w-]+`)

func (s Service) hideKey(text string) string {
	if s.Key == "" {
		return text
	}
	return strings.ReplaceAll(text, s.Key, hiddenKey)
}

// A keyMask hides a key in a stream, wherever the stream is split. It holds back
// only an ending that could begin the key, so it delays no complete event.
type keyMask struct {
	key  string
	held []byte
}

func (m *keyMask) next(piece []byte, last bool) []byte {
	if len(m.key) < minSecretBytes {
		return piece
	}
	text := bytes.ReplaceAll(append(m.held, piece...), []byte(m.key), []byte(hiddenKey))
	n := min(len(text), len(m.key)-1)
	for n > 0 && (last || string(text[len(text)-n:]) != m.key[:n]) {
		n--
	}
	m.held = bytes.Clone(text[len(text)-n:])
	return text[:len(text)-n]
}
