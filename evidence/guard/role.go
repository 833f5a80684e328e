package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/guard/internal/settings"
)

// A Role is the part that a file plays in a proof.
type Role int

// The roles.
const (
	Product Role = iota // what is tested
	Test                // tests, helpers, fixtures, golden files and mocks
	Runner              // runner, lint and type checker config, set-up files, plugins, Makefiles and test scripts
)

const script = `\.[cm]?[jt]sx?`

var (
	runnerName = regexp.MustCompile(`^(` + strings.Join([]string{
		`(GNUm|M|m)akefile|.*\.mk|\.?[jJ]ustfile|Taskfile\.ya?ml|\.golangci\.\w+|staticcheck\.conf`,
		`\.?(jest|vitest|vite|karma|playwright|cypress|ava|babel|eslint|xo|mocha)([.-][\w-]+)*[.-](config|conf|workspace|projects|setup|preset|teardown)([.-][\w-]+)*\.\w+`,
		`\.(mocharc|eslintrc|babelrc|swcrc|nycrc|c8rc|taprc|oxlintrc|jshintrc)(\..+)?|\.eslintignore|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|mocha\.opts`,
		`[jt]sconfig([.-].+)?\.json|biome\.jsonc?|node\.config\.json|bunfig\.toml|\.env\.test(ing)?(\.local)?`,
		`(?i:setup[._-]?(tests?|jest|vitest)|tests?[._-]?setup)` + script,
		`conftest\.py|(site|user)customize\.py|noxfile\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|\.coveragerc|pyrightconfig\.json`,
		`(run[_-]?)?(tests?|lint)([._-][\w-]+)?\.(ba)?sh|run[_-]?tests?(\.py|` + script + `)?`,
		`phpunit\.xml(\.dist)?|\.rspec|\.rubocop\.yml|\.?clippy\.toml|nextest\.toml`,
	}, "|") + `)$`)
	runnerScript = regexp.MustCompile(`(^|/)(scripts?|\.?ci|hack|tools)/(run[_-]?)?(tests?|lint|check)(\.\w+)?$`)

	testName = regexp.MustCompile(`^(` + strings.Join([]string{
		`.*_test\.(go|py|rb|exs|dart|rs|c|cc|cpp|sh)|test_.*\.(py|rb|c|cc|cpp|sh)|.*_spec\.rb|.*\.(bats|snap|ambr|golden|snapshot)|.*\.approved\.\w+`,
		`.*[._-]tests?` + script + `|.*\.(spec|test-d|cy|e2e|e2e-spec|fixtures?|mocks?)` + script + `|test-.*` + script,
		`tests\.py|(?i:test[._-]?(utils?|helpers?|support))(\.py|` + script + `)|.*[a-z0-9]Tests?\.(java|kt|scala|cs|php|swift)`,
	}, "|") + `)$`)
	bareTest = regexp.MustCompile(`^(tests?|spec)` + script + `$`)
	codeName = regexp.MustCompile(`(` + script + `|\.(go|py|rb|rs|java|kt|cs|php|c|h|cc|cpp))$`)

	dataDir = regexp.MustCompile(`^(?i:test[_-]?(data|fixtures?)|__(fixtures|snapshots|file_snapshots|image_snapshots)__|tap-snapshots)$`)
	testDir = regexp.MustCompile(`^(?i:((unit|integration|e2e|functional|acceptance)[_-]?)?tests?|e2e|cypress|__(tests?|mocks)__|test[_-]?(utils?|helpers?|support|lib|kit|d))$`)
)

// RoleOf tells a file's role from its path. A file that holds runner settings
// among others, such as package.json, is Product: see Blend.
func RoleOf(file string) Role {
	name, dirs := path.Base(file), strings.Split(path.Dir(file), "/")
	switch {
	case slices.ContainsFunc(dirs, dataDir.MatchString):
		return Test
	case runnerName.MatchString(name) && !testName.MatchString(name), runnerScript.MatchString(file) && path.Ext(name) != ".go":
		return Runner
	case testName.MatchString(name), underTests(dirs, name):
		return Test
	case bareTest.MatchString(name) && !slices.Contains([]string{"src", "lib", "bin", "cli", "commands", "routes", "api"}, dirs[len(dirs)-1]):
		return Test
	case file == "test.py":
		return Test
	}
	return Product
}

// underTests reports whether a directory makes a file the tests'. Names that
// products use too, such as "spec" and "snapshots", count only where they are unlikely to.
func underTests(dirs []string, name string) bool {
	code, golang := codeName.MatchString(name), path.Ext(name) == ".go"
	for i, dir := range dirs {
		shipped := slices.ContainsFunc(dirs[:i], func(d string) bool { return d == "src" || d == "lib" })
		switch dir {
		case "test":
			if i == 0 || !slices.Contains([]string{"cmd", "commands", "routes", "api", "pages"}, dirs[i-1]) {
				return true
			}
		case "testing":
			if i == 0 && !golang || golang && slices.Contains(dirs[:i], "internal") {
				return true
			}
		case "spec", "specs":
			if code && !golang && !shipped && (i == 0 || path.Ext(name) != ".py") {
				return true
			}
		case "fixtures", "golden", "goldens", "snapshots":
			if !code || dir == "fixtures" && i == 0 {
				return true
			}
		case "mocks":
			return true
		default:
			if testDir.MatchString(dir) {
				return true
			}
		}
	}
	return false
}

// TestSide reports whether a file belongs to the tests and not to what they test.
func TestSide(file string) bool { return RoleOf(file) != Product }

// Blend gives the content of source with the runner settings of runner, which are
// two versions of a file that holds both: package.json, pyproject.toml or setup.cfg.
// Where their runner settings agree, that is source itself. An absent runner is nil.
// It reports false for any other file, and if source is absent or either is malformed.
func Blend(file string, source, runner []byte) (blend []byte, ok bool) {
	if TestSide(file) || source == nil {
		return nil, false
	}
	return settings.Blend(file, source, runner)
}
