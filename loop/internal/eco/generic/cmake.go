package generic

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/internal/eco/workflow"
)

const runCTest = `ctest --test-dir build --output-on-failure --output-junit "$AUTONOM_JUNIT"`

// debugBuild keeps the assertions, which a project's default may leave out.
const debugBuild = "-DCMAKE_BUILD_TYPE=Debug"

var (
	enablesCTest = lazy.Compile(`(?i)enable_testing|include\(CTest\)`)
	startsCMake  = lazy.Compile(`(?im)^\s*project\s*\(`)
	// testsOption matches a project's own switch for its tests, unless that is on already.
	testsOption = lazy.Compile(`(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*((?:\w+_)?(?:(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?|BuildTests))` +
		`\s+"[^"]*"\s*(?:\)|(?:OFF|FALSE|NO)\b)`)
	// extraOption matches a switch that is on for something which needs further programs, and no test does.
	extraOption = lazy.Compile(`(?im)^\s*option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:DOCS?|DOCUMENTATION|BENCHMARKS?))\s+"[^"]*"\s*(?:ON|TRUE|YES)\s*\)`)
	testProgram = lazy.Compile(`(?im)^\s*add_executable\s*\(\s*([\w-]*test[\w-]*)\s`)
)

// withCMake gives the command that builds a CMake project and runs its tests, or "".
// A library that is only a header may keep that project with its tests.
func withCMake(tree fs.FS, ci workflow.Hints) string {
	for _, dir := range []string{".", "test", "tests"} {
		data, _ := fs.ReadFile(tree, path.Join(dir, "CMakeLists.txt")) // each is optional
		text := string(data)
		tests := programsInCI(text, ci)
		if enablesCTest.MatchString(text) {
			tests = runCTest
		}
		build := "build"
		if tests == "" && dir == "." && startsCMake.MatchString(text) {
			build, tests = scriptInCI(tree, ci)
		}
		if tests == "" || dir != "." && !startsCMake.MatchString(text) {
			continue
		}
		options := ""
		if slices.ContainsFunc(ci.Commands, func(c workflow.Command) bool { return strings.Contains(c.Text, debugBuild) }) {
			options = " " + debugBuild
		}
		for _, m := range testsOption.FindAllStringSubmatch(text, -1) {
			options += " -D" + m[1] + "=ON"
		}
		for _, m := range extraOption.FindAllStringSubmatch(text, -1) {
			options += " -D" + m[1] + "=OFF"
		}
		return fmt.Sprintf("cmake -S %s -B %s%s && cmake --build %[2]s --parallel 2 && %[4]s", dir, build, options, tests)
	}
	return ""
}

// programsInCI chains the test programs that a CMake file builds and that CI starts by name.
func programsInCI(cmakeFile string, ci workflow.Hints) string {
	var programs []string
	for _, m := range testProgram.FindAllStringSubmatch(cmakeFile, -1) {
		starts := func(c workflow.Command) bool { return c.Text == "./"+m[1] || path.Clean(c.Text) == "build/"+m[1] }
		if slices.ContainsFunc(slices.Concat(ci.Commands, ci.Others), starts) {
			programs = append(programs, "build/"+m[1])
		}
	}
	return strings.Join(programs, " && ")
}

var plainDir = lazy.Compile(`^(\.|\w[\w-]*)$`)

// scriptInCI gives the directory in which CI runs CMake and then one of the repository's test scripts, and the command for that script.
func scriptInCI(tree fs.FS, ci workflow.Hints) (dir, command string) {
	for _, c := range ci.Commands {
		script := scriptOf(c.Text)
		if script == "" || !plainDir.MatchString(c.Dir) || ci.Find(c.Dir, usesCMake) == "" {
			continue
		}
		if _, err := fs.Stat(tree, path.Join(c.Dir, script)); err != nil {
			continue
		}
		if c.Dir == "." {
			return c.Dir, c.Text
		}
		return c.Dir, "cd " + c.Dir + " && " + c.Text
	}
	return "", ""
}
