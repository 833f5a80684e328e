package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"
)

// everyCommand returns cmd and all those below it.
func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, everyCommand(sub)...)
	}
	return all
}

// acceptedCalls requires that autonom accepts each call of it in a shell script, and returns the commands called.
func acceptedCalls(t *testing.T, script string) map[string]bool {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in\n%s", err, script)
	}
	called := map[string]bool{}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, script[word.Pos().Offset():word.End().Offset()])
		}
		if len(words) == 0 || words[0] != "autonom" {
			continue
		}
		cmd, args, err := rootCommand(new(bool)).Find(words[1:])
		if err == nil {
			cmd.InitDefaultHelpFlag()
			err = cmd.ParseFlags(args)
		}
		if err != nil {
			t.Errorf("%q: %v", words, err)
		}
		for ; cmd != nil; cmd = cmd.Parent() {
			called[cmd.CommandPath()] = true
		}
	}
	return called
}

func TestEveryHelpHasAnExampleThatIsAccepted(t *testing.T) {
	for _, cmd := range everyCommand(rootCommand(new(bool))) {
		if !acceptedCalls(t, cmd.Example)[cmd.CommandPath()] || !strings.Contains(cmd.UsageString(), "Examples:") {
			t.Errorf("`%s --help` has no example of that command", cmd.CommandPath())
		}
	}
}

func TestShellIsOfferedCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"setu":                  "setup",
		"setup --web":           "--webhook-url",
		"run --builder ":        "claude\ncodex",
		"verify --sandbox ":     "bwrap\nnone",
		"worker --log-format ":  "text\njson",
		"pause --data-dir some": ":16",
	} {
		out, err := exec.Command("autonom", strings.Split(cobra.ShellCompNoDescRequestCmd+" "+line, " ")...).Output()
		if err != nil || !strings.HasPrefix(string(out), want+"\n") {
			t.Errorf("after %q: got %q, %v; want %q", line, out, err, want)
		}
	}
}
