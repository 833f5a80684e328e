package consumer

import "testing"

func TestGrowth(t *testing.T) {
	if Growth("1.1", "2") != "1.21" {
		t.Error("wrong result")
	}
}
