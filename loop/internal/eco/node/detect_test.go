package node

import (
	"fmt"
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	t.Parallel()
	const nodeTest, tested = "require('node:test');", `{"scripts": {"test": "mocha"}}`
	r := newRig(t)
	for _, c := range []struct {
		name string
		repo files
		want string
	}{
		{"no package.json", files{"a.test.js": nodeTest}, "test: node --test"},
		{"tests that node would not find", files{"tests/a.js": nodeTest, "a.spec.mjs": nodeTest}, "test: node --test ./*.spec.mjs tests/*.js"},
		{"another language's test data", files{"test/page.js": "alert(1)", "testdata/a.test.js": nodeTest}, ""},
		{"npm's placeholder", files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}, "devDependencies": {"vitest": "4"}}`},
			"test: npx vitest run"},
		{"subfolders", files{"web/package.json": tested, "examples/a/package.json": tested, "web/test/app/package.json": tested, "node_modules/a/package.json": tested},
			"test in web: npm test"},
		{"a workspace that tests its members", files{"package.json": `{"workspaces": ["p/*"], "scripts": {"test": "npm test -ws"}}`, "p/a/package.json": tested},
			"test: npm test"},
		{"one that does not", files{"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": tested, "p/b/package.json": "{}"}, "test in p/a: npm test"},
		{"members with a runner's settings", files{
			"package.json": `{"workspaces": ["p/*"], "devDependencies": {"jest": "30"}}`, "p/a/package.json": tested,
			"p/b/package.json": "{}", "p/b/jest.config.ts": "", "p/b/b.spec.ts": "", "p/c/package.json": "{}", "p/c/jest.config.ts": "",
		}, "test in p/a: npm test; test in p/b: npx jest"},
		{"one of pnpm's", files{"package.json": `{"scripts": {"test": "pnpm -r test"}}`, "pnpm-workspace.yaml": "packages: [p/*]", "p/a/package.json": tested},
			"test: pnpm test"},
		{"a script that only CI names", files{
			"package.json": `{"scripts": {"test:unit": "mocha"}}`, "yarn.lock": "",
			".github/workflows/ci.yml": "jobs: {unit: {steps: [{run: yarn}, {run: 'yarn test:unit'}]}}",
		}, "test: yarn run test:unit"},
		{"Bun's own runner", files{"package.json": "{}", "bun.lock": "", "a.test.ts": ""}, "test: bun test"},
		{"types and lint", files{
			"package.json":  `{"scripts": {"lint": "eslint --fix ."}, "devDependencies": {"typescript": "5", "eslint": "9"}}`,
			"tsconfig.json": "{}", ".eslintrc.yml": "",
		}, "types: npx tsc --noEmit; lint: npx eslint ."},
		{"linters that a pattern calls", files{"package.json": `{"scripts": {
			"test": "pnpm run '/^test:/' && run-s -c 'lint:*'", "test:format": "prettier -c .", "test:unit": "mocha",
			"lint:js": "xo", "lint:js:more": "jshint .", "types": "tsd"}}`},
			"test: npm test; lint: npx prettier -c .; lint 2: npx xo"},
		{"a project that emits only types", files{
			"package.json": `{"devDependencies": {"typescript": "5"}}`, "tsconfig.json": `{"compilerOptions": {"emitDeclarationOnly": true}}`,
		}, "types: npx tsc --noEmit --emitDeclarationOnly false"},
		{"the test script's own check of types", files{
			"package.json": `{"scripts": {"test": "vitest && tsc --noEmit -p all.json"}, "devDependencies": {"typescript": "5"}}`, "tsconfig.json": "{}",
		}, "test: npm test; types: npx tsc --noEmit -p all.json"},
		{"members that share the workspace's types", files{
			"package.json": `{"workspaces": ["p/*"], "devDependencies": {"typescript": "5"}}`, "tsconfig.json": "{}",
			"p/a/package.json": "{}", "p/a/tsconfig.json": `{"extends": "../../tsconfig.json"}`,
			"p/b/package.json": "{}", "p/b/tsconfig.json": `{"extends": "../../tsconfig.json", "include": ["src"]}`,
		}, "types: npx tsc --noEmit; types in p/b: npx tsc --noEmit"},
		{"a script for types", files{
			"package.json": `{"scripts": {"typecheck": "tsc --noEmit --skipLibCheck"}, "devDependencies": {"typescript": "5"}}`, "tsconfig.json": "{}",
		}, "types: npx tsc --noEmit --skipLibCheck"},
		{"types that an earlier script builds", files{"package.json": `{"scripts": {"pretest": "tsup", "test": "ava && tsc --noEmit"}}`}, "test: npm test"},
		{"types that have to be built", files{"package.json": `{"scripts": {"test": "xo && ava && tsc && tsd"}}`}, "test: npm test; lint: npx xo"},
		{"linters around the runner", files{"package.json": `{"scripts": {"pretest": "xo 'a b'", "test": "mocha && tsd && cd x && eslint ."}}`},
			"test: npm test; lint: npx xo 'a b'; lint 2: npx tsd"},
		{"a malformed manifest", files{"package.json": "{"}, "`package.json` is not valid JSON, so no check was detected for it."},
	} {
		_, tree := r.commit(c.repo)
		checks, got := New(nil, nil).Detect(tree)
		for _, check := range checks {
			got = append(got, fmt.Sprintf("%s: %s", check.Name, check.Run))
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestWhatCannotRunIsAGap(t *testing.T) {
	_, tree := newRig(t).commit(files{"package.json": "{}", "tsconfig.json": "{}", "eslint.config.mjs": ""})
	tree.Paths()
	must(tree.ReadFile("package.json")) // git has started
	t.Setenv("PATH", "")
	if checks, gaps := New(nil, nil).Detect(tree); len(checks) != 0 || len(gaps) != 2 {
		t.Errorf("checks %v, gaps %q", checks, gaps)
	}
}
