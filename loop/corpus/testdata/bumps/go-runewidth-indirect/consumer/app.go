package consumer

import (
	"github.com/olekukonko/tablewriter"
)

// Columns gives the width of a label in a terminal.
func Columns(label string) int {
	return tablewriter.DisplayWidth(label)
}
