package guard

import (
	"strings"
	"testing"
)

func TestRoleOfTellsProductFromTestsBothWays(t *testing.T) {
	for want, files := range map[Role]string{
		Product: `price.go evidence/spec/task.go httptest/server.go mock/mock.go cmd/test/main.go snapshots/store.go contest.py src/werkzeug/test.py
			src/click/testing.py numpy/testing/utils.py src/commands/test.js src/latest.js spec/openapi.yaml src/spec/parse.ts package.json
			pyproject.toml setup.py setup.js src/plugin/pytest.py scripts/release.sh webpack.config.js README.md`,
		Test: `price_test.go a/testdata/Makefile internal/testutil/db.go mocks/store.go test.js src/add/test.ts src/a.spec.tsx src/__mocks__/fs.js
			src/__snapshots__/a.test.js.snap test/helpers.js spec/cart.js tests/data/a.json testing/helpers.py app/tests.py fixtures/a.json
			extension/_test/table.txt _testdata/a.json _fixtures/loop.go src/test/java/ATest.java jest-config.test.js`,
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

func TestBlendTakesOnlyTheRunnersSettings(t *testing.T) {
	for file, text := range map[string]string{
		"package.json":   `{"exports":{"z":"OWN","a":"OWN"},"jest":{"x":"RUN"},"scripts":{"start":"OWN","test":"npm run unit:all RUN","pretest":"npm run gen","gen":"RUN"}}`,
		"pyproject.toml": "[project]\nname = \"OWN\"\n[tool]\npytest.ini_options.addopts = \"RUN\"\nhatch.x = \"OWN\"\n",
		"setup.cfg":      "[tool:pytest]\naddopts = RUN\n[metadata]\nname = OWN\n",
	} {
		version := func(own, run string) []byte { return []byte(strings.NewReplacer("OWN", own, "RUN", run).Replace(text)) }
		blend, ok := Blend(file, version("kept", "lost"), version("lost", "taken"))
		if got := string(blend); !ok || strings.Contains(got, "lost") || strings.Count(got, "kept") != strings.Count(text, "OWN") || strings.Count(got, "taken") != strings.Count(text, "RUN") {
			t.Errorf("%s: got %v, %s", file, ok, got)
		}
		if blend, _ := Blend(file, version("a", "same"), version("b", "same")); string(blend) != string(version("a", "same")) {
			t.Errorf("%s was rewritten though the settings agree: %s", file, blend)
		}
	}
	if _, ok := Blend("package.json", []byte("{"), nil); ok {
		t.Error("blended a malformed file")
	}
}
