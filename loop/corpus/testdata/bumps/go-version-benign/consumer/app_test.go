package consumer

import "testing"

func TestOutdated(t *testing.T) {
	if !Outdated("1.0", "1.1") {
		t.Error("wrong result")
	}
}
