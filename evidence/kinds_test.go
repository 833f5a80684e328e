package evidence

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/findings.md")

const findingsIntro = `# Findings

A ` + "`block`" + ` finding goes back to the builder, a ` + "`review`" + ` finding is for a person, and an ` + "`info`" + ` finding is only listed.
The table gives each kind's usual severity. A rule that knows more may choose another, and in ` + "`verify`" + ` a rule for builders is
for review. A blocking finding always fails the gate, and a note never does. "Allow" names what ` + "`/autonom allow`" + ` can permit.
[Guards](guards.md) has the limits. This page is written from [kinds.go](../evidence/kinds.go) by ` + "`go test ./evidence -update`" + `.

| Kind | Severity | Gate | Allow | Raised when |
|---|---|---|---|---|
`

func TestPageOfFindingsIsCurrent(t *testing.T) {
	const page = "../docs/findings.md"
	want := findingsIntro
	for _, kind := range FindingKinds {
		want += fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", kind.Name, kind.Severity, kind.Gate, kind.Grant, kind.Meaning)
	}
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(page); string(got) != want {
		t.Error("docs/findings.md is stale; run: go test ./evidence -update")
	}
}

func TestTableHoldsJustTheKindsThatAreRaised(t *testing.T) {
	raising := regexp.MustCompile(`(?:evidence\.Find\(|Finding\{Kind: )"([a-z_]+)"`)
	var source strings.Builder
	err := filepath.WalkDir("..", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") || file == "../evidence/kinds.go" {
			return err
		}
		text, err := os.ReadFile(file)
		source.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range raising.FindAllStringSubmatch(source.String(), -1) {
		if KindOf(m[1]).Meaning == "" {
			t.Errorf("%s is raised, and the table lacks it", m[1])
		}
	}
	for _, kind := range FindingKinds {
		if !strings.Contains(source.String(), `"`+kind.Name+`"`) {
			t.Errorf("%s is in the table, and nothing raises it", kind.Name)
		}
	}
}
