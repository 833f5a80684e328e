package consumer

import "testing"

func TestStatus(t *testing.T) {
	if Status("app", "x") != `{"Name":"app","Version":null}` {
		t.Error("wrong result")
	}
}
