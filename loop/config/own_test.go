package config

import (
	"os"
	"testing"

	"autonom/evidence/spec"
)

func TestOurOwnConfigLoadsAndProtectsCI(t *testing.T) {
	cfg, err := Load(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	if len(cfg.Checks) == 0 {
		t.Errorf("%s is missing or names no check", Path)
	}
	for _, file := range []string{".github/workflows/ci.yml", ".ci/run", "Makefile", ".golangci.yml"} {
		if !spec.InScope(cfg.Protected, file) {
			t.Errorf("%s is not protected", file)
		}
	}
}
