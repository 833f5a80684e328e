package impact

// This file writes out type aliases, so that two spellings of one type compare as equal.

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// maxExpansions bounds the aliases that are written out in one signature, since each can use others many times.
const maxExpansions = 200

// meanings holds what the aliases and import names in one signature stand for.
type meanings map[string]string

// differing describes the names that stand for something else in other.
func (m meanings) differing(other meanings) string {
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if theirs, known := other[name]; known && theirs != m[name] {
			notes = append(notes, name+" = "+m[name])
		}
	}
	if notes == nil {
		return ""
	}
	return " where " + strings.Join(notes, ", ")
}

// scriptAliases gives the targets of a TypeScript file's own aliases, other than generic ones.
func scriptAliases(v *version) map[string]string {
	aliases := map[string]string{}
	for _, d := range v.decls {
		target, isAlias := strings.CutPrefix(d.Signature, "type "+d.Name+" = ")
		if isAlias && d.Kind == syntax.Type {
			aliases[d.Name] = strings.TrimPrefix(strings.TrimSuffix(target, ";"), "| ")
		}
	}
	return aliases
}

var (
	// scriptWord is a string or a name, with the marks that make it a member, a parameter or an operand.
	scriptWord = lazy.Compile(`"(?:[^"\\]|\\.)*"|(?:\.|& ?|keyof )?[\w$]+(?:\??:|\[| ?&)?`)
	scriptName = lazy.Compile(`^(& ?|keyof )?([\w$]+)(\[| ?&)?$`)
	// looseType needs parentheses as an operand.
	looseType = lazy.Compile(`^[^{(<]*\||=>`)
	// tighten drops the spaces that depend on what stands before a bracket.
	tighten = strings.NewReplacer(" [", "[", " (", "(")
)

// scriptExport is a JavaScript, TypeScript or Python export, whose shape is its signature with aliases written out.
func scriptExport(v *version, d syntax.Declaration, aliases map[string]string) export {
	e := export{in: v, name: d.Name, shape: tighten.Replace(d.Signature), signature: d.Signature, means: meanings{}}
	if len(aliases) == 0 {
		return e
	}
	left := maxExpansions
	var expand func(text string, open []string) string
	expand = func(text string, open []string) string {
		return scriptWord.ReplaceAllStringFunc(text, func(word string) string {
			parts := scriptName.FindStringSubmatch(word)
			if parts == nil {
				return word
			}
			before, name, after := parts[1], parts[2], parts[3]
			if aliases[name] == "" || slices.Contains(open, name) || left == 0 {
				return word
			}
			left--
			e.means[name] = aliases[name]
			target := expand(aliases[name], append(open, name))
			if before+after != "" && looseType.MatchString(target) {
				target = "(" + target + ")"
			}
			return before + target + after
		})
	}
	e.shape = tighten.Replace(expand(d.Signature, []string{d.Name}))
	return e
}
