package consumer

import (
	"io"

	"github.com/spf13/pflag"
)

// Port gives the value of --port.
func Port(args ...string) int {
	fs := pflag.NewFlagSet("app", pflag.ContinueOnError)
	fs.SetOutput(io.Discard)
	port := fs.Int("port", 80, "where to listen")
	if fs.Parse(args) != nil {
		return -1
	}
	return *port
}
