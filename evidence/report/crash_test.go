package report

import (
	"fmt"
	"slices"
	"testing"

	"autonom/evidence"
)

func TestALoggedStackTraceIsTheSameInEveryBuild(t *testing.T) {
	got := Normalise("        shop/cart.(*Cart).Add(0x3520bc7978c8, {0x86b720?, 0x928f30})\n    Colour(0xff)\n")
	if want := []string{"Colour(0xff)", "shop/cart.(*Cart).Add"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheRustTestThatOverflowsItsStackFails(t *testing.T) {
	cargo := NewCargo(Place{}, func(file, _ string) string { return file })
	fmt.Fprint(cargo, `     Running tests/it.rs (target/debug/deps/it-0123456789abcdef)
running 2 tests

thread 'cart::adds' (12) has overflowed its stack
fatal runtime error: stack overflow, aborting
error: 1 target failed:
`)
	got := cargo.Report().Get(ID{Suite: "tests/it.rs", Name: "cart::adds"})
	if got.Status != evidence.Failed || got.Message != "it has overflowed its stack" {
		t.Errorf("got %+v", got)
	}
}

func TestAnObjectsIdentityIsNoise(t *testing.T) {
	got := Normalise("Cart@62df0ff3 <MagicMock name='pay' id='1401234'> shop@abcdef1 id='7'")
	if want := "Cart@ADDR <MagicMock name='pay' id='ADDR'> shop@abcdef1 id='7'"; got[0] != want {
		t.Errorf("got %q", got)
	}
}

func TestTheCommitInAVersionIsNoise(t *testing.T) {
	got := Normalise("kit-3.1.dev2+g4faf92a, v1.0-12-g4faf92a0, 3.1+g4faf92a, 9.0.0b3.dev5")
	if want := "kit-3.1COMMIT, v1.0COMMIT, 3.1+g4faf92a, 9.0.0b3COMMIT"; got[0] != want {
		t.Errorf("got %q", got)
	}
}

func TestABuildsProgressIsNoise(t *testing.T) {
	got := Normalise("   Compiling syn v2.0.1\n[ 50%] Building C object a.o\nerror: could not compile `a`\nwarning: build failed, waiting for other jobs to finish...")
	if len(got) != 1 || got[0] != "error: could not compile `a`" {
		t.Errorf("got %q", got)
	}
}

func TestABuildThatLacksALibraryCouldNotStart(t *testing.T) {
	for log, want := range map[string]bool{
		"CMake Error at FindX.cmake:230 (message):\n  Could NOT find CMocka (missing: CMOCKA_LIBRARIES)":       true,
		"-- Could NOT find Doxygen\nCMake Error at CMakeLists.txt:3:\n  Parse error.":                          false,
		"checking for yaml... no\nconfigure: error: libyaml not found":                                         true,
		"meson.build:3:7: ERROR: Dependency \"check\" not found, tried pkgconfig":                              true,
		"error[E0463]: can't find crate for `core`\n  = note: the `wasm32-wasip2` target may not be installed": true,
		"a.c:1: error: 'n' undeclared": false,
	} {
		if got := (Result{Ran: true, Exit: 1, Log: log}).CouldNotStart(); got != want {
			t.Errorf("got %v for %q", got, log)
		}
	}
}
