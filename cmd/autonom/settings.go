package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"autonom/evidence/lazy"
	"autonom/loop"
)

const envAnnotation = "env"

// fromEnv lets a variable stand in for a flag. Help names the variable, and never shows its value.
func fromEnv(flags *pflag.FlagSet, name, variable string) {
	flag := flags.Lookup(name)
	flag.Usage += " [$" + variable + "]"
	flag.Annotations = map[string][]string{envAnnotation: {variable}}
}

// setting declares a text flag that a variable may stand in for.
func setting(flags *pflag.FlagSet, to *string, name, variable, usage string) {
	flags.StringVar(to, name, *to, usage)
	fromEnv(flags, name, variable)
}

// A size is a flag's value in bytes.
type size int64

func (s *size) Type() string { return "size" }

func (s *size) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s))
}

// Set refuses a tiny size, which is likely to have lost its unit.
func (s *size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n < 1<<20 || n > 1<<60 {
		return errors.New("give a size of at least 1MiB, such as 512MiB or 4GiB")
	}
	*s = size(n)
	return nil
}

func sizeSetting(flags *pflag.FlagSet, to *int64, name, variable, usage string) {
	flags.Var((*size)(to), name, usage)
	fromEnv(flags, name, variable)
}

// applyEnvironment gives the flags that were not typed their variables' values.
func applyEnvironment(flags *pflag.FlagSet) (err error) {
	builderTyped := flags.Changed("builder") || flags.Changed("builder-cmd")
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed || builderTyped && strings.HasPrefix(flag.Name, "builder") {
			return
		}
		for _, variable := range flag.Annotations[envAnnotation] {
			value := os.Getenv(variable)
			if value == "" {
				continue
			}
			// Other errors quote the value, which may be a secret.
			if bad := flag.Value.Set(value); bad != nil && flag.Value.Type() == "size" {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, bad))
			} else if bad != nil {
				err = errors.Join(err, fmt.Errorf("%s is not a valid %s", variable, flag.Value.Type()))
			}
		}
	})
	return err
}

// loopSettings are the settings of every command that runs the loop.
type loopSettings struct {
	loop.Options
	paths         string
	sandbox       string
	allowedModels string
}

func (s *loopSettings) declare(flags *pflag.FlagSet) {
	setting(flags, &s.DataDir, "data-dir", "AUTONOM_DATA_DIR", "directory for the database, mirrors, caches and records (default: the user's data directory)")
	setting(flags, &s.CacheDir, "cache-dir", "AUTONOM_CACHE_DIR", "directory for the caches that all repositories share (default: in the data directory)")
	setting(flags, &s.paths, "sandbox-paths", "AUTONOM_SANDBOX_PATHS", "more host paths for the sandbox to see, read-only, separated by colons")
	sizeSetting(flags, &s.MaxMemory, "max-memory", "AUTONOM_MAX_MEMORY", "the memory that one command may use (default: half of the machine's)")
	sizeSetting(flags, &s.MaxDisk, "max-disk", "AUTONOM_MAX_DISK", "what one command may write (default: 10GiB)")
	sizeSetting(flags, &s.MaxOutput, "max-output", "AUTONOM_MAX_OUTPUT", "what one command may print (default: 64MiB)")
	sizeSetting(flags, &s.MaxStorage, "max-storage", "AUTONOM_MAX_STORAGE", "what caches, mirrors and local records may take together (default: 20GiB)")
	flags.IntVar(&s.MaxProcesses, "max-processes", 0, "the processes and threads that one command may have (default: 2048)")
	fromEnv(flags, "max-processes", "AUTONOM_MAX_PROCESSES")
}

func (s *loopSettings) declareBuilder(flags *pflag.FlagSet) {
	setting(flags, &s.Builder, "builder", "AUTONOM_BUILDER", "the coding agent: claude (the default) or codex")
	setting(flags, &s.BuilderCmd, "builder-cmd", "AUTONOM_BUILDER_CMD", "a shell command to use as the builder")
	setting(flags, &s.Model, "model", "AUTONOM_MODEL", "the model that the agent is to use")
	setting(flags, &s.ScopeModel, "scope-model", "AUTONOM_SCOPE_MODEL", "the model that proposes what done means (default: --model)")
	setting(flags, &s.ExamModel, "exam-model", "AUTONOM_EXAM_MODEL", "the model that writes the independent tests (default: --model)")
	setting(flags, &s.BuildModel, "build-model", "AUTONOM_BUILD_MODEL", "the model that writes the change (default: --model)")
	setting(flags, &s.ProbeModel, "probe-model", "AUTONOM_PROBE_MODEL", "the model that writes probes, which compare two versions of a dependency (default: --model)")
	setting(flags, &s.allowedModels, "allowed-models", "AUTONOM_ALLOWED_MODELS", "the models that a repository may choose in place of --model, separated by commas")
	setting(flags, &s.ReviewModel, "review-model", "AUTONOM_REVIEW_MODEL", "the model that answers questions and, with second_reader, reads finished work (default: --model)")
	setting(flags, &s.PricesFile, "prices", "AUTONOM_PRICES", "a YAML file of model prices, which override the built-in ones")
	setting(flags, &s.AnthropicKey, "anthropic-api-key", "ANTHROPIC_API_KEY", "the key for claude; prefer the variable, since others can list flags")
	setting(flags, &s.AnthropicURL, "anthropic-base-url", "ANTHROPIC_BASE_URL", "the address of Anthropic's service, without /v1")
	setting(flags, &s.AnthropicWorkspace, "anthropic-workspace-id", "ANTHROPIC_WORKSPACE_ID", "the workspace, for a key that is not scoped to one")
	setting(flags, &s.OpenAIKey, "openai-api-key", "OPENAI_API_KEY", "the key for codex; prefer the variable, since others can list flags")
	setting(flags, &s.OpenAIURL, "openai-base-url", "OPENAI_BASE_URL", "the address of OpenAI's service, with /v1")
}

// declareSandbox has no variable: only a person, typing, may turn the sandbox off.
func (s *loopSettings) declareSandbox(flags *pflag.FlagSet) {
	flags.StringVar(&s.sandbox, "sandbox", "bwrap", "bwrap, or none to run the repository's code and the builder with no sandbox")
}

func (s *loopSettings) options() (loop.Options, error) {
	o := s.Options
	if s.sandbox != "" && s.sandbox != "bwrap" && s.sandbox != "none" {
		return o, usageError{fmt.Errorf("--sandbox is bwrap or none, not %q", s.sandbox)}
	}
	o.Unsandboxed, o.Secrets = s.sandbox == "none", append(o.Secrets, secretsInEnvironment()...)
	for _, path := range filepath.SplitList(s.paths) {
		if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
			return o, usageError{fmt.Errorf("the sandbox path %q must be absolute, and exist", path)}
		}
		o.Paths = append(o.Paths, path)
	}
	o.AllowedModels = strings.Fields(strings.ReplaceAll(s.allowedModels, ",", " "))
	o.Hide = append(o.Hide, os.Getenv("AUTONOM_APP_FILE"), os.Getenv("AUTONOM_PRIVATE_KEY_FILE"))
	if o.DataDir == "" {
		home, err := os.UserHomeDir()
		if err != nil && os.Getenv("XDG_DATA_HOME") == "" {
			return o, usageError{errors.New("there is no home directory; set AUTONOM_DATA_DIR")}
		}
		o.DataDir = filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "autonom")
	}
	return o, nil
}

var secretName = lazy.Compile(`(?i)(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)$`)

// secretsInEnvironment lists the values to redact. No sandbox gets them, but a task or a file might hold one.
func secretsInEnvironment() (secrets []string) {
	const minLength = 12 // a shorter one, such as "postgres", is likely to be an ordinary word too
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); secretName.MatchString(name) && len(value) >= minLength {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
