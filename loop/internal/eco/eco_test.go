package eco_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/sandbox"
)

const ci = ".github/workflows/ci.yml"

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestTestsAreFoundInEveryEcosystem(t *testing.T) {
	for want, files := range map[string]checktest.Files{
		"test: cargo test --workspace --all-features": {
			"Cargo.toml": "[workspace]", "a/Cargo.toml": "[package]", "fuzz/Cargo.toml": "[workspace]", "Makefile": "test:",
			ci: "jobs: {a: {steps: [{run: cargo test --all-features}]}}",
		},
		"test: cargo test --workspace --exclude a-fuzz": {"Cargo.toml": "[workspace]", "fuzz/Cargo.toml": "[package]\nname = 'a-fuzz'"},
		"test: cargo test; build in bare: cargo check":  {"Cargo.toml": "[package]", "bare/Cargo.toml": "[package]", "bare/src/main.rs": "#[panic_handler]"},
		"test: cargo test": {
			"Cargo.toml": "[package]", "playground/Cargo.toml": "[package]", "src/lib.rs": `#![cfg_attr(feature = "fast", feature(specialization))]`,
			ci: "jobs: {a: {steps: [{run: cargo test --all-features}]}}",
		},
		"test: cargo test --features serde,std": {
			"Cargo.toml": "[features]\ndefault = ['std']\nstd = []\nserde = []\nfast = []\nfull = ['fast']\nsimd = ['a/nightly']",
			"src/lib.rs": `#![cfg_attr(feature = "fast", feature(specialization))]`, ci: "jobs: {a: {steps: [{run: cargo test --all-features}]}}",
		},
		"test: cargo test --features a,b": {
			"Cargo.toml": "[package]",
			ci:           `jobs: {a: {steps: [{run: cargo test --features a}, {run: cargo test --features "a b"}, {run: cargo test --features "a b c" --target wasm}]}}`,
		},
		"test: cargo test --features c,d": {
			"Cargo.toml": "[package]",
			ci:           `jobs: {a: {strategy: {matrix: {f: ['', --features c], include: [{f: '--features c,d'}]}}, steps: [{run: 'cargo test ${{ matrix.f }} ${{ matrix.target }}'}]}}`,
		},
		"test: cargo test --features f": {
			"Cargo.toml": "[package]", ci: "jobs: {a: {steps: [{run: FORCE_COLOR=1 cargo test --all --features f --release}]}}",
		},
		"test: cargo test --features e": {
			"Cargo.toml": "[package]", ci: "jobs: {a: {steps: [{uses: actions-rs/cargo@v1, with: {command: test, args: --features e -- --nocapture}}]}}",
		},
		"test: cargo test --features g,h": {
			"Cargo.toml": "[package]", "benchmarks/Cargo.toml": "[package]", ci: "jobs: {a: {steps: [{run: make -j2 ci}]}}",
			"Makefile": "CARGO ?= cargo\nSOME := g,h\nci: test # all\ntest: ci\n\t@$(CARGO) test $(MORE) \\\n\t--features ${SOME}\nslow:\n\tcargo test --all-features",
		},
		"test: cargo test --features i,j": {
			"Cargo.toml": "[package.metadata.docs.rs]\nall-features = true\n[features]\ni = []\nj = []\nk = []\nl = []",
			"ci/test.sh": "FEATURES='i j'\nfor one in $FEATURES; do cargo test --features $one; done\ncargo build --target wasm --features l",
			ci:           "jobs: {a: {steps: [{run: ci/test.sh}]}}",
		},
		"test: cargo test --features kv": {
			"Cargo.toml": "[package.metadata.docs.rs]\nfeatures = ['kv', 'unstable']", ci: "jobs: {a: {steps: [{run: cargo hack test --each-feature}]}}",
		},
		"test: go test ./...; build: go build -o /dev/null ./...; vet: go vet ./...":          {"go.mod": "module a", "fixtures/broken/go.mod": "module b"},
		"test: go test -vet=off ./...; build: go build -o /dev/null ./...; vet: go vet ./...": {"a_test.go": "package a"},
		`test: cmake -S . -B build && cmake --build build --parallel 2 && ctest --test-dir build --output-on-failure --output-junit "$AUTONOM_JUNIT"`: {
			"Makefile": "test:", "CMakeLists.txt": "enable_testing()", ci: "jobs: {a: {steps: [{run: cmake -B out && make -C out all test}]}}",
		},
		`test: cmake -S . -B build -DA_ENABLE_TESTING=ON -DA_BUILD_DOCS=OFF && cmake --build build --parallel 2 && ctest --test-dir build --output-on-failure --output-junit "$AUTONOM_JUNIT"`: {
			"CMakeLists.txt": "option(A_ENABLE_TESTING \"Test it\" Off)\noption(A_BUILD_DOCS \"\" ON)\noption(SKIP_TESTS \"\" OFF)\noption(A_FUZZ_TESTS \"\")\nenable_testing()",
		},
		`test: cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build --parallel 2 && ctest --test-dir build --output-on-failure --output-junit "$AUTONOM_JUNIT"`: {
			"CMakeLists.txt": "include(CTest)\ncmake_dependent_option(A_BUILD_TESTS\n \"Test it\" OFF\n \"BUILD_TESTING\" OFF)", "a.cpp": "",
			"test/kit/LICENSE": "", "test/kit/test/a_test.py": "", "deps/b/COPYING": "", "deps/b/go.mod": "module b",
			"c-1.2/LICENSE": "", "c-1.2/Cargo.toml": "[package]", "c-1.2/java/pom.xml": "", "c-1.2/package.json": `{"scripts": {"test": "mocha"}}`,
		},
		`test: cargo test; test with CMake: cmake -S . -B build && cmake --build build --parallel 2 && ctest --test-dir build --output-on-failure --output-junit "$AUTONOM_JUNIT"`: {
			"Cargo.toml": "[package]", "CMakeLists.txt": "enable_testing()", ci: "jobs: {a: {steps: [{run: ctest --test-dir out}]}}",
		},
		"test in packages/a: cargo test": {"packages/a/LICENSE": "", "packages/a/Cargo.toml": "[package]"},
		"test: cmake -S . -B . -DCMAKE_BUILD_TYPE=Debug && cmake --build . --parallel 2 && sh run-tests.sh": {
			"CMakeLists.txt": "project(a)", "run-tests.sh": "",
			ci: "jobs: {a: {steps: [{run: cmake -DCMAKE_BUILD_TYPE=Debug .}, {run: sh run-tests.sh}]}}",
		},
		"test: cmake -S test -B build && cmake --build build --parallel 2 && build/a_test": {
			"test/CMakeLists.txt": "project(a)\nadd_executable(a_test a.c)\nadd_executable(slow_test b.c)",
			ci:                    "jobs: {a: {steps: [{run: cmake ../test && make && ./a_test}]}}",
		},
		"test: cmake -S . -B out && cmake --build out --parallel 2 && cd out && python3 ../scripts/run-tests.py": {
			"CMakeLists.txt": "project(a)", "scripts/run-tests.py": "",
			ci: "jobs: {a: {steps: [{run: cd out && cmake .. && make && python3 ../scripts/run-tests.py}]}}",
		},
		"test: meson setup build && meson test -C build --print-errorlogs": {
			"Makefile": "test:", "meson.build": "", "t/meson.build": "test('a', a)", "configure.ac": "", "Makefile.am": "TESTS = a",
			ci: "jobs: {a: {steps: [{run: meson test -C out}]}}",
		},
		"test: mvn --fail-at-end package":        {"pom.xml": "", "core/pom.xml": "", ci: "jobs: {a: {steps: [{run: ./mvnw -B verify}]}}"},
		"test: mvn --fail-at-end test":           {"pom.xml": "", "core/pom.xml": ""},
		"test in server: gradle --continue test": {"server/settings.gradle.kts": "", "server/app/build.gradle.kts": ""},
		"test: make check":                       {"Makefile": "check: all", "a.c": "", "tools/gen.py": ""},
		"test: test/ci.sh":                       {"a.c": "", "test/a.c": "", "test/configure.py": "", "test/ci.sh": "", ci: "jobs: {a: {steps: [{run: test/ci.sh}]}}"},
		"test: ./run-tests.sh":                   {"run-tests.sh": "", ci: "jobs: {a: {steps: [{run: ./run-tests.sh}]}}"},
		"test: python tests/runtests.py":         {"setup.py": "", "tests/test_a.py": "", ci: "jobs: {a: {steps: [{run: coverage run tests/runtests.py}]}}"},
	} {
		repo := checktest.NewRepo(t, files)
		checks, _ := eco.Detect(repo.Tree(repo.Commit("true")))
		var got []string
		for _, c := range checks {
			got = append(got, c.Name+": "+c.Run)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestCIGivesVersionsAndServices(t *testing.T) {
	tree := fstest.MapFS{ci: {Data: []byte(`
jobs:
  release:
    steps: [{uses: actions/setup-node@v4, with: {node-version: 24}}, {run: npm publish}]
  test:
    strategy: {matrix: {python: [3.9, "3.10"], include: [{python: "3.13"}]}}
    services:
      db: {image: "postgres:16", ports: ["5433:5432"], env: {POSTGRES_USER: shop}}
    env: {DATABASE_URL: "postgres://shop@localhost:5433/shop", TOKEN: "${{ secrets.TOKEN }}"}
    steps:
      - {uses: actions/setup-python@v5, with: {python-version: "${{ matrix.python }}"}}
      - run: pip install pytest && pytest
  unit:
    steps: [{uses: actions/setup-python@v5, with: {python-version: "3.14"}}, {run: ./ci/build.sh}]
`)}, "ci/build.sh": {Data: []byte("#!/bin/sh\nset -e\npython -m tests # all of them\n")}}
	rules, missing := eco.FromCI(tree, nil)
	got := fmt.Sprintln(workflow.Read(tree).Versions, rules.Services[0].Name, rules.Services[0].Port, len(rules.Setup), rules.Env, missing)
	if want := "map[python:[3.9 3.10 3.13 3.14]] postgres 5433 2 [DATABASE_URL=postgres://shop@localhost:5433/shop] []\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestCIGivesThePortableSettingsOnWhichItsJobsAgree(t *testing.T) {
	tree := fstest.MapFS{ci: {Data: []byte(`
env: {TZ: America/New_York, CC: clang}
jobs:
  a: {steps: [{run: npm test, env: {NODE_OPTIONS: --experimental-vm-modules, DJANGO_SETTINGS_MODULE: shop.one}}]}
  b: {env: {DJANGO_SETTINGS_MODULE: shop.two, RUST_MIN_STACK: "${{ matrix.stack }}"}, steps: [{run: pytest}]}
  release: {env: {TZ: UTC}, steps: [{run: npm publish}]}
`)}}
	rules, _ := eco.FromCI(tree, nil)
	if got := strings.Join(rules.Env, " "); got != "NODE_OPTIONS=--experimental-vm-modules TZ=America/New_York" {
		t.Errorf("got %s", got)
	}
}

func TestRedisOfCIAnswersTheChecks(t *testing.T) {
	repo := checktest.NewRepo(t, checktest.Files{ci: `
jobs:
  test:
    services: {cache: {image: "redis:7-alpine", ports: ["6380:6379"]}}
    env: {REDIS_URL: "redis://127.0.0.1:6380"}
    steps: [{run: make test}]
`})
	commit := repo.Commit("true")
	r := checktest.NewRunner(repo.Workspace(sandbox.Options{}))
	r.Config, _ = eco.FromCI(repo.Tree(commit), nil)
	if _, err := r.Load(t.Context(), commit, repo.Tree(commit)); err != nil {
		t.Fatal(err)
	}
	res, err := r.Run(t.Context(), config.Check{Run: `redis-cli -u "$REDIS_URL" ping`}, check.Selection{})
	if err != nil || res.Log != "PONG\n" {
		t.Errorf("got %#v and %q", err, res.Log)
	}
}

func TestPinsAreReadAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"api/.own", "\ufeff# the version\r\nv20.11.0\r\n", "20.11.0"},
		{".own", "system", ""},
		{".tool-versions", "other 1\ntool temurin-17.0.9+9 11", "17.0.9"},
		{"mise.toml", "[tools]\ntool = '3.12'", "3.12"},
		{".own", "[toolchain]\nchannel = '1.80'", "1.80"},
	} {
		tree := fstest.MapFS{c.file: {Data: []byte(c.text)}}
		if got := pin.Read(tree, "api", []string{".own"}, "tool").Numbered().Versions; got != c.want {
			t.Errorf("%q in %s gave %q", c.text, c.file, got)
		}
	}
}
