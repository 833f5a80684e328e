package prompt

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

const (
	// maxGuide bounds the quoted advice in bytes. It leaves room for the list of files within the 12 KiB that a prompt gives both.
	maxGuide = 10 << 10
	// maxQuoted and maxNamed bound the files that are quoted, and those that are only named.
	maxQuoted, maxNamed = 10, 20
)

var (
	// GuideNames are the names of files that advise on the directory that they are in.
	GuideNames = []string{"AGENTS.md", "CLAUDE.md"}
	rootGuides = append(slices.Clone(GuideNames), ".claude/CLAUDE.md", ".github/copilot-instructions.md")

	imported = lazy.Compile(`(?:^|\s)@([\w./-]*\w)`)
	code     = lazy.Compile("(?s)```.*?```|`[^`\n]*`")
)

// Guide gathers a tree's advice to agents. It quotes what holds everywhere, with the files that this imports by "@path".
// Of the files named GuideNames, it lists those that hold for one directory.
func Guide(tree fs.FS, named []string) string {
	var b strings.Builder
	names, texts := quoted(tree)
	for i, limit := range shares(texts, maxGuide) {
		fmt.Fprintf(&b, "From %s:\n%s\n\n", names[i], report.Clip(texts[i], limit))
	}
	nested := slices.DeleteFunc(slices.Clone(named), func(name string) bool {
		return slices.Contains(rootGuides, name) || slices.Contains(names, name) || lang.Vendored(name) || lang.TestData(name)
	})
	if len(nested) > 0 {
		fmt.Fprintf(&b, "Before you edit a file, read any %s in the directories above it. There are %d, such as: %s\n",
			strings.Join(GuideNames, " or "), len(nested), strings.Join(nested[:min(len(nested), maxNamed)], ", "))
	}
	scoped, _ := fs.Glob(tree, ".github/instructions/*.instructions.md") // The pattern is well formed.
	if len(scoped) > 0 {
		fmt.Fprintf(&b, "Read those of these whose applyTo covers a file that you edit: %s\n", strings.Join(scoped[:min(len(scoped), maxNamed)], ", "))
	}
	return b.String()
}

// quoted reads the root's advice and its imports, each text once.
func quoted(tree fs.FS) (names, texts []string) {
	for queue := slices.Clone(rootGuides); len(queue) > 0 && len(names) < maxQuoted; queue = queue[1:] {
		if target, err := fs.ReadLink(tree, queue[0]); err == nil && !path.IsAbs(target) {
			queue[0] = path.Join(path.Dir(queue[0]), target)
		}
		data, _ := fs.ReadFile(tree, queue[0]) // a second link, or a path outside the tree, gives no text
		text := strings.TrimSpace(string(data))
		if text == "" || slices.Contains(texts, text) {
			continue
		}
		names, texts = append(names, queue[0]), append(texts, text)
		for _, m := range imported.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			queue = append(queue, path.Join(path.Dir(queue[0]), m[1]))
		}
	}
	return names, texts
}

// shares divides total bytes among texts, so that a long one crowds out no short one.
func shares(texts []string, total int) []int {
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return len(texts[a]) - len(texts[b]) })
	limits := make([]int, len(texts))
	for served, i := range order {
		limits[i] = min(len(texts[i]), total/(len(texts)-served))
		total -= limits[i]
	}
	return limits
}
