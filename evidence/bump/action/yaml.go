package action

import (
	"errors"
	"iter"

	"autonom/evidence/spec/strictyaml"

	"gopkg.in/yaml.v3"
)

func parse(text []byte) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it is no YAML mapping")
	}
	return document.Content[0], nil
}

// entries yields the keys and values of a mapping. Any other node has none.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	node = strictyaml.Resolve(node)
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], strictyaml.Resolve(node.Content[i+1])) {
				return
			}
		}
	}
}

// field gives the value of a key, or an empty node.
func field(node *yaml.Node, name string) *yaml.Node {
	for key, value := range entries(node) {
		if key.Value == name {
			return value
		}
	}
	return &yaml.Node{}
}

// scalars lists the keys and values under a node, each once however often an alias repeats it.
func scalars(root *yaml.Node) []*yaml.Node {
	return scalarsBy(root, func(node *yaml.Node) []*yaml.Node { return node.Content })
}

// scalarsBy is scalars for a walk that goes on only to those children of a node that next gives.
func scalarsBy(root *yaml.Node, next func(*yaml.Node) []*yaml.Node) (found []*yaml.Node) {
	seen := map[*yaml.Node]bool{}
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		node = strictyaml.Resolve(node)
		if seen[node] {
			return
		}
		seen[node] = true
		if node.Kind == yaml.ScalarNode {
			found = append(found, node)
		}
		for _, child := range next(node) {
			walk(child)
		}
	}
	walk(root)
	return found
}
