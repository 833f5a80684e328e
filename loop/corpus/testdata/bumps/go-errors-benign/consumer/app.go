package consumer

import (
	"fmt"

	"github.com/pkg/errors"
)

// Explain describes a failed step.
func Explain(step, reason string) string {
	return fmt.Sprintf("%v", errors.Wrap(errors.New(reason), step))
}
