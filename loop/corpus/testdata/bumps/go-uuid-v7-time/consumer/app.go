package consumer

import (
	"github.com/google/uuid"
)

// Created gives the second in which an identifier was made.
func Created(id string) int64 {
	u, err := uuid.Parse(id)
	if err != nil {
		return 0
	}
	sec, _ := u.Time().UnixTime()
	return sec
}
