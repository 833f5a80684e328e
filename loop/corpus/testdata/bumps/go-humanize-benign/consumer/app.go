package consumer

import (
	"github.com/dustin/go-humanize"
)

// Upload describes the nth upload.
func Upload(n int, size uint64) string {
	return humanize.Ordinal(n) + ": " + humanize.Bytes(size)
}
