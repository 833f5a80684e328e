package redact

import (
	"strings"

	"autonom/evidence/lazy"
)

// maxKeyGap is the most bytes between two lines of one key: room for its
// headers, or for the quotes, indentation and prefixes of code and logs.
const maxKeyGap = 160

var (
	keyBegin = lazy.Compile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	// keyPart is a full line of key material, or the line that closes a key.
	keyPart = lazy.Compile(`[A-Za-z0-9+/]{40,}=*|-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	// keyStub is the start of a line that was cut short.
	keyStub = lazy.Compile(`^(?:\r?\n|\\n)[A-Za-z0-9+/]{16,}=*`)
)

// keySpans finds private keys, whole or cut short. Code that only names the armour lines is left alone.
func keySpans(s string) []span {
	var spans []span
	begins := keyBegin.FindAllStringIndex(s, -1)
	for i, begin := range begins {
		limit := len(s)
		if i+1 < len(begins) {
			limit = begins[i+1][0]
		}
		length, material := keyExtent(s[begin[1]:limit])
		if material != "" {
			sure := len(material) >= 40 && random(material[len(material)-40:], "")
			spans = append(spans, span{start: begin[0], end: begin[1] + length, kind: "private key", sure: sure})
		}
	}
	return spans
}

// keyExtent returns how much of the text after an opening line belongs to the key, and its material.
func keyExtent(s string) (length int, material string) {
	var b strings.Builder
	for {
		m := keyPart.FindStringIndex(s[length:])
		if m == nil || m[0] > maxKeyGap {
			stub := keyStub.FindString(s[length:])
			return length + len(stub), b.String() + stub
		}
		part := s[length+m[0] : length+m[1]]
		if part[0] == '-' {
			return length + m[1], b.String() + keyStub.FindString(s[length:])
		}
		b.WriteString(part)
		length += m[1]
	}
}
