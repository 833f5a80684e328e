package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf16"

	"autonom/evidence"
)

func load(text string) (Config, error) { return Load(fstest.MapFS{Path: {Data: []byte(text)}}) }

const everyKey = `label: Bot # a comment
mode: shadow
checks:
  - &go {name: test, run: go test ./..., dir: ./server/, timeout: 90s, junit: ./out/*.xml, env: {A: 1}}
  - <<: *go
    name: again
  - {name: readme, file: README.md, lacks: TODO}
  - {run: true, paths: [web/, /go.mod]}
tests: t/*.sh
setup: [make, make seed]
env: &env {B: "", A: two words}
services:
  - PostgreSQL
  - {name: cache, run: redis-server, port: 6379, ready: redis-cli ping, timeout: 5s, env: {<<: *env, B: b}}
impact:
  internal/auth/**: auth
  auth: [login.go, /sso]
  billing: pay/**
  db: CI/CD and data
limits: {cycles: 7, repeats: 3, time: 1h, cost_usd: 2.5, daily_cost_usd: 9, tokens: 1_000}
on_regression: stop
permissions:
  protected: [db]
  new_dependencies: yes
publish: {unchanged: comment, ci: hold}
bumps: {accounts: ["deps[bot]", our-renovate]}
`

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	want := Config{
		Label: "Bot", Shadow: true, DailyCostUSD: 9, TaskCostUSD: 12.5, StopOnRegression: true, NewDependencies: true, CommentUnchanged: true,
		HoldCI: new(true), BumpAccounts: []string{"deps[bot]", "our-renovate"},
		Limits:    evidence.Limits{Cycles: 7, Repeats: 3, Seconds: 3600, CostUSD: 2.5, Tokens: 1000},
		Protected: append([]string{"db"}, paths...),
		Setup:     []string{"make", "make seed"}, Env: []string{"B=", "A=two words"},
		Services: []Service{
			{Name: Postgres},
			{Name: "cache", Run: "redis-server", Port: 6379, Ready: "redis-cli ping", Timeout: 5 * time.Second, Env: []string{"B=b", "A=two words"}},
		},
		Areas: []evidence.Area{
			{Name: "auth", Globs: []string{"internal/auth/**", "login.go", "/sso"}},
			{Name: "billing", Globs: []string{"pay/**"}},
			{Name: "CI/CD and data", Globs: []string{"db"}},
		},
		Checks: []Check{
			{Name: "test", Run: "go test ./...", Dir: "server", Timeout: 90 * time.Second, JUnit: "out/*.xml", Env: []string{"A=1"}},
			{Name: "again", Run: "go test ./...", Dir: "server", Timeout: 90 * time.Second, JUnit: "out/*.xml", Env: []string{"A=1"}},
			{Name: "readme", Criterion: &evidence.Criterion{File: "README.md", Lacks: "TODO"}},
			{Name: "true", Run: "true", Paths: []string{"**/web/", "/go.mod"}},
		},
		Tests: []string{"t/*.sh"}, ListsProtected: true,
	}
	var little, big []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + everyKey)) {
		little, big = append(little, byte(u), byte(u>>8)), append(big, byte(u>>8), byte(u))
	}
	for i, text := range []string{everyKey, "\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n"), "---\n" + everyKey + "---\n", string(little), string(big)} {
		if got, err := load(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("form %d: got %+v, %v", i, got, err)
		}
	}
}

func TestNothingSetMeansTheDefaults(t *testing.T) {
	trees := []fstest.MapFS{{}, {".github": {}}}
	for _, text := range []string{"", "# nothing\n", "---\n", "{}", "label:\nlimits: ~\nchecks: []\npermissions: {protected: }"} {
		trees = append(trees, fstest.MapFS{paths[1]: {Data: []byte(text)}})
	}
	for i, tree := range trees {
		if got, err := Load(tree); err != nil || !reflect.DeepEqual(got, Default()) {
			t.Errorf("tree %d: got %+v, %v", i, got, err)
		}
	}
}

func TestAFaultIsNamedAndShadowStaysShadow(t *testing.T) {
	bomb := "a0: &a0 [x, x]"
	for i := range 15 {
		bomb += fmt.Sprintf("\na%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]", i+1, i)
	}
	want := Default()
	want.Label, want.Shadow = "bot", true
	for text, message := range map[string]string{
		"checks: [{run: a, path: [b]}]":       `unknown key "path"; the nearest known key is "paths"`,
		"limts: {}":                           `:3: unknown key "limts"; the nearest known key is "limits"`,
		"limits:\n  cycles: 2\n  cost: 1":     `:5: unknown key "cost"; the nearest known key is "cost_usd"`,
		"limits:\ncycles: 2":                  `:4: unknown key "cycles"; the nearest known key is "checks", but cycles belongs under limits`,
		"limits.cycles: 2":                    "belongs under limits",
		"limits:\n  on_regression: stop":      "belongs at the top level",
		"limits: {cycles:2}":                  "write cycles: VALUE",
		"permissions: {protected: [“db/**”]}": ":3: “db/**” has curly quotes",
		"x-go: &go {run: a}":                  "put an anchor",
		"limits: *nope\nchecks: []":           ":3: invalid YAML (unknown anchor",
		"# caf\xe9\nchecks: []":               ":3: invalid YAML",
		"setup: [a, b\nchecks: []":            ":3: invalid YAML",
		"<<<<<<< HEAD\nchecks: []":            "merge conflict",
		"setup: [a,\n b]\nchecks:\n  - run: a\n  - run: b\n   dir: c\nenv: {}": ":8: invalid YAML",
		"bumps: {accounts: [a, '*[bot]']}":                                     "exact login",
		"publish: {ci: skip}":                                                  "run, hold",
		"limits: {time: 30}":                                                   "with its unit",
		"limits: {cost_usd: NaN}":                                              "above 0",
		"limits: {cost_usd: -1}":                                               "above 0",
		"limits: {cycles: 1.5}":                                                "whole number",
		"limits:\u00a0{}\nchecks: []":                                          "no-break spaces",
		"```\n":                                                                "Markdown fence",
		"limits: 5":                                                            "key: value",
		"mode: draft":                                                          `:3: duplicate key "mode"`,
		"checks: [go test]":                                                    "like {name",
		"checks: [{name: a}]":                                                  "needs run",
		"checks: [{rnu: a}]":                                                   `is "run"`,
		"checks: [{run: a, file: b}]":                                          "both run and file",
		"checks: [{run: a, dir: ../b}]":                                        "inside the repository",
		"checks: [{run: a}, {run: a}]":                                         "duplicate check name",
		"checks: [{new_test: true}]":                                           "no check",
		"checks:\n- run: ! grep x y":                                           "starts with !",
		"checks: [{run: a, junit: /r.xml}]":                                    "inside the check's directory",
		"checks: [{file: a, junit: r.xml}]":                                    "junit goes with run",
		"services: [redis]":                                                    "only postgres is built in",
		"services: [postgres, postgresql]":                                     "duplicate service",
		"services: [{run: a}]":                                                 "needs a name",
		"services: [{name: a, run: a, ready: 80}]":                             "port: 80",
		"env: {PATH: /bin}":                                                    "sets PATH itself",
		"env: {a-b: c}":                                                        "no variable name",
		"env: {A: b, A: c}":                                                    "duplicate key",
		"env: [A=b]":                                                           "key: value",
		"impact: {a/**: [auth]}":                                               "a glob where",
		"impact: {auth: ['a[']}":                                               "glob",
		"permissions: {protected: ['a[']}":                                     "glob",
		"permissions: {protected: ['!a']}":                                     "leading !",
		"permissions: {new_dependencies: 2}":                                   "true or false",
		"permissions: {protected: 'a/**, b'}":                                  "one glob",
		"permissions: {protected: '*.a,*.b'}":                                  "one glob",
		"permissions: {protected: a/** b/**}":                                  "one glob",
		"permissions:\n protected: |\n  a\n  b":                                "one glob",
		"permissions:\n protected:\n  - a\n   - b":                             "joins the lines",
		"checks:\n- run:\n   lint\n   test":                                    "joins the lines",
		"checks: [{run: pytest –x}]":                                           "word processor",
		"checks: [{file: a, lacks: TODO|FIXME}]":                               "'regex:TODO|FIXME'",
		"env:\n  A: color #fff":                                                "for a comment",
		"env: {A: “b”}":                                                        "curly quotes",
		"checks: [{name: a, cmd: b}]":                                          "a command goes under run",
		"model: the best":                                                      "one name",
		"limits:\n\tcycles: 1":                                                 ":4: invalid YAML",
		"---\nlabel: b":                                                        "second YAML document",
		"limits: &a {<<: *a}":                                                  "contains itself",
		bomb:                                                                   "aliases expanded",
		strings.Repeat("#", maxSize):                                           "larger than",
	} {
		got, err := load("label: bot\nmode: shadow\n" + text)
		var fault *Error
		if !errors.As(err, &fault) || !strings.Contains(err.Error(), message) || !reflect.DeepEqual(got, want) {
			t.Errorf("%.40q: got %+v, %v; want %q", text, got, err, message)
		}
	}
}

func TestOneGlobMayHoldCommasAndSpaces(t *testing.T) {
	if _, err := load(`permissions: {protected: ["{*.a,*.b}", "{a/**,b}", "My Files/**", "a,b.csv"]}`); err != nil {
		t.Error(err)
	}
}

func TestOnlyOneRealFileIsRead(t *testing.T) {
	for message, tree := range map[string]fstest.MapFS{
		"exists too":         {paths[0]: {}, paths[1]: {}},
		"config is a symbol": {Path: {Mode: fs.ModeSymlink, Data: []byte("gone")}},
		".github is a symb":  {".github": {Mode: fs.ModeSymlink, Data: []byte("x")}, "x/autonom.yml": {}},
		"not a regular file": {Path + "/x": {}},
	} {
		if _, err := Load(tree); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestAMisplacedConfigIsNeverIgnored(t *testing.T) {
	for _, name := range []string{
		"autonom.yml", ".autonom.yaml", ".autonomrc", ".github/Autonom.yml", ".github/autonom.YML", ".github/autonom", ".github/autonom.yml.txt",
		".github/autonomy.yml", ".github/automon.yml", ".github/autonom-config.yml", ".GitHub/autonom.yml", "github/autonom.yml",
		".github/workflows/autonom.yml", ".github/autonom/config.yml", ".autonom/config.yml", ".config/autonom.yml", ".github/autonom.yml ",
	} {
		tree := fstest.MapFS{name: {Data: []byte("mode: shadow\n")}}
		got, err := Load(tree)
		if fault, ok := errors.AsType[*Error](err); !ok || fault.File != name || !strings.Contains(fault.Message, Path) || !got.Shadow || Find(tree) != name {
			t.Errorf("%q: got %+v, %v", name, got, err)
		}
	}
	for _, tree := range []fstest.MapFS{
		{".github/autonom.json": {Data: []byte(`{"checks": []}`)}},
		{"autonom.toml": {Data: []byte("[limits]\n")}},
		{Path: {}, ".autonom.yml": {Data: []byte("checks: [")}},
	} {
		if _, err := Load(tree); err == nil {
			t.Errorf("%v is accepted", tree)
		}
	}
}

func TestOtherFilesNamedAutonomAreNoConfig(t *testing.T) {
	for name, text := range map[string]string{
		".github/workflows/autonom.yml": "on: issues\npermissions: {}\njobs: {}", "autonom.yml": "services:\n  bot:\n    image: a",
		"autonom.json": `{"verdict": "verified", "checks": []}`, "autonom": "#!/bin/sh", ".github/autonom.schema.json": string(Schema()),
		".github/autonom.yml.example": "mode: shadow", "docs/autonom.yml": "mode: shadow", ".github/automerge.yml": "label: a",
		"config/settings.yml": "mode: a", "config.yml": "mode: a", "autonom.py": "mode = 1", "autonom.md": "mode: shadow",
	} {
		if _, err := Load(fstest.MapFS{name: {Data: []byte(text)}}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheManualGivesTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/config.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if got, err := load(example); example == "" || err != nil || !reflect.DeepEqual(got, Default()) {
		t.Errorf("got %+v, %v", got, err)
	}
}
