package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"autonom/loop"
	"autonom/loop/git"
	"autonom/loop/local"
)

// hookFiles are where each agent reads a repository's hooks.
var hookFiles = map[string]string{"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hook",
		Short:   "Have a coding agent pass the gate before it says that it is done",
		Example: "  autonom hook install",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(hookInstallCommand(), hookRunCommand())
	return cmd
}

func hookInstallCommand() *cobra.Command {
	var repo string
	cmd := &cobra.Command{
		Use:   "install [claude | codex]",
		Short: "Add the gate to a repository's hooks for Claude Code, or for Codex",
		Long: `Add the gate to ` + hookFiles["claude"] + `, or to ` + hookFiles["codex"] + `. Other settings there stay.
When the agent ends a turn in which it changed something, the gate judges the working tree.
If that fails, the agent is told why and sent back, three times at most.`,
		Example:   "  autonom hook install\n  autonom hook install codex",
		ValidArgs: []string{"claude", "codex"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			agent := "claude"
			if len(args) == 1 {
				agent = args[0]
			}
			return installHook(cmd, repo, hookFiles[agent])
		},
	}
	cmd.Flags().StringVar(&repo, "repo", ".", "the repository, or a directory in it")
	return cmd
}

func installHook(cmd *cobra.Command, repo, file string) error {
	top, err := git.TopLevel(repo)
	if err != nil {
		return err
	}
	program, err := ownName()
	if err != nil {
		return err
	}
	changed, err := local.InstallHook(top, file, program)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if !changed {
		fmt.Fprintf(out, "Kept %s, which has the hook already.\n", filepath.Join(top, file))
		return nil
	}
	fmt.Fprintf(out, "Added the hook to %s\n", filepath.Join(top, file))
	if program != "autonom" {
		fmt.Fprintf(out, "It names %s, since autonom is not on PATH, so it works only on this machine.\n", program)
	}
	fmt.Fprintln(out, "Next: start the agent anew, and trust the hook if it asks. To try the gate, run `autonom verify --worktree --gate`.")
	return nil
}

// ownName is the word by which a shell finds this program.
func ownName() (string, error) {
	if _, err := exec.LookPath("autonom"); err == nil {
		return "autonom", nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return syntax.Quote(path, syntax.LangPOSIX)
}

// A hookEvent is what Claude Code and Codex give a hook on standard input.
type hookEvent struct {
	Name      string `json:"hook_event_name"`
	Session   string `json:"session_id"`
	Dir       string `json:"cwd"`
	Continued bool   `json:"stop_hook_active"`
}

// A hookAnswer is what they read from its standard output.
type hookAnswer struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	ToPerson string `json:"systemMessage,omitempty"`
}

func hookRunCommand() *cobra.Command {
	var s localSettings
	cmd := &cobra.Command{
		Use:     "run",
		Short:   "Answer an agent's event, which is JSON on standard input",
		Example: `  echo '{"hook_event_name": "Stop"}' | autonom hook run`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := s.answerHook(cmd)
			if err == nil || errors.Is(err, git.ErrNotRepository) || errors.Is(err, git.ErrNoCommits) {
				return nil
			}
			// Not even a bad config may exit 2, which would send the agent back without end.
			cmd.PrintErrln("autonom:", err)
			return exitCode(exitError)
		},
	}
	s.loopSettings.declare(cmd.Flags())
	s.declareSandbox(cmd.Flags())
	return cmd
}

func (s *localSettings) answerHook(cmd *cobra.Command) error {
	input, err := readAll(cmd.Context(), cmd.InOrStdin())
	if err != nil {
		return err
	}
	var event hookEvent
	if err := json.Unmarshal(input, &event); err != nil {
		return fmt.Errorf("standard input is no event of an agent (%w); by hand, run `autonom verify --worktree --gate`", err)
	}
	s.NoBuilder = true
	runner, err := s.runner(cmd, new(loop.Job))
	if err != nil {
		return err
	}
	// The agent may have left the project's directory.
	dir := event.Dir
	if _, err := git.TopLevel(dir); err != nil {
		dir = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), dir)
	}
	turn := local.Turn{Dir: dir, Conversation: event.Session, Continued: event.Continued}
	if event.Name == local.PromptEvent {
		return runner.BeginTurn(cmd.Context(), turn)
	}
	reply, err := runner.EndTurn(cmd.Context(), turn)
	if err != nil || reply == (local.Reply{}) {
		return err
	}
	answer := hookAnswer{Reason: reply.ToAgent, ToPerson: reply.ToPerson}
	if reply.ToAgent != "" {
		answer.Decision = "block"
	}
	return json.NewEncoder(cmd.OutOrStdout()).Encode(answer)
}
