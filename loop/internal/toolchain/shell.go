package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Programs returns the commands that a shell line calls, each once, without builtins and its own functions.
// It sees through wrappers such as env, timeout and sh -c, but not into scripts or variables.
// A line that does not parse calls nothing.
func Programs(shell string) []string {
	var s script
	s.read(shell)
	return unique(s.commands, func(name string) bool {
		return name != "" && !slices.Contains(builtins, name) && !slices.Contains(s.functions, name)
	})
}

// commonTools are what scripts, Makefiles and tests tend to call.
var commonTools = strings.Fields(`go gofmt golangci-lint node npm npx python python3 pytest ruff mypy make cargo rustc java ruby`)

// selfContained are the programs that call none of commonTools by name, or only those beside them.
var selfContained = strings.Fields(`go gofmt golangci-lint cat cmp diff grep sleep mkdir touch`)

// Likely returns Programs and, unless it is clear that none of them starts others, the common toolchains.
func Likely(shell string) []string {
	var s script
	s.read(shell)
	if slices.ContainsFunc(s.commands, func(name string) bool {
		return name == "." || name == "source" || !slices.Contains(builtins, name) && !slices.Contains(selfContained, name)
	}) {
		return append(Programs(shell), commonTools...)
	}
	return Programs(shell)
}

// Files returns the regular files of the host that a shell line names by absolute path, as a word, after an
// equals sign, or as input. The line must be the operator's, since it can name any file.
func Files(shell string) []string {
	var s script
	s.read(shell)
	for i, word := range s.words {
		if !filepath.IsAbs(word) {
			_, s.words[i], _ = strings.Cut(word, "=")
		}
	}
	return unique(s.words, func(path string) bool {
		top, _, _ := strings.Cut(strings.TrimPrefix(filepath.Clean(path), "/"), "/")
		return filepath.IsAbs(path) && !slices.Contains([]string{"dev", "proc", "sys"}, top) && isFile(path)
	})
}

var builtins = strings.Fields(`. : [ alias bg break builtin cd command continue declare echo eval exec exit export false fg
	getopts hash jobs kill let local popd printf pushd pwd read readonly return set shift shopt source test times trap true
	type typeset ulimit umask unalias unset wait`)

var shells = []string{"sh", "bash", "dash", "zsh"}

// A wrapper is a command that runs the rest of its arguments.
type wrapper struct {
	valued   string // the options that take the next word
	operands int    // words between the options and the command
}

var wrappers = map[string]wrapper{
	"command": {},
	"env":     {valued: "-u --unset -C --chdir"},
	"exec":    {valued: "-a"},
	"nice":    {valued: "-n --adjustment"},
	"nohup":   {},
	"setsid":  {},
	"stdbuf":  {valued: "-i -o -e"},
	"time":    {valued: "-f --format -o --output"},
	"timeout": {valued: "-k --kill-after -s --signal", operands: 1},
	"xargs":   {valued: "-a -d -E -I -L -n -P -s"},
}

// command returns the part of the wrapper's args that it runs.
func (w wrapper) command(args []string) []string {
	i := 0
	for ; i < len(args) && (strings.HasPrefix(args[i], "-") || strings.Contains(args[i], "=")); i++ {
		if slices.Contains(strings.Fields(w.valued), args[i]) {
			i++
		}
	}
	return args[min(i+w.operands, len(args)):]
}

// A script is what shell text says, in order.
type script struct{ commands, functions, words []string }

func (s *script) read(shell string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(shell), "")
	if err != nil {
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				s.functions = append(s.functions, node.Name.Value)
			}
		case *syntax.Assign:
			s.words = append(s.words, literal(node.Value))
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				s.words = append(s.words, literal(node.Word))
			}
		case *syntax.CallExpr:
			var args []string
			for _, word := range node.Args {
				args = append(args, literal(word))
			}
			s.words = append(s.words, args...)
			s.call(args)
		}
		return true
	})
}

func (s *script) call(args []string) {
	if len(args) == 0 {
		return
	}
	s.commands = append(s.commands, args[0])
	name, args := filepath.Base(args[0]), args[1:]
	if w, ok := wrappers[name]; ok {
		s.call(w.command(args))
	}
	if name == "eval" {
		s.read(strings.Join(args, " "))
	}
	for i, arg := range args[:max(len(args)-1, 0)] {
		switch {
		case name == "find" && (arg == "-exec" || arg == "-execdir"):
			s.call(args[i+1 : i+2])
		case slices.Contains(shells, name) && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c"):
			s.read(args[i+1])
		}
	}
}

// unknown stands for a part of a word whose value only the shell can tell.
const unknown = "$_"

// bareExpansions disarms braces, since {1..999999999} would fill the memory, and the home directory.
var bareExpansions = strings.NewReplacer("{", unknown, "~", unknown)

// literal returns word without its quotes.
func literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	fields, err := expand.Fields(&expand.Config{}, &syntax.Word{Parts: withoutExpansions(word.Parts, false)})
	if err != nil || len(fields) != 1 {
		return unknown
	}
	return fields[0]
}

func withoutExpansions(parts []syntax.WordPart, quoted bool) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
		case *syntax.DblQuoted:
			parts[i] = &syntax.DblQuoted{Parts: withoutExpansions(part.Parts, true)}
		case *syntax.Lit:
			if !quoted {
				parts[i] = &syntax.Lit{Value: bareExpansions.Replace(part.Value)}
			}
		default:
			parts[i] = &syntax.Lit{Value: unknown}
		}
	}
	return parts
}

func unique(words []string, keep func(string) bool) []string {
	var all []string
	for _, word := range words {
		if !strings.Contains(word, unknown) && !slices.Contains(all, word) && keep(word) {
			all = append(all, word)
		}
	}
	return all
}
