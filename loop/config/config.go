// Package config reads a repository's policy from .github/autonom.yml.
//
// No key is ignored and no value is guessed: a fault is an error that gives its line.
// The caller chooses the tree, which must be the base: a change never sets its own rules.
package config

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/spec"
	"autonom/evidence/spec/strictyaml"
)

// Path is where the config lives. The ending .yaml is read too.
const Path = ".github/autonom.yml"

// paths are both spellings. Each is protected, since adding the second breaks the first.
var paths = []string{Path, ".github/autonom.yaml"}

// The upper bounds are far above any sensible value. They catch a slip of the keyboard.
const (
	maxCycles    = 100
	maxTime      = 24 * time.Hour
	maxCostUSD   = 1_000_000
	maxTokens    = 1_000_000_000_000
	maxChecks    = 50
	maxGlobs     = 200
	maxSetup     = 50
	maxServices  = 10
	maxVariables = 100
	maxAreas     = 100
	maxAccounts  = 20
	maxGlob      = 512 // bytes
	maxGroups    = 4   // {} groups in a glob
	maxName      = 50  // characters in a label, as on GitHub, and in the name given to a check
)

// Config is a repository's policy.
type Config struct {
	Label  string
	Shadow bool // run and record, but write nothing to GitHub
	// Checks is empty when they are to be detected.
	Checks []Check
	// Setup holds the shell commands that prepare each checkout for its checks.
	Setup    []string
	Services []Service
	// Env holds NAME=value settings for setup, the services and the checks.
	Env          []string
	Limits       evidence.Limits
	DailyCostUSD float64
	// TaskCostUSD bounds all runs of a task together. By default it is five times the limit of one.
	TaskCostUSD      float64
	StopOnRegression bool
	// Protected holds globs for spec.InScope. They always cover the config itself.
	Protected []string
	// ListsProtected is set if the config names them itself, so that not even upkeep of them passes the gate.
	ListsProtected   bool
	NewDependencies  bool
	CommentUnchanged bool
	// HoldCI marks our commits so that the repository's CI skips them. Nil means: wherever that CI has something to lose.
	HoldCI *bool
	// BumpAccounts are the logins whose pull requests are bumps.
	BumpAccounts []string
	// VerifyAll has every pull request checked, and ExamAuthors are the logins whose checks include the exam.
	VerifyAll   bool
	ExamAuthors []string
	// Tests holds globs of files that are tests, though no convention or runner says so.
	Tests []string
	// Areas name parts of the repository, for IMPACT.
	Areas []evidence.Area

	Schedules []Schedule
	// RepairCI starts a task when CI turns red on the default branch.
	RepairCI     bool
	SecondReader bool
	// NoExam leaves a builder's change to its own tests.
	NoExam bool
	// Forget turns off the lessons of earlier runs.
	Forget bool

	// Model is the repository's choice among those that the operator allows.
	Model string
	// BaseBranch is where issues and schedules start. Empty means the default branch.
	BaseBranch string
	// Format is the command that formats the files given to it. Empty means that the formatters are detected.
	Format   string
	NoFormat bool
	// Conventional and SignOff say how commits are written. Nil leaves that to the repository's history.
	Conventional, SignOff *bool
}

// Default is the policy of a repository that has no config.
func Default() Config {
	return Config{
		Label:        "autonom",
		Limits:       evidence.Limits{Cycles: 5, Repeats: 2, Seconds: 30 * 60, CostUSD: 5, Tokens: 5_000_000},
		DailyCostUSD: 50,
		TaskCostUSD:  25,
		Protected:    []string{".github/**"},
		BumpAccounts: []string{"dependabot[bot]", "renovate[bot]"},
	}
}

// keys is the whole format: one line for each key.
func (c *Config) keys() strictyaml.Keys {
	return strictyaml.Keys{
		"label":         strictyaml.Parsed(&c.Label, parseName),
		"mode":          strictyaml.Switch(&c.Shadow, "draft", "shadow"),
		"checks":        readChecks(&c.Checks),
		"setup":         strictyaml.List(&c.Setup, maxSetup, spec.Command),
		"services":      readServices(&c.Services),
		"env":           readEnv(&c.Env),
		"tests":         strictyaml.List(&c.Tests, maxGlobs, spec.WideGlob),
		"impact":        readAreas(&c.Areas),
		"schedules":     readSchedules(&c.Schedules),
		"on_red_ci":     strictyaml.Switch(&c.RepairCI, "ignore", "repair"),
		"second_reader": strictyaml.Bool(&c.SecondReader),
		"exam":          strictyaml.Negated(&c.NoExam),
		"memory":        strictyaml.Negated(&c.Forget),
		"model":         strictyaml.Parsed(&c.Model, parseWord),
		"base":          strictyaml.Parsed(&c.BaseBranch, parseWord),
		"conventions": strictyaml.Keys{
			"format":    strictyaml.Negated(&c.NoFormat),
			"formatter": spec.Command(&c.Format),
			"titles": func(key string, n *yaml.Node) error {
				c.Conventional = new(bool)
				return strictyaml.Switch(c.Conventional, "plain", "conventional")(key, n)
			},
			"sign_off": func(key string, n *yaml.Node) error {
				c.SignOff = new(bool)
				return strictyaml.Bool(c.SignOff)(key, n)
			},
		}.Read,
		"limits": strictyaml.Keys{
			"cycles":         strictyaml.Int(&c.Limits.Cycles, 1, maxCycles),
			"repeats":        strictyaml.Int(&c.Limits.Repeats, 1, maxCycles),
			"time":           readSeconds(&c.Limits.Seconds),
			"cost_usd":       strictyaml.Positive(&c.Limits.CostUSD, maxCostUSD),
			"daily_cost_usd": strictyaml.Positive(&c.DailyCostUSD, maxCostUSD),
			"task_cost_usd":  strictyaml.Positive(&c.TaskCostUSD, maxCostUSD),
			"tokens":         strictyaml.Int(&c.Limits.Tokens, 1, maxTokens),
		}.Read,
		"on_regression": strictyaml.Switch(&c.StopOnRegression, "rollback", "stop"),
		"permissions": strictyaml.Keys{
			"protected": func(key string, n *yaml.Node) error {
				c.ListsProtected = true
				return strictyaml.List(&c.Protected, maxGlobs, spec.WideGlob)(key, n)
			},
			"new_dependencies": strictyaml.Bool(&c.NewDependencies),
		}.Read,
		"publish": strictyaml.Keys{
			"unchanged": strictyaml.Switch(&c.CommentUnchanged, "draft", "comment"),
			"ci": func(key string, n *yaml.Node) error {
				c.HoldCI = new(bool)
				return strictyaml.Switch(c.HoldCI, "run", "hold")(key, n)
			},
		}.Read,
		"verify": strictyaml.Keys{
			"pulls":    strictyaml.Switch(&c.VerifyAll, "asked", "all"),
			"exam_for": strictyaml.List(&c.ExamAuthors, maxAccounts, readLogin),
		}.Read,
		"bumps": strictyaml.Keys{
			"accounts": strictyaml.List(&c.BumpAccounts, maxAccounts, readLogin),
		}.Read,
	}
}

// decode stores every value that is right, even when others are wrong.
func (c *Config) decode(text []byte) error {
	root, err := strictyaml.Parse(text)
	if err != nil {
		return err
	}
	return c.keys().Read("the file", root)
}

func (c *Config) protectItself() {
	c.Protected = append(c.Protected, slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return spec.InScope(c.Protected, p) })...)
}

func parseName(text string) (string, error) {
	if text == "" || utf8.RuneCountInString(text) > maxName || strings.Contains(text, "\n") {
		return "", errors.New("one line of at most 50 characters")
	}
	return text, nil
}

var oneWord = lazy.Compile("^[^-\\s`][^\\s`]{0,199}$")

func parseWord(text string) (string, error) {
	if !oneWord.MatchString(text) {
		return "", errors.New("one name, without spaces")
	}
	return text, nil
}

var login = lazy.Compile(`^\w[\w.-]{0,99}(\[bot\])?$`)

func readLogin(to *string) strictyaml.Reader {
	return strictyaml.Parsed(to, func(text string) (string, error) {
		if !login.MatchString(text) {
			return "", errors.New(`an exact login, such as "dependabot[bot]"`)
		}
		return text, nil
	})
}

func readSeconds(to *int) strictyaml.Reader {
	return func(key string, n *yaml.Node) error {
		var d time.Duration
		err := strictyaml.Duration(&d, maxTime)(key, n)
		*to = int(d / time.Second)
		return err
	}
}
