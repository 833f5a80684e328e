package consumer

import "testing"

func TestUpload(t *testing.T) {
	if Upload(1, 1000) != "1st: 1.0 kB" {
		t.Error("wrong result")
	}
}
