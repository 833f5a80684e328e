package consumer

import "testing"

func TestColumns(t *testing.T) {
	if Columns("abc") != 3 {
		t.Error("wrong result")
	}
}
