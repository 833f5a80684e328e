package action

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const workflow = `
on: push
jobs:
  build:
    runs-on: ${{ matrix.os }}
    strategy: {matrix: {os: [ubuntu-latest, windows-latest]}}
    outputs:
      path: ${{ steps.Kit.outputs['path'] }}
    steps:
      - id: kit
        uses: "acme/kit/setup@v1" # v1.0.0
        with: &given
          Version: 3
      - run: |
          echo start
          echo ${{ steps.kit.outputs.hit }} ${{ steps.other.outputs.size }}
  own:
    runs-on: [self-hosted, linux]
    steps:
      - uses: acme/kit@v1
        with: *given
      - run: echo ${{ steps.kit.outputs.size }}
  call:
    uses: acme/kit/.github/workflows/ci.yml@v1
    with: {level: 1}
    secrets: {token: x}
  after:
    steps:
      - run: echo ${{ needs.call.outputs.report }}
      - uses: ./.github/actions/outer/
      - uses: docker://alpine:3
`

func stepsOf(t *testing.T, file, text string) []Step {
	t.Helper()
	steps, err := Steps(fstest.MapFS{file: {Data: []byte(text)}}, file)
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func TestCompare(t *testing.T) {
	// As an editor on Windows may save it.
	steps := stepsOf(t, ".github/workflows/ci.yml", "\ufeff"+strings.ReplaceAll(workflow, "\n", "\r\n"))
	if got := fmt.Sprint(len(steps), " ", steps[0].Path, " ", steps[0].Label); got != "4 setup v1.0.0" {
		t.Fatalf("got %s", got)
	}
	const hosted, own, call = 0, 1, 2
	const node = "\nruns: {using: node20}"
	reusable := func(text string) string { return "on: {workflow_call: {" + text + "}}" }
	for _, c := range []struct {
		step           int
		old, now, want string
	}{
		{hosted, "inputs: {version: {}, unused: {}}" + node, "inputs: {VERSION: {default: 2, required: true}}" + node, ""},
		{hosted, "inputs: {version: {}}" + node, node, "review dependency_symbol_removed version 13"},
		{own, "inputs: {version: {}}" + node, node, "review dependency_symbol_removed version 13"},
		{hosted, node, node, ""},
		{hosted, "outputs: {hit: {}, path: {}, size: {}}" + node, node, "review dependency_symbol_removed hit 16; review dependency_symbol_removed path 8"},
		{own, "outputs: {size: {}}" + node, node, ""},
		{hosted, node, "inputs: {token: {required: true}}" + node, "review dependency_signature token 11"},
		{hosted, "inputs: {token: {required: true, default: a}}" + node, "inputs: {token: {required: 'true'}}" + node, "review dependency_signature token 11"},
		{hosted, "inputs: {token: {required: true}}" + node, "inputs: {token: {required: true}, more: {required: true, default: a}}" + node, ""},
		{hosted, "inputs: {cache: {default: false}}" + node, "inputs: {cache: {default: true}}" + node, "review dependency_default cache 11"},
		{hosted, "inputs: {depth: {default: 1}}" + node, "inputs: {depth: {default: null}}" + node, "review dependency_default depth 11"},
		{hosted, "inputs: {a: {}, b: {default: True}, c: {default: '${{github.token}}'}}" + node,
			"inputs: {a: {default: false}, b: {default: 'true'}, c: {default: '${{ github.token }}'}}" + node, ""},
		{hosted, "inputs: {tool: {default: v2.1.0}}" + node, "inputs: {tool: {default: v2.4.1}}" + node, "info dependency_default tool 11"},
		{hosted, "inputs: {tool: {default: v2.1.0}}" + node, "inputs: {tool: {default: v3.0.0}}" + node, "review dependency_default tool 11"},
		{hosted, "inputs: {tool: {description: Defaults to `latest`.}}" + node, "inputs: {tool: {default: latest}}" + node, "info dependency_default tool 11"},
		{hosted, "inputs: {tool: {default: latest}}" + node, "inputs: {tool: {description: 'Default: latest'}}" + node, "info dependency_default tool 11"},
		{hosted, "inputs: {tool: {description: Defaults to stable; or latest}}" + node, "inputs: {tool: {default: latest}}" + node, "review dependency_default tool 11"},
		{hosted, "inputs: {clean: {default: all}}" + node, "inputs: {clean: {deprecationMessage: Ignored}}" + node, "info dependency_default clean 11"},
		{hosted, "inputs: {retry: {default: false}, retry-wait: {default: 9}}" + node, "inputs: {retry: {description: Whether to}, retry-wait: {}}" + node, "info dependency_default retry-wait 11"},
		{hosted, "inputs: {go: {}, go-file: {default: a}}" + node, "inputs: {go: {}, go-file: {default: b}}" + node, "review dependency_default go-file 11"},
		{hosted, "inputs: {version: {default: false}, version-of: {default: a}}" + node, "inputs: {version: {default: false}, version-of: {}}" + node, "review dependency_default version-of 11"},
		{hosted, node, "inputs: {cache: {default: true}}" + node, "info dependency_default cache 11"},
		{hosted, "inputs: {version: {}}" + node, "inputs: {version: {deprecationMessage: Use tool}}" + node, "info dependency_deprecated version 13"},
		{hosted, node, "runs: {using: node24}", "info action_runtime acme/kit 11"},
		{hosted, "runs: {using: node12}", "runs: {using: node16}", "info action_runtime acme/kit 11"},
		{own, node, "runs: {using: node24}", "review action_runtime acme/kit 20"},
		{hosted, node, "runs: {using: docker}", "review action_runtime acme/kit 11"},
		{hosted, node, "runs: {using: node16}", "review action_runtime acme/kit 11"},

		{call, reusable("inputs: {level: {type: number}}"), reusable("inputs: {level: {type: boolean}}"), "review dependency_signature level 25"},
		{call, reusable("secrets: {token: {}}, outputs: {report: {}}"), reusable("secrets: {key: {required: true}}"),
			"review dependency_symbol_removed report 29; review dependency_signature key 24; review dependency_symbol_removed token 26"},
		{call, "on: [workflow_call]", "on: push", "review dependency_symbol_removed acme/kit 24"},
	} {
		old, errOld := Read([]byte(c.old))
		now, errNew := Read([]byte(c.now))
		var got []string
		for _, f := range Compare(steps[c.step], old, now, "kit") {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Symbol, " ", f.Line))
		}
		if errOld != nil || errNew != nil || strings.Join(got, "; ") != c.want {
			t.Errorf("%q → %q: got %q (%v, %v), want %q", c.old, c.now, got, errOld, errNew, c.want)
		}
	}
}

func TestWorkflowsRunTheActionsThatTheyCall(t *testing.T) {
	all := slices.Concat(
		stepsOf(t, ".github/workflows/ci.yml", workflow),
		stepsOf(t, ".github/workflows/nightly.yml", "jobs: {all: {uses: ./.github/workflows/ci.yml}}"),
		stepsOf(t, ".github/actions/outer/action.yml", "runs: {steps: [{uses: ./}, {uses: ./.github/actions/outer}]}"),
	)
	for file, want := range map[string]string{
		"action.yaml":                   "[.github/workflows/ci.yml .github/workflows/nightly.yml]",
		".github/workflows/nightly.yml": "[.github/workflows/nightly.yml]",
		"unused/action.yml":             "[]",
	} {
		if got := fmt.Sprint(Workflows(file, all)); got != want {
			t.Errorf("%s: got %s", file, got)
		}
	}
}
