package consumer

import (
	"fmt"

	"github.com/google/uuid"
)

// Key names a page by its address.
func Key(address string) string {
	return fmt.Sprint("page-", uuid.NewSHA1(uuid.NameSpaceURL, []byte(address)))
}
