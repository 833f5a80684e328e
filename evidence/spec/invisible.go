package spec

import (
	"strings"
	"unicode"
)

// joiningScripts are spelled with the zero-width joiner and non-joiner.
var joiningScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi,
	unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
	unicode.Myanmar, unicode.Khmer, unicode.Tibetan,
}

// flags are the only emoji that are spelled with tag characters: England, Scotland and Wales.
var flags = []string{
	"\U0001F3F4\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// visible removes the characters that a reader cannot see, except where they shape a visible one.
func visible(s string) string {
	var b strings.Builder
	var last rune
	flagEnd := 0
	for i, r := range s {
		for _, flag := range flags {
			if strings.HasPrefix(s[i:], flag) {
				flagEnd = i + len(flag)
			}
		}
		if i < flagEnd || !invisible(r) || shapes(last, r) {
			b.WriteRune(r)
			last = r
		}
	}
	return b.String()
}

func invisible(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// shapes reports whether the invisible r changes how last is drawn. A run of them never does.
func shapes(last, r rune) bool {
	const nonJoiner, joiner, textStyle, emojiStyle = 0x200c, 0x200d, 0xfe0e, 0xfe0f
	symbol := last > unicode.MaxASCII && unicode.In(last, unicode.S, unicode.P)
	switch {
	case r == joiner && (symbol || last == emojiStyle):
		return true
	case invisible(last):
		return false
	case r == joiner || r == nonJoiner:
		return unicode.In(last, joiningScripts...)
	case r == textStyle || r == emojiStyle:
		return symbol || strings.ContainsRune("0123456789#*ℹ", last)
	}
	return unicode.Is(unicode.Variation_Selector, r) && unicode.In(last, unicode.Han, unicode.Mongolian)
}
