// Command autonom does unattended work on a repository, and hands it over with a card that says what was proven.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/config"
	"autonom/loop/git"
)

const (
	exitError = 1
	exitUsage = 2
)

var verdictExits = map[evidence.Verdict]int{
	evidence.Verified: 0, evidence.Blocked: exitError, evidence.NeedsReview: 3, evidence.NeedsDecision: 4, evidence.Stopped: 5,
}

// A usageError is a mistake in the command line or the settings.
type usageError struct{ error }

// An exitCode ends a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func init() { cobra.EnableCommandSorting = false }

func main() {
	loop.SandboxMain()
	os.Exit(execute())
}

// rootCommand sets started once a command line has been accepted.
func rootCommand(started *bool) *cobra.Command {
	root := &cobra.Command{
		Use:           "autonom",
		Short:         "A coding agent writes the change; code decides whether it is done",
		Example:       "  autonom demo\n  autonom verify --worktree --gate\n  autonom run task.md",
		Version:       version(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(applyEnvironment(cmd.Flags()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			*started = err == nil
			return err
		},
	}
	addGroup(root, "In your repository:", verifyCommand(), runCommand(), hookCommand(), initCommand(), doctorCommand())
	addGroup(root, "On GitHub:", setupCommand(), serveCommand(), workerCommand(), actionCommand(), pauseCommand(), resumeCommand())
	addGroup(root, "Past runs:", runsCommand(), showCommand(), reportCommand())
	root.AddCommand(demoCommand(), versionCommand())
	addCompletion(root)
	return root
}

// addGroup adds commands that the help lists together, in this order.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func execute() int {
	ctx, stop := interruptible()
	defer stop()

	started := false
	root := rootCommand(&started)
	cmd, err := root.ExecuteContextC(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "autonom:", err)
	if !started {
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmd.CommandPath())
	}
	if !started || isUsage(err) {
		return exitUsage
	}
	return exitError
}

// interruptible gives a context that the first signal ends. A second one kills.
func interruptible() (context.Context, context.CancelFunc) {
	// A reader that goes away, as tee does on Ctrl-C, must not kill a run before it has handed over.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func isUsage(err error) bool {
	_, usage := errors.AsType[usageError](err)
	_, badConfig := errors.AsType[*config.Error](err)
	return usage || badConfig || errors.Is(err, loop.ErrSettings) ||
		errors.Is(err, git.ErrNotRepository) || errors.Is(err, git.ErrNoCommits) || errors.Is(err, git.ErrNoRef)
}
