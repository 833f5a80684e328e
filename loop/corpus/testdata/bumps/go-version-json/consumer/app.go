package consumer

import (
	"encoding/json"

	"github.com/hashicorp/go-version"
)

type status struct {
	Name    string
	Version *version.Version
}

// Status describes a release as JSON.
func Status(name, tag string) string {
	v, _ := version.NewVersion(tag)
	out, _ := json.Marshal(status{name, v})
	return string(out)
}
