package consumer

import "testing"

func TestUnit(t *testing.T) {
	if Unit("2.2 kW") != "W" {
		t.Error("wrong result")
	}
}
