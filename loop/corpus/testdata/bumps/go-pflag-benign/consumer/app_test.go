package consumer

import "testing"

func TestPort(t *testing.T) {
	if Port("--port=1") != 1 {
		t.Error("wrong result")
	}
}
