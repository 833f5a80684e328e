package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"sort"
	"strings"
)

// minSecret is the length in bytes of the shortest secret. Shorter values occur in ordinary text.
const minSecret = 8

var unwrap = strings.NewReplacer("\r", "", "\n", "")

// spellings lists the forms in which a secret, or one line of it, is commonly printed.
func spellings(secret string) []string {
	values := []string{strings.TrimSpace(secret)}
	for line := range strings.Lines(secret) {
		// The armour lines of a key are the same in every key.
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "-----") {
			values = append(values, line)
		}
	}
	var forms []string
	for _, v := range values {
		flat := unwrap.Replace(v)
		if len(flat) < minSecret {
			continue
		}
		hexed, query := hex.EncodeToString([]byte(v)), url.QueryEscape(v)
		forms = append(forms, flat, hexed, strings.ToUpper(hexed),
			query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(v), url.User(v).String())
		forms = append(forms, jsonForms(v)...)
		forms = append(forms, base64Forms(v)...)
	}
	return forms
}

func jsonForms(v string) []string {
	var forms []string
	for _, escapeHTML := range []bool{true, false} {
		var b strings.Builder
		enc := json.NewEncoder(&b)
		enc.SetEscapeHTML(escapeHTML)
		_ = enc.Encode(v) // a string always encodes
		form := strings.TrimSuffix(b.String()[1:], "\"\n")
		forms = append(forms, form, strings.ReplaceAll(form, "/", `\/`))
	}
	return forms
}

// base64Forms gives v encoded alone and, for each of its three alignments in a
// longer text, the characters that do not depend on its neighbours.
func base64Forms(v string) []string {
	var forms []string
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, enc.EncodeToString([]byte(v)))
		for shift := range 3 {
			text := enc.EncodeToString(append(make([]byte, shift), v...))
			forms = append(forms, text[(shift*8+5)/6:(shift+len(v))*8/6])
		}
	}
	return forms
}

// knownSpans looks across line breaks, because base64 and hex tools wrap their output.
func (r *Redactor) knownSpans(s string) []span {
	if r == nil || len(r.forms) == 0 {
		return nil
	}
	flat := unwrap.Replace(s)
	var breaks []int // for each removed byte, the offset in flat before which it stood
	for i := range len(s) {
		if s[i] == '\r' || s[i] == '\n' {
			breaks = append(breaks, i-len(breaks))
		}
	}
	offset := func(i int) int { return i + sort.SearchInts(breaks, i+1) }
	var spans []span
	for _, form := range r.forms {
		for at := 0; ; {
			i := strings.Index(flat[at:], form)
			if i < 0 {
				break
			}
			start := at + i
			at = start + len(form)
			spans = append(spans, span{start: offset(start), end: offset(at-1) + 1, kind: "host secret", known: true, sure: true})
		}
	}
	return spans
}
