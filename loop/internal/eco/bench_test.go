package eco_test

import (
	"testing"

	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco"
	"autonom/loop/internal/sandbox"
)

// BenchmarkWarmEnvironment times a new run until its first check could start. An earlier run has installed the same commit
// from the host's registries.
func BenchmarkWarmEnvironment(b *testing.B) {
	const pyproject = "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['requests']\n"
	for name, files := range map[string]checktest.Files{
		"go":             {"go.mod": "module shop\ngo 1.22\n", "shop.go": "package shop"},
		"npm":            {"package.json": `{"scripts": {"test": "mocha"}, "dependencies": {"express": "5", "mocha": "11"}}`},
		"python":         {"pyproject.toml": pyproject, "test_shop.py": ""},
		"python-package": {"pyproject.toml": pyproject + "[build-system]\nrequires = ['setuptools']", "shop/__init__.py": "", "test_shop.py": ""},
		"cargo":          {"Cargo.toml": "[package]\nname = 'shop'\nversion = '1.0.0'\n[dependencies]\nitoa = '1'", "src/lib.rs": ""},
	} {
		b.Run(name, func(b *testing.B) {
			repo := checktest.NewRepo(b, files)
			commit := repo.Commit("true")
			start := func() {
				ws := repo.Workspace(sandbox.Options{})
				if _, err := checktest.NewRunner(ws, eco.All(ws, false)...).Load(b.Context(), commit, repo.Tree(commit)); err != nil {
					b.Fatalf("%#v", err)
				}
			}
			start()
			for b.Loop() {
				start()
			}
		})
	}
}
