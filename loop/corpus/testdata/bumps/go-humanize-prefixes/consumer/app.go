package consumer

import (
	"github.com/dustin/go-humanize"
)

// Unit gives the unit of a reading such as "2.2 kW".
func Unit(reading string) string {
	_, unit, _ := humanize.ParseSI(reading)
	return unit
}
