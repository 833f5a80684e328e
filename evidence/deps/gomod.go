package deps

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// readGoMod reads a go.mod or a go.work.
func readGoMod(file string, data []byte) (map[string]requirement, error) {
	mod, err := parseGoMod(file, data)
	if err != nil {
		return nil, err
	}

	required := map[string]string{}
	found := map[string]requirement{}
	for _, r := range mod.Require {
		if semver.Compare(r.Mod.Version, required[r.Mod.Path]) > 0 {
			required[r.Mod.Path] = r.Mod.Version
			found[r.Mod.Path] = requirement{version: r.Mod.Version, source: r.Mod.Path, direct: !r.Indirect, line: r.Syntax.Start.Line}
		}
	}
	// The replacement of one version wins over that of all, so it comes last.
	slices.SortStableFunc(mod.Replace, func(a, b *modfile.Replace) int { return strings.Compare(a.Old.Version, b.Old.Version) })
	for _, r := range mod.Replace {
		name := r.Old.Path
		if r.Old.Version != "" && r.Old.Version != required[name] {
			name = r.Old.String() // a dependency may require that version
		}
		req := requirement{version: r.New.Version, source: r.New.Path, direct: found[name].direct, line: r.Syntax.Start.Line}
		if r.New.Path != r.Old.Path {
			req.version = strings.TrimSpace(r.New.Path + " " + r.New.Version)
		}
		if modfile.IsDirectoryPath(r.New.Path) && !path.IsAbs(r.New.Path) && fs.ValidPath(path.Join(path.Dir(file), r.New.Path)) {
			req.source = ""
		}
		found[name] = req
	}
	return found, nil
}

// parseGoMod reads the require and replace directives alone, and so also suits
// a go.work and the go.mod of a later Go. ParseLax would drop replace.
func parseGoMod(file string, data []byte) (*modfile.File, error) {
	lax, err := modfile.ParseLax(file, data, nil)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(string(data), "\n")
	for _, stmt := range lax.Syntax.Stmt {
		start, end := stmt.Span()
		if text := string(data[start.Byte:end.Byte]); !strings.HasPrefix(text, "require") && !strings.HasPrefix(text, "replace") {
			clear(lines[start.Line-1 : end.Line])
		}
	}
	return modfile.Parse(file, []byte(strings.Join(lines, "\n")), nil)
}

// directives lists those of a go.mod or a go.work, each as its words. A block gives one for each line.
func directives(file string, data []byte) ([][]string, error) {
	mod, err := modfile.ParseLax(file, data, nil)
	if err != nil {
		return nil, err
	}
	var all [][]string
	for _, stmt := range mod.Syntax.Stmt {
		switch stmt := stmt.(type) {
		case *modfile.Line:
			all = append(all, stmt.Token)
		case *modfile.LineBlock:
			for _, line := range stmt.Line {
				all = append(all, slices.Concat(stmt.Token, line.Token))
			}
		}
	}
	return all, nil
}

func restOfGoMod(file string, data []byte) (any, error) {
	all, err := directives(file, data)
	var rest []string
	for _, words := range all {
		if words[0] == "replace" {
			words = slices.DeleteFunc(words, semver.IsValid)
		}
		if words[0] != "require" && words[0] != "go" && words[0] != "toolchain" {
			rest = append(rest, strings.Join(words, " "))
		}
	}
	slices.Sort(rest)
	return rest, err
}
