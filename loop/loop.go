// Package loop carries out one run: preflight → scope → (build → check → decide)* → hand over.
// Start reading at run.go.
//
// Whatever goes wrong, a run ends in a redacted record, in which no verdict, number or check
// result comes from a model. The package knows nothing of GitHub or SQL, and publishes nothing.
package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"autonom/evidence/redact"
	"autonom/loop/git"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/datadir"
	"autonom/loop/internal/lab"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
)

// SandboxMain must be called first in main and TestMain. It returns at once
// unless this process was started as a part of a sandbox.
func SandboxMain() { sandbox.Main() }

var (
	// ErrNoSandbox means that commands cannot be isolated on this machine.
	ErrNoSandbox = errors.New("no working sandbox")
	// ErrSettings means that Options are incomplete or contradict each other.
	ErrSettings = errors.New("bad settings")
)

const defaultMaxStorage = 20 << 30

// Options are the operator's choices. A repository has no say in them.
type Options struct {
	DataDir  string // mirrors, records, worktrees and each repository's caches
	CacheDir string // caches that all repositories share; inside DataDir by default

	// NoBuilder makes a Runner that only judges existing changes, and needs no key.
	NoBuilder bool

	Builder    string // "claude" or "codex"; "claude" if neither it nor BuilderCmd is set
	BuilderCmd string
	Model      string // empty leaves the choice to the builder
	PricesFile string // overrides the built-in prices
	// The models of single phases. An empty one means Model.
	ScopeModel, ExamModel, BuildModel, ProbeModel, ReviewModel string
	// AllowedModels are those that a repository may choose in place of Model.
	AllowedModels []string
	// RetryPause is the first wait after a failure of the model service; 10 seconds by default.
	RetryPause time.Duration

	AnthropicURL, AnthropicKey string // the URL is without /v1
	OpenAIURL, OpenAIKey       string // the URL is with /v1
	// AnthropicWorkspace is for a key that is not scoped to one workspace.
	AnthropicWorkspace string

	// Unsandboxed runs every command on the host. Only a person may choose it.
	Unsandboxed bool
	Paths       []string // host paths that every sandbox sees, read-only
	Hide        []string // host paths that no sandbox sees
	Secrets     []string // values that no record, prompt or commit may hold
	// Local lets downloads come from the user's own package caches.
	// It also makes New tidy the data directory, as far as that is cheap.
	Local bool

	// The limits on one command, with all its processes. Zero means the default; docs/reference/limits.md has them.
	MaxMemory, MaxDisk, MaxOutput int64 // bytes
	MaxProcesses                  int
	// MaxStorage is the bytes to which Tidy holds the caches, mirrors and local records together.
	MaxStorage int64
}

// Redactor hides the keys and secrets of these options.
func (o Options) Redactor() *redact.Redactor {
	return redact.New(append([]string{o.AnthropicKey, o.OpenAIKey}, o.Secrets...)...)
}

// ModelServices are the services that these options name.
func (o Options) ModelServices() (anthropic, openAI proxy.Service) {
	return proxy.Service{URL: o.AnthropicURL, Key: o.AnthropicKey, Workspace: o.AnthropicWorkspace}, proxy.Service{URL: o.OpenAIURL, Key: o.OpenAIKey}
}

// A Runner carries out runs, any number at once.
type Runner struct {
	opts    Options
	sandbox *sandbox.Sandbox
	builder *builder.Builder
	prices  proxy.Prices
	secrets *redact.Redactor
	cores   lab.Cores
}

// New checks the options and probes the sandbox.
func New(ctx context.Context, o Options) (*Runner, error) {
	r := &Runner{secrets: o.Redactor()}
	var err error
	if r.builder, err = o.ChooseBuilder(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	if r.builder != nil {
		r.builder.Pause = cmp.Or(o.RetryPause, 10*time.Second)
		r.builder.Models = map[builder.Phase]string{
			builder.Scope: cmp.Or(o.ScopeModel, o.Model), builder.Build: cmp.Or(o.BuildModel, o.Model),
			builder.Exam: cmp.Or(o.ExamModel, o.Model), builder.Answer: cmp.Or(o.ReviewModel, o.Model),
			builder.Probe: cmp.Or(o.ProbeModel, o.Model), builder.Review: cmp.Or(o.ReviewModel, o.Model),
		}
		// An agent's sandbox cannot spend the other service's key.
		if !r.builder.Anthropic {
			o.AnthropicKey = ""
		}
		if !r.builder.OpenAI {
			o.OpenAIKey = ""
		}
	}
	if r.prices, err = proxy.LoadPrices(o.PricesFile); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	if min(o.MaxMemory, o.MaxDisk, o.MaxOutput, o.MaxStorage, int64(o.MaxProcesses)) < 0 {
		return nil, fmt.Errorf("%w: a limit is negative; give a positive one, or none", ErrSettings)
	}
	o.MaxStorage = cmp.Or(o.MaxStorage, defaultMaxStorage)
	o.CacheDir = cmp.Or(o.CacheDir, filepath.Join(o.DataDir, "cache"))
	for _, dir := range []*string{&o.DataDir, &o.CacheDir} {
		if *dir, err = filepath.Abs(*dir); err == nil {
			err = os.MkdirAll(*dir, 0o700)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; set AUTONOM_DATA_DIR to a directory that you can write to", err)
		}
	}
	r.opts = o
	if o.Local {
		r.data().TidyDaily(ctx, r.storage())
	}
	r.sandbox, err = sandbox.New(ctx, sandbox.Options{
		Dir: r.data().Sandbox(), Off: o.Unsandboxed, Hide: append([]string{o.DataDir}, o.Hide...),
		Limits: sandbox.Limits{Memory: o.MaxMemory, Disk: o.MaxDisk, Output: o.MaxOutput, Processes: o.MaxProcesses},
	})
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: %w", ErrNoSandbox, err)
	}
	return r, err
}

// ChooseBuilder gives the builder that the options name, or nil with NoBuilder.
// Its errors have the form "cause; next step".
func (o Options) ChooseBuilder() (*builder.Builder, error) {
	switch {
	case o.NoBuilder:
		return nil, nil
	case o.BuilderCmd != "" && o.Builder != "":
		return nil, errors.New("both a builder and a builder command are set; choose one")
	case o.BuilderCmd != "":
		return builder.Command(o.BuilderCmd), nil
	case o.Builder == "codex" && o.OpenAIKey == "":
		return nil, errors.New("the codex builder needs a key; set OPENAI_API_KEY")
	case o.Builder == "codex":
		return installed(builder.Codex(), "@openai/codex")
	case o.Builder != "" && o.Builder != "claude":
		return nil, fmt.Errorf("there is no builder %q; use --builder claude, --builder codex, or --builder-cmd", o.Builder)
	case o.AnthropicKey == "" && o.OpenAIKey != "":
		return nil, errors.New("the claude builder needs ANTHROPIC_API_KEY, and only OPENAI_API_KEY is set; use --builder codex")
	case o.AnthropicKey == "":
		return nil, errors.New("the claude builder needs a key; set ANTHROPIC_API_KEY, or use --builder-cmd")
	}
	return installed(builder.Claude(), "@anthropic-ai/claude-code")
}

func installed(agent *builder.Builder, npmPackage string) (*builder.Builder, error) {
	if _, err := exec.LookPath(agent.Name); err != nil {
		return nil, fmt.Errorf("%s is not on PATH; install it with `npm install -g %s`, or use --builder-cmd", agent.Name, npmPackage)
	}
	return agent, nil
}

// Mirror opens the host's copy of the repository that key names. The key must be safe as a file name.
// Tidy leaves the mirror alone for an hour, and until an hour after any run on it.
func (r *Runner) Mirror(ctx context.Context, key string) (*git.Mirror, error) {
	return r.data().Mirror(ctx, key)
}

// Tidy removes what killed processes left, and holds the data directory to its limits of age and size.
// It never touches what a live run uses, in this process or another.
func (r *Runner) Tidy(ctx context.Context) error { return r.data().Tidy(ctx, r.storage()) }

func (r *Runner) data() datadir.Dir { return datadir.Dir(r.opts.DataDir) }

func (r *Runner) storage() datadir.Limits {
	return datadir.Limits{SharedCaches: r.opts.CacheDir, Bytes: r.opts.MaxStorage}
}
