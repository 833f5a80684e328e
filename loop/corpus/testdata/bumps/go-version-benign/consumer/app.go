package consumer

import (
	"github.com/hashicorp/go-version"
)

// Outdated reports whether have is older than want.
func Outdated(have, want string) bool {
	a, errA := version.NewVersion(have)
	b, errB := version.NewVersion(want)
	return errA == nil && errB == nil && a.LessThan(b)
}
