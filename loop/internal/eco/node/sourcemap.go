package node

import "strings"

// A sourceMap leads from a script as it ran to the files that it was made from.
type sourceMap struct {
	LineLengths []int
	Data        *struct {
		Sources  []string
		Mappings string
	}
	// Before is for a script without Data that holds one file as it is written: how much comes before that.
	Before int
}

// A mapping says that the code at offset in the script comes from a place in one of its sources. Lines count from 1.
type mapping struct{ offset, source, line, column int }

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// mappings decodes the map. Each number in it is the difference from the one before.
func (m sourceMap) mappings() (all []mapping) {
	at, lineStart := mapping{line: 1}, 0
	for i, line := range strings.Split(m.Data.Mappings, ";") {
		if i >= len(m.LineLengths) {
			break
		}
		at.offset = lineStart
		for segment := range strings.SplitSeq(line, ",") {
			steps := decodeNumbers(segment)
			if len(steps) > 0 {
				at.offset += steps[0]
			}
			if len(steps) >= 4 {
				at.source, at.line, at.column = at.source+steps[1], at.line+steps[2], at.column+steps[3]
				all = append(all, at)
			}
		}
		lineStart += m.LineLengths[i] + 1
	}
	return all
}

// decodeNumbers reads digits of five bits each, the lowest first. A sixth says that more follow, and the first is the sign.
func decodeNumbers(segment string) (numbers []int) {
	value, shift := 0, 0
	for _, r := range segment {
		digit := max(strings.IndexRune(base64Digits, r), 0)
		value, shift = value|(digit&31)<<shift, shift+5
		if digit&32 == 0 {
			numbers = append(numbers, (value>>1)*(1-2*(value&1)))
			value, shift = 0, 0
		}
	}
	return numbers
}
