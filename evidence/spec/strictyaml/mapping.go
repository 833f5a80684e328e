package strictyaml

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"
)

// A Reader checks the value of the named key and stores it. Its errors wrap *Error.
// The node must come from Parse, which bounds its aliases.
type Reader func(key string, n *yaml.Node) error

// Keys is a table of the keys that a mapping may have. A nil Reader accepts any value.
type Keys map[string]Reader

// Read is the Reader for such a mapping. A null value counts as an absent key.
// It reads on after a fault, and joins the errors in order.
func (k Keys) Read(key string, n *yaml.Node) error {
	entries, err := entriesOf(key, n)
	errs := []error{err}
	for _, e := range entries {
		switch read, known := k[e.key.Value]; {
		case !known:
			errs = append(errs, Errorf(e.key, "unknown key %.60q; the nearest known key is %q", e.key.Value, k.nearest(e.key.Value)))
		case read != nil && !isNull(e.value):
			errs = append(errs, read(e.key.Value, Resolve(e.value)))
		}
	}
	return errors.Join(errs...)
}

// synonyms has other tools' words for keys, which no spelling would lead to.
var synonyms = map[string][]string{
	"path": {"paths", "file", "files", "protected"}, "paths": {"files", "file", "protected"}, "scope": {"files"},
	"title": {"goal"}, "type": {"kind"}, "criteria": {"done"}, "acceptance": {"done"},
}

func (k Keys) nearest(key string) string {
	key = strings.ToLower(key[:min(len(key), 60)])
	for _, meant := range synonyms[key] {
		if _, known := k[meant]; known {
			return meant
		}
	}
	distance := func(known string) int {
		if slices.Equal(slices.Sorted(slices.Values([]byte(key))), slices.Sorted(slices.Values([]byte(known)))) {
			return 0 // the same letters in another order
		}
		if len(key) > 2 && len(known) > 2 && (strings.HasPrefix(known, key) || strings.HasPrefix(key, known)) {
			return 1 // "cost" means "cost_usd", though "time" takes no more edits
		}
		return levenshtein.ComputeDistance(key, known)
	}
	return slices.MinFunc(slices.Sorted(maps.Keys(k)), func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}

// Has reports whether the mapping n has the key, even with a null value.
func Has(n *yaml.Node, key string) bool {
	entries, _ := entriesOf("", n)
	return slices.ContainsFunc(entries, func(e entry) bool { return e.key.Value == key })
}

type entry struct{ key, value *yaml.Node }

// entriesOf lists a mapping's own entries, then those that its merge key adds.
func entriesOf(key string, n *yaml.Node) ([]entry, error) {
	n = Resolve(n)
	if isNull(n) {
		return nil, nil
	}
	if n.Kind != yaml.MappingNode {
		return nil, Expected(key, n, "a set of key: value pairs")
	}
	var entries []entry
	var merged []*yaml.Node
	var errs []error
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		k, v := Resolve(pair[0]), Resolve(pair[1])
		switch first, seen := lines[k.Value]; {
		case seen:
			errs = append(errs, Errorf(k, "duplicate key %.60q, first set on line %d; keep one", k.Value, first))
			continue
		case k.ShortTag() != "!!merge":
			entries = append(entries, entry{k, v})
		case v.Kind == yaml.SequenceNode:
			merged = v.Content
		default:
			merged = []*yaml.Node{v}
		}
		lines[k.Value] = k.Line
	}
	for _, source := range merged {
		more, err := entriesOf("<<", source)
		errs = append(errs, err)
		for _, e := range more {
			if _, seen := lines[e.key.Value]; !seen {
				lines[e.key.Value] = e.key.Line
				entries = append(entries, e)
			}
		}
	}
	return entries, errors.Join(errs...)
}

// Faults lists the faults in an error from this package, in order.
func Faults(err error) []*Error {
	var joined interface{ Unwrap() []error }
	var one *Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &joined):
		var all []*Error
		for _, e := range joined.Unwrap() {
			all = append(all, Faults(e)...)
		}
		return all
	case errors.As(err, &one):
		return []*Error{one}
	}
	return []*Error{{Message: err.Error()}}
}
