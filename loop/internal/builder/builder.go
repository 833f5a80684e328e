// Package builder calls a coding agent in the sandbox.
//
// The agent gets a token for the run's proxy, never a model key, and a failure of the model
// service is never taken for the agent's own. Its report is a claim; only checks produce evidence.
package builder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strconv"
	"time"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

const (
	// attempts is how often a call is made while the model service fails.
	attempts = 3
	// maxWait is the longest Retry-After that is waited out.
	maxWait    = 5 * time.Minute
	maxReport  = 256 << 10
	maxLog     = 4 << 10
	maxOutput  = 1 << 20
	promptFile = "prompt.md"
	reportFile = "report.json"
)

// A Builder is a shell command that edits the worktree.
type Builder struct {
	Name string
	// Pause is the wait before the second attempt at a call. It doubles.
	Pause time.Duration
	// Models holds each phase's model. An empty one leaves the choice to the builder.
	Models map[Phase]string
	// Anthropic and OpenAI say which model services it may call.
	Anthropic, OpenAI bool

	shell    string
	programs []string
	env      []string
	// metered is set when the builder cannot work without calling a model.
	metered bool
	// streams is set when it prints Claude Code's events.
	streams bool
}

// IsAgent reports whether it is a coding agent that autonom knows, and not the operator's command.
func (b *Builder) IsAgent() bool { return b.metered }

// A Phase is the purpose of a call.
type Phase string

// The phases.
const (
	Scope  Phase = "scope"
	Exam   Phase = "exam"
	Build  Phase = "build"
	Probe  Phase = "probe"
	Review Phase = "review"
	Answer Phase = "answer"
)

// A Task is one call of a builder.
type Task struct {
	Phase  Phase
	Cycle  int
	Prompt string
	// Files are put beside the prompt, by their names.
	Files map[string]string
	// Live, if set, gets what the builder prints, as it comes.
	Live io.Writer
	// Registries lets the builder download packages.
	Registries bool
	Timeout    time.Duration
}

// A Result is what a call left, beside its edits.
type Result struct {
	// Started is set once the builder may have edited the worktree.
	Started bool
	Report  []byte
	// Trouble says why the builder did not end well, or why its report is unusable.
	Trouble string
	// Output is the start and the end of what it printed, 1 MiB in all, and Log a few lines of that.
	Output, Log string
	// Said is an agent's last message, if its output tells that from the rest.
	Said string

	cut bool // by one of the sandbox's limits
}

// Call runs the builder on the worktree as it is. Edits outlive a failed
// attempt. A builder or a model service that cannot work gives a *check.Fault.
func (b *Builder) Call(ctx context.Context, ws *workspace.Workspace, task Task, progress func(string, ...any)) (Result, error) {
	for attempt := 1; ; attempt++ {
		before := ws.Proxy.Calls()
		res, exit, err := b.exec(ctx, ws, task)
		called := ws.Proxy.Calls() > before
		fault := ws.Proxy.TakeFault()
		if fault != nil && fault.OfRequest && (called || exit == 0) {
			fault = nil // The service works, and the builder has asked too much of it.
		}
		wait := b.Pause << (attempt - 1)
		if fault != nil {
			wait = max(wait, fault.RetryAfter)
		}
		switch {
		case err != nil || ws.Proxy.Exhausted() || fault != nil && exit == 0 && len(res.Report) > 0:
			return res, err
		case fault != nil && (fault.Permanent || fault.OfRequest || attempt == attempts || fault.RetryAfter > maxWait || outlasts(ctx, wait)):
			return res, serviceFault(fault, attempt)
		case fault == nil && res.cut:
			progress("the builder was stopped: %s", res.Trouble)
			return res, nil
		case fault == nil && !called && exit != 0 && (b.metered || exit == 126 || exit == 127):
			return res, &check.Fault{What: fmt.Sprintf("The builder could not start (exit %d).", exit), Log: res.Log,
				Next: "Check the builder where autonom runs. If it needs files outside `/usr`, add them to `AUTONOM_SANDBOX_PATHS`."}
		case fault == nil:
			return res, nil
		}
		progress("%s; trying again in %s", fault.Message, wait.Round(time.Second))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return res, ctx.Err()
		}
	}
}

func (b *Builder) exec(ctx context.Context, ws *workspace.Workspace, task Task) (res Result, exit int, err error) {
	res.Started = true
	log := &report.Log{Limit: maxOutput}
	printed := io.MultiWriter(log, cmp.Or(task.Live, io.Discard))
	story := &narrator{to: printed}
	events := &report.Lines{Each: story.line}
	if b.streams {
		printed = events
	}
	env := append(phaseEnv(task.Phase), "AUTONOM_MODEL="+b.Models[task.Phase])
	if b.Anthropic {
		env = append(env, "ANTHROPIC_BASE_URL="+sandbox.ProxyURL+proxy.AnthropicPath, "ANTHROPIC_API_KEY="+ws.Proxy.Token())
	}
	if b.OpenAI {
		env = append(env, "OPENAI_BASE_URL="+sandbox.ProxyURL+proxy.OpenAIPath, "OPENAI_API_KEY="+ws.Proxy.Token())
	}
	if task.Cycle > 0 {
		env = append(env, "AUTONOM_CYCLE="+strconv.Itoa(task.Cycle))
	}
	files := map[string]string{promptFile: task.Prompt}
	maps.Copy(files, task.Files)
	ran, err := ws.Exec(ctx, workspace.Command{
		Stage: workspace.Build, Shell: b.shell, Env: append(env, b.env...), Programs: b.programs, Registries: task.Registries,
		Files: files, Timeout: task.Timeout, Stdout: printed, Stderr: printed,
	})
	if err != nil {
		return res, 0, fmt.Errorf("running the builder: %w", err)
	}
	events.Flush()
	res.Output, res.Said = log.String(), story.said
	res.Log = report.Clip(res.Output, maxLog)
	err = ws.ReadOut(reportFile, maxReport, func(r io.Reader) (err error) {
		res.Report, err = io.ReadAll(r)
		return err
	})
	res.Trouble, res.cut = trouble(ran), ran.Excess != ""
	if res.Trouble == "" && err != nil && !errors.Is(err, fs.ErrNotExist) {
		res.Trouble = err.Error()
	}
	return res, ran.Exit, nil
}

func phaseEnv(phase Phase) []string {
	return []string{"AUTONOM_PHASE=" + string(phase), "AUTONOM_PROMPT=" + workspace.In + "/" + promptFile, "AUTONOM_REPORT=" + workspace.Out + "/" + reportFile}
}

// trouble is empty for a command that ended well.
func trouble(ran sandbox.Result) string {
	switch {
	case ran.Excess != "":
		return "it " + string(ran.Excess)
	case ran.Exit != 0:
		return "it exited with " + strconv.Itoa(ran.Exit)
	}
	return ""
}

// outlasts reports whether the run's time would be up after wait.
func outlasts(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < wait
}

func serviceFault(f *proxy.Fault, times int) *check.Fault {
	fault := &check.Fault{What: "The model service failed.", Next: "Try again later.", Log: f.Message}
	switch {
	case f.NoCredit:
		fault.What = "The model account has no credit left, or has reached its limit."
		fault.Next = "Add credit, or raise the account's limit, then try again."
	case f.OfRequest:
		fault.What = "The model service refused the builder's first request."
		fault.Next = "Read its answer in the log. If that names `anthropic-workspace-id`, set `ANTHROPIC_WORKSPACE_ID` where autonom runs."
	case f.Permanent:
		fault.What, fault.Next = "The model service refused the request.", "Check the model's key, address and name where autonom runs."
	case times < attempts && f.RetryAfter > 0:
		fault.What = fmt.Sprintf("The model service asked for a wait of %s.", f.RetryAfter.Round(time.Second))
		fault.Next = "Try again after that, or raise the model account's rate limit."
	case times > 1:
		fault.What = fmt.Sprintf("The model service failed %d times in a row.", times)
	}
	return fault
}
