package consumer

import (
	"github.com/shopspring/decimal"
)

// Growth compounds a yearly factor.
func Growth(factor, years string) string {
	f, y := decimal.RequireFromString(factor), decimal.RequireFromString(years)
	total := f.Pow(y)
	return total.StringFixed(2)
}
