package lang

import (
	"strings"
	"testing"
)

func TestRoleOfTellsProductFromTestsBothWays(t *testing.T) {
	for want, files := range map[Role]string{
		Product: `price.go evidence/spec/task.go httptest/server.go mock/mock.go cmd/test/main.go snapshots/store.go contest.py src/werkzeug/test.py
			src/click/testing.py numpy/testing/utils.py src/commands/test.js src/latest.js spec/openapi.yaml src/spec/parse.ts package.json
			pyproject.toml setup.py setup.js src/plugin/pytest.py scripts/release.sh webpack.config.js README.md t/de.json
			.github/workflows/go_test.yml requirements_test.txt`,
		Test: `price_test.go a/testdata/Makefile internal/testutil/db.go mocks/store.go test.js src/add/test.ts src/a.spec.tsx src/__mocks__/fs.js
			src/__snapshots__/a.test.js.snap test/helpers.js spec/cart.js tests/data/a.json testing/helpers.py app/tests.py fixtures/a.json core/fixture/a.xml
			extension/_test/table.txt _testdata/a.json _fixtures/loop.go src/test/java/ATest.java jest-config.test.js
			t/calc.t t/lib/Fake.pm src/tests.rs validator/schema_test.yml`,
		Runner: `Makefile web/jest.config.ts vitest.config.mts .mocharc.yml tsconfig.build.json eslint.config.js .npmrc src/setupTests.js tests/conftest.py
			pytest.ini sitecustomize.py pytest.py .golangci.yml scripts/test run_tests.sh`,
	} {
		for file := range strings.FieldsSeq(files) {
			if got := RoleOf(file); got != want {
				t.Errorf("%s: got role %d, want %d", file, got, want)
			}
		}
	}
}

func TestFilesAreToldByTheirNames(t *testing.T) {
	for _, c := range []struct {
		is       func(string) bool
		yes, not string
	}{
		{Source, "a.go a.tsx lib/A.pm a.rs run.sh", "a.md a.json Makefile"},
		{Document, "README a/b.md docs/a.txt LICENSE.txt logo.svg", "requirements.txt history.go notes.py"},
		{Lockfile, "go.sum a/uv.lock pnpm-lock.yaml bun.lockb", "package.json lock.go"},
		{Vendored, "vendor/a/a.go web/node_modules/a/a.js", "vendors/a.go vendor.go"},
	} {
		for want, files := range map[bool]string{true: c.yes, false: c.not} {
			for file := range strings.FieldsSeq(files) {
				if c.is(file) != want {
					t.Errorf("%s: want %v", file, want)
				}
			}
		}
	}
}
