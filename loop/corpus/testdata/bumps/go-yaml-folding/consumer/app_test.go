package consumer

import "testing"

func TestManifest(t *testing.T) {
	if Manifest("x") != "description: x\n" {
		t.Error("wrong result")
	}
}
