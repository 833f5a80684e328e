package consumer

import "testing"

func TestKey(t *testing.T) {
	if len(Key("a")) != 41 {
		t.Error("wrong result")
	}
}
