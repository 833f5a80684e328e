package config

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"autonom/evidence/spec"
)

// Each table of keys in the loader's source must be one mapping of the schema, and the other way round.
func TestTheSchemaHasTheLoadersKeys(t *testing.T) {
	var inLoader, inSchema []string
	files, _ := filepath.Glob("*.go")
	for _, name := range append(files, "../../evidence/spec/criterion.go") {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			table, ok := node.(*ast.CompositeLit)
			if !ok || table.Type == nil || types.ExprString(table.Type) != "strictyaml.Keys" || len(table.Elts) == 0 {
				continue
			}
			var keys []string
			for _, entry := range table.Elts {
				keys = append(keys, strings.Trim(types.ExprString(entry.(*ast.KeyValueExpr).Key), `"`))
			}
			if slices.Contains(keys, "new_test") { // a criterion's keys are a part of a check's
				continue
			} else if name == "checks.go" {
				keys = append(keys, slices.DeleteFunc(spec.CriterionKeys(), func(k string) bool { return k == "new_test" })...)
			}
			inLoader = append(inLoader, strings.Join(slices.Sorted(slices.Values(keys)), " "))
		}
	}
	var visit func(any)
	visit = func(value any) {
		switch s := value.(type) {
		case shape:
			if keys, ok := s["properties"].(shape); ok {
				inSchema = append(inSchema, strings.Join(slices.Sorted(maps.Keys(keys)), " "))
			}
			for _, child := range s {
				visit(child)
			}
		case []shape:
			for _, child := range s {
				visit(child)
			}
		}
	}
	visit(schema())
	slices.Sort(inLoader)
	if slices.Sort(inSchema); !slices.Equal(inLoader, inSchema) {
		t.Errorf("the loader reads\n%s\n\nthe schema has\n%s", strings.Join(inLoader, "\n"), strings.Join(inSchema, "\n"))
	}
}

func TestTheSchemaAndTheLoaderAgree(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile("../../docs/autonom.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	agree := func(text string, valid bool) {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, loadErr := load(text)
		if schemaErr := compiled.Validate(value); (loadErr == nil) != valid || (schemaErr == nil) != valid {
			t.Errorf("%s\nwant valid: %v\nloader: %v\nschema: %v", text, valid, loadErr, schemaErr)
		}
	}
	for _, page := range []string{"reference/config.md", "reference/syntax.md", "reference/environments.md", "issue-to-draft.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no examples (%v)", page, err)
		}
		for _, m := range examples {
			agree(string(m[1]), true)
		}
	}
	for _, text := range []string{
		"", "label:\nlimits:\nchecks:", "setup: make", "checks: {run: make}", "memory: off", "limits: {cycles: 100, time: 1h 30m}",
		strings.Replace(everyKey, "PostgreSQL", Postgres, 1),
	} {
		agree(text, true)
	}
	for _, text := range []string{
		"lable: a", "mode: live", "memory: 2", "limits: {cycles: 0}", "limits: {cycles: 101}", "limits: {time: 30}", "limits: {cost_usd: 0}",
		"checks: [make]", "checks: [{name: a}]", "checks: [{run: a, file: b}]", "checks: [{new_test: true}]", "checks: [{file: a, output: b}]",
		"checks: [{http: {start: a}}]", "services: [redis]", "services: [{name: a, run: a, port: 80}]", "env: {PATH: a}", "env: {a-b: c}",
		"env: {A: [b]}", "schedules: [{name: a}]", "publish: {ci: skip}", "bumps: {accounts: ['*']}", "label: " + strings.Repeat("a", 51),
	} {
		agree(text, false)
	}
}
