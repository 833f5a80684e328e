package consumer

import (
	"gopkg.in/yaml.v2"
)

// Manifest writes a description as YAML.
func Manifest(description string) string {
	out, _ := yaml.Marshal(map[string]string{"description": description})
	return string(out)
}
