package evidence

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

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
