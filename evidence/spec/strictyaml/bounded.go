package strictyaml

import (
	"errors"

	"gopkg.in/yaml.v3"
)

// maxForeignDepth bounds nesting in another tool's file.
const maxForeignDepth = 100

var errBomb = errors.New("the YAML nests too deep, or its aliases expand to too much; flatten it")

// Bounded decodes another tool's YAML into To by the usual rules, unless its
// nesting or its aliases would make it cost far more than its size.
type Bounded struct{ To any }

// UnmarshalYAML implements yaml.Unmarshaler.
func (b *Bounded) UnmarshalYAML(n *yaml.Node) error {
	if !new(budget).expand(n, 0, false) {
		return errBomb
	}
	return n.Decode(b.To)
}

// expand charges only what aliases add, so a long plain file passes.
func (b *budget) expand(n *yaml.Node, depth int, aliased bool) bool {
	aliased = aliased || n.Kind == yaml.AliasNode
	if aliased {
		b.values, b.text = b.values+1, b.text+len(Resolve(n).Value)
	}
	if depth > maxForeignDepth || b.values > maxValues || b.text > maxText {
		return false
	}
	for _, child := range Resolve(n).Content {
		if !b.expand(child, depth+1, aliased) {
			return false
		}
	}
	return true
}
