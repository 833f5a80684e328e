package deps

// This file reads the versions that stand in the text of a file, where no reader of its whole format is needed.

import (
	"cmp"
	"path"
	"strings"

	"autonom/evidence/lazy"
)

// pinned finds versions in a text. Each pattern has two groups: the name, or nothing if the file's name tells it, and the version.
type pinned []*lazy.Regexp

const (
	number  = `((?:v|nightly-)?\d[\w.+-]*)`
	yamlKey = `(?m)^[ \t]*(?:- +)?`
	yamlEnd = `["']?[ \t]*(?:#.*)?\r?$`
)

var (
	// inWorkflows are the tools, runners and images that a workflow names. The first pattern that finds a version names it.
	inWorkflows = pinned{
		lazy.Compile(`(?m)# *renovate:.*\bdepName=(\S+).*\n[ \t]*[\w-]+: *["']?` + number + yamlEnd),
		lazy.Compile(yamlKey + `([\w-]*(?i:version|toolchain)): *["']?` + number + yamlEnd),
		lazy.Compile(yamlKey + `(?:runs-on|os): *["']?(ubuntu|macos|windows)-(\d[\d.]*)`),
		lazy.Compile(yamlKey + `(?:image|container): *["']?([a-z][\w./-]*):(\w[\w.-]*(?:@sha256:\w+)?)` + yamlEnd),
		lazy.Compile(`\b(?:install|npx|uvx|go run) +(?:-[\w-]+ +)*["']?(@?\w[\w./-]*)(?:==|@)` + number),
	}
	inHooks = pinned{
		lazy.Compile(`\brepo: *["']?https://[^/\s]+/([\w./-]+?)(?:\.git)?/?["']?\s+(?:#.*\s+)*rev: *["']?([\w.+-]+)`),
		lazy.Compile(`(?m)(?:- +|[\[,] *)["']?(@?\w[\w./-]*)(?:==|@)` + number),
	}
	inToolList    = pinned{lazy.Compile(`(?m)^([\w-]+)[ \t]+` + number)}
	inMise        = pinned{lazy.Compile(`(?m)^"?([a-z][\w:/@.-]*)"? *= *["']` + number + `["']`)}
	inVersionFile = pinned{lazy.Compile(`(?m)^()(?:channel *= *["'])?` + number)}
	// inPythonSetup are the requirements of setuptools and tox, and pip's constraints.
	inPythonSetup = pinned{lazy.Compile(`(?m)(?:^[ \t]*|["'])([A-Za-z][\w.-]*)(?:\[[\w,-]*\])? *== *(\d[\w.!+]*)`)}
	inMaven       = pinned{
		lazy.Compile(`<(?:dependency|plugin|parent|path)>\s*(?:<groupId>[^<]*</groupId>\s*)?<artifactId>([\w.-]+)</artifactId>\s*<version>` + number + `<`),
		lazy.Compile(`<([\w.-]+)[.-]version>` + number + `<`),
	}
	inGradle = pinned{
		lazy.Compile(`["']([\w.-]+:[\w.-]+):` + number + `["']`),
		lazy.Compile(`["']([\w.:-]+)["'][),]? +version(?: *= *| +)["']` + number + `["']`),
	}
	inVersionCatalog = append(pinned{lazy.Compile(`(?m)^([\w.-]+) *= *"` + number + `"`)}, inGradle...)

	toolOfFile = map[string]string{".nvmrc": "node", ".node-version": "node", ".python-version": "python", ".go-version": "go",
		"rust-toolchain": "rust", "rust-toolchain.toml": "rust"}
	// frozenTag is the comment that says which release a hook's commit is.
	frozenTag = lazy.Compile(`[ \t]*# *frozen: *\S+`)
)

// A span is the place of one version in a text.
type span struct {
	name string
	end  int
}

// spans gives the versions in a text by where they start.
func (p pinned) spans(file, text string) map[int]span {
	found := map[int]span{}
	for _, pattern := range p {
		for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if _, taken := found[m[4]]; !taken {
				found[m[4]] = span{cmp.Or(text[m[2]:m[3]], toolOfFile[path.Base(file)]), m[5]}
			}
		}
	}
	return found
}

// read gives requirements that need no permission.
func (p pinned) read(file string, data []byte) (map[string]requirement, error) {
	text := strings.TrimPrefix(string(data), "\ufeff")
	spans := p.spans(file, text)
	found := map[string]requirement{}
	line := 1
	for i := range len(text) {
		if s, starts := spans[i]; starts {
			old := found[s.name]
			found[s.name] = requirement{version: with(old.version, text[i:s.end]), direct: true, line: cmp.Or(old.line, line)}
		}
		if text[i] == '\n' {
			line++
		}
	}
	return found, nil
}

func (p pinned) rest(file string, data []byte) (any, error) { return p.blank(file, data), nil }

// blank gives a text without its versions.
func (p pinned) blank(file string, data []byte) string {
	text := strings.TrimPrefix(string(data), "\ufeff")
	spans := p.spans(file, text)
	var rest strings.Builder
	for i := 0; i < len(text); {
		if s, starts := spans[i]; starts {
			i = s.end
			continue
		}
		rest.WriteByte(text[i])
		i++
	}
	return strings.TrimRight(frozenTag.ReplaceAllString(rest.String(), ""), "\r\n")
}

// toolMark sets the tools of a workflow apart from its actions, which may have the same names.
const toolMark = "tool "

func readWorkflow(file string, data []byte) (map[string]requirement, error) {
	found, _ := actions.read(file, data) // Neither reader fails.
	tools, _ := inWorkflows.read(file, data)
	for name, r := range tools {
		found[toolMark+name] = r
	}
	return found, nil
}

func restOfWorkflow(file string, data []byte) (any, error) {
	return actions.rest(file, []byte(inWorkflows.blank(file, data)))
}

func readPythonSetup(file string, data []byte) (map[string]requirement, error) {
	written, err := inPythonSetup.read(file, data)
	found := map[string]requirement{}
	for name, r := range written {
		found[pyName(name)] = r
	}
	return found, err
}
