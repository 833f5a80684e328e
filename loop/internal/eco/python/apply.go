package python

import (
	"context"
	"fmt"
	"path"
	"strings"

	"autonom/evidence/bump"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

var (
	// exactPin is a name with its extras, and then the version, in a requirements file or a string of pyproject.toml.
	exactPin     = lazy.Compile(`(?m)((?:^[ \t\x{feff}]*|["'])([\w.-]+) *(?:\[[^\]]*\])? *== *)[\w.!+-]+`)
	plainVersion = lazy.Compile(`^\d[\w.!+-]*$`)
)

// Apply moves each exact pin of a package. It refuses what only the project's own manager can write: a lockfile, or hashes.
func (p *Python) Apply(_ context.Context, tree *git.Tree, name, version string) (edits []git.Edit, err error) {
	name = normalName(name)
	for _, file := range tree.Paths() {
		if deps.EcosystemOf(file) != "python" {
			continue
		}
		text := readText(tree, file)
		moved := exactPin.ReplaceAllStringFunc(text, func(pin string) string {
			if m := exactPin.FindStringSubmatch(pin); normalName(m[2]) == name && plainVersion.MatchString(version) {
				return m[1] + version
			}
			return pin
		})
		locks := path.Ext(file) == ".lock" && (strings.Contains(text, `name = "`+name+`"`) || strings.Contains(text, `"`+name+`": {`))
		if locks || moved != text && strings.Contains(text, "--hash") {
			return nil, &check.Fault{
				What: fmt.Sprintf("%s holds the hashes of %s, and `--bump` does not write those for Python.", bump.Code(file), bump.Code(name)),
				Next: "Move it with the project's own manager, commit that, and run `autonom verify`.",
			}
		}
		if moved != text {
			edits = append(edits, git.Edit{Path: file, Content: []byte(moved)})
		}
	}
	return edits, nil
}
