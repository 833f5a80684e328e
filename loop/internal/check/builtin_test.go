package check_test

import (
	"errors"
	"slices"
	"testing"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

func TestAToolIsAskedForItsRegistryOnceAndAwayFromTheRepository(t *testing.T) {
	repo := checktest.NewRepo(t, checktest.Files{"settings": "registry https://repository.invalid\n"})
	commit, address := repo.Commit("true"), lazy.Compile(`registry (\S+)`)
	ask := func(shell string) ([]string, error) {
		ws := repo.Workspace(sandbox.Options{})
		if err := ws.Checkout(t.Context(), commit); err != nil {
			t.Fatal(err)
		}
		return check.BuiltIn(t.Context(), ws, "tool", workspace.Command{Shell: shell}, address)
	}
	const tool = `cat settings; echo "registry https://$(mktemp -u XXXXXXXX).invalid" >&2; exit 1`
	first, err := ask(tool)
	second, _ := ask(tool)
	if err != nil || len(first) != 1 || !slices.Equal(first, second) {
		t.Errorf("got %v, then %v, and %v", first, second, err)
	}
	_, err = ask("echo nothing")
	if fault, ok := errors.AsType[*check.Fault](err); !ok || fault.Log != "nothing\n" {
		t.Errorf("a tool that names none gave %#v", err)
	}
}
