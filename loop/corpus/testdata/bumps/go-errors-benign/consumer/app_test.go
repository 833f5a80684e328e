package consumer

import "testing"

func TestExplain(t *testing.T) {
	if Explain("a", "b") != "a: b" {
		t.Error("wrong result")
	}
}
