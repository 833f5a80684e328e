package consumer

import "testing"

func TestSetting(t *testing.T) {
	if Setting("A=b", "A") != "b" {
		t.Error("wrong result")
	}
}
