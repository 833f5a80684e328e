package consumer

import "testing"

func TestCreated(t *testing.T) {
	if Created("c232ab00-9414-11ec-b3c8-9f6bdeced846") != 1645557742 {
		t.Error("wrong result")
	}
}
