package report

import (
	"slices"
	"testing"
)

func TestALoggedStackTraceIsTheSameInEveryBuild(t *testing.T) {
	got := Normalise("        shop/cart.(*Cart).Add(0x3520bc7978c8, {0x86b720?, 0x928f30})\n    Colour(0xff)\n")
	if want := []string{"Colour(0xff)", "shop/cart.(*Cart).Add"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
