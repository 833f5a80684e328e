// Package redact removes credentials from text that leaves a run.
//
// It finds the host's own secrets, also in their common encodings, and anything
// shaped like a well-known credential. It guards against accidents: a program
// that sets out to disguise a secret can do so, which is why the sandbox holds none.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

const marker = "[redacted]"

// A Redactor knows a set of secrets. It is immutable, and so safe for concurrent
// use. A nil Redactor knows the credential shapes only.
type Redactor struct {
	forms []string // every spelling of every secret, without line breaks
}

// New returns a Redactor for the host's own secrets. Very short values are ignored.
func New(secrets ...string) *Redactor { return new(Redactor).With(secrets...) }

// With returns a Redactor that knows more secrets. The receiver is unchanged.
func (r *Redactor) With(secrets ...string) *Redactor {
	var forms []string
	if r != nil {
		forms = slices.Clone(r.forms)
	}
	for _, secret := range secrets {
		forms = append(forms, spellings(secret)...)
	}
	slices.Sort(forms)
	return &Redactor{forms: slices.Compact(forms)}
}

// String replaces each secret in s by "[redacted]". Doing so twice changes nothing.
// Redact before cutting text to length: half a secret is not recognised.
func (r *Redactor) String(s string) string {
	for {
		pieces := strings.Split(s, marker)
		for i, piece := range pieces {
			pieces[i] = replace(piece, r.spans(piece))
		}
		// A replacement makes new word boundaries, at which a shape may now match.
		next := strings.Join(pieces, marker)
		if next == s {
			return s
		}
		s = next
	}
}

// A Match is a secret found in a text.
type Match struct {
	Kind  string // such as "GitHub token"
	Line  int    // where it starts, from 1
	Known bool   // it is one of the host's own secrets
	Text  string // the secret itself: never show or store it
}

// Find returns, in order, the matches that are sure enough to block a change.
// Placeholders are left out, though String still hides them.
func (r *Redactor) Find(s string) []Match {
	sure := slices.DeleteFunc(r.spans(s), func(p span) bool { return !p.sure })
	var matches []Match
	line, at := 1, 0
	for _, p := range merge(sure) {
		line += strings.Count(s[at:p.start], "\n")
		at = p.start
		matches = append(matches, Match{Kind: p.kind, Line: line, Known: p.known, Text: s[p.start:p.end]})
	}
	return matches
}

type span struct {
	start, end  int
	kind        string
	known, sure bool
}

func (r *Redactor) spans(s string) []span { return append(r.knownSpans(s), shapeSpans(s)...) }

// merge sorts spans and joins those that overlap, so that no secret is left in part.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, p := range spans {
		if len(merged) == 0 || p.start >= merged[len(merged)-1].end {
			merged = append(merged, p)
			continue
		}
		last := &merged[len(merged)-1]
		last.end, last.known = max(last.end, p.end), last.known || p.known
	}
	return merged
}

func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var b strings.Builder
	at := 0
	for _, p := range merge(spans) {
		b.WriteString(s[at:p.start] + marker)
		at = p.end
	}
	return b.String() + s[at:]
}
