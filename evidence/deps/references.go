package deps

import (
	"cmp"
	"strings"

	"autonom/evidence/lazy"
)

// references finds dependencies that are named on lines of their own. Its groups are what
// comes before, the name, a path inside it, the version, a closing quote and what follows.
type references struct{ *lazy.Regexp }

const image = `([a-z0-9][\w.-]*(?::\d+/[\w.-]+)?(?:/[\w.-]+)*)()((?::\w[\w.-]*)?(?:@sha256:\w+)?)`

var (
	actions       = references{lazy.Compile(`^(\s*(?:-\s+)?uses:\s*["']?)([\w-]+/[\w.-]+)((?:/[^@\s]*)?)(@[\w./+-]+)(["']?)(\s.*)?$`)}
	baseImages    = references{lazy.Compile(`^(\s*(?i:FROM)\s+(?:--\S+\s+)*)` + image + `()(\s.*)?$`)}
	serviceImages = references{lazy.Compile(`^(\s*image:\s*["']?)` + image + `(["']?)(\s.*)?$`)}

	// pinnedTag is the comment that says which release a commit is.
	pinnedTag   = lazy.Compile(`#\s*(?:tag=|pin\s*@)?(v?\d[\w.-]*)`)
	commentMark = lazy.Compile(`^\s*#+`)
	stageName   = lazy.Compile(`(?i)^\s+AS\s+(\S+)`)
)

// read gives a commit with a comment as "v1.2.3@commit". These dependencies need no permission.
func (r references) read(_ string, data []byte) (map[string]requirement, error) {
	found := map[string]requirement{}
	stages := map[string]bool{"scratch": true}
	for i, line := range strings.Split(string(data), "\n") {
		m := r.FindStringSubmatch(strings.TrimRight(line, "\r"))
		if m == nil {
			continue
		}
		name, version, after := m[2], strings.TrimLeft(m[4], ":@"), m[6]
		if tag := pinnedTag.FindStringSubmatch(after); tag != nil && commitHash.MatchString(version) {
			version = tag[1] + "@" + version
		}
		if old := found[name]; version != "" || !stages[name] {
			found[name] = requirement{version: with(old.version, cmp.Or(version, "latest")), direct: true, line: cmp.Or(old.line, i+1)}
		}
		if stage := stageName.FindStringSubmatch(after); stage != nil {
			stages[strings.ToLower(stage[1])] = true
		}
	}
	return found, nil
}

func (r references) rest(_ string, data []byte) (any, error) {
	lines := strings.Split(strings.TrimRight(string(data), "\r\n"), "\n")
	for i, line := range lines {
		// A bot also moves the version on a line that is commented out.
		mark := commentMark.FindString(line)
		if m := r.FindStringSubmatch(strings.TrimRight(line[len(mark):], "\r")); m != nil {
			after, _, _ := strings.Cut(m[6], "#")
			lines[i] = mark + m[1] + m[2] + m[3] + m[5] + strings.TrimSpace(after)
		}
	}
	return lines, nil
}
