package consumer

import "testing"

func TestAudit(t *testing.T) {
	if len(Audit("a", "b")) == 0 {
		t.Error("wrong result")
	}
}
