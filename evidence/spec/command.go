package spec

import (
	"strings"

	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/syntax"

	"autonom/evidence/spec/strictyaml"
)

// Command reads a shell command. It refuses one that YAML has cut short or a word processor has retyped.
func Command(to *string) strictyaml.Reader {
	return func(key string, n *yaml.Node) error {
		if err := strictyaml.Text(to)(key, n); err != nil {
			return err
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(*to), "")
		if err != nil && n.Style == 0 && n.LineComment != "" {
			return strictyaml.Cut(key, n) // as in grep "color #fff"
		}
		if err != nil {
			return nil //nolint:nilerr // The shell has the last word on its own syntax.
		}
		if word := retypedArgument(file); word != "" {
			return strictyaml.Errorf(n, "%s has %+.60q, as a word processor writes it; type plain quotes, hyphens, dots and spaces, or put that word in straight quotes",
				key, word)
		}
		return nil
	}
}

// retypedArgument finds a word with typographic characters outside the shell's quotes.
func retypedArgument(file *syntax.File) (found string) {
	syntax.Walk(file, func(n syntax.Node) bool {
		call, ok := n.(*syntax.CallExpr)
		if !ok {
			return true
		}
		for _, word := range call.Args {
			for _, part := range word.Parts {
				if bare, ok := part.(*syntax.Lit); ok && found == "" && retyped.MatchString(bare.Value) {
					found = bare.Value
				}
			}
		}
		return true
	})
	return found
}
