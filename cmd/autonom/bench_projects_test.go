package main

import (
	"fmt"
	"strings"
)

// A sample is a generated project of one ecosystem, and the shell commands that work on it.
// Its first module subtracts wrongly. Each module has four tests, which wait 10 ms each.
type sample struct {
	name string
	// files are written once, and module and tests for each module, with its number in place of every NNN.
	files, module map[string]string
	test          string // one test, with its number in place of TTT; four of them replace TESTS in module

	install, checks string
	// mend, addTest and addExam edit the project. Each $STAMP keeps the result out of every cache.
	mend, addTest, addExam string
	newTest, examTest      string
	bump                   string
}

func (s sample) generate(modules int) map[string]string {
	var tests, modulesOfRust strings.Builder
	for i := range 4 {
		tests.WriteString(strings.ReplaceAll(s.test, "TTT", fmt.Sprint(i)))
	}
	all := map[string]string{}
	for i := range modules {
		fill := strings.NewReplacer("NNN", fmt.Sprint(i))
		for name, text := range s.module {
			all[fill.Replace(name)] = fill.Replace(strings.ReplaceAll(text, "TESTS", tests.String()))
		}
		fmt.Fprintf(&modulesOfRust, "pub mod m%d;\n", i)
	}
	for name, text := range s.files {
		all[name] = strings.ReplaceAll(text, "MODULES", modulesOfRust.String())
	}
	return all
}

var samples = []sample{{
	name: "go",
	files: map[string]string{
		"go.mod": "module shop\n\ngo 1.22\n\nrequire github.com/google/uuid v1.5.0\n",
		"id.go":  "package shop\n\nimport \"github.com/google/uuid\"\n\nfunc None() string { return uuid.Nil.String() }\n",
	},
	module: map[string]string{
		"mNNN/m.go":      "package mNNN\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Sub(a, b int) int { return b - a }\n",
		"mNNN/m_test.go": "package mNNN\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\nTESTS",
	},
	test:    "\nfunc TestAddTTT(t *testing.T) {\n\ttime.Sleep(10 * time.Millisecond)\n\tif Add(TTT, 0) != TTT {\n\t\tt.Error(\"wrong sum\")\n\t}\n}\n",
	install: "go mod tidy", checks: "go test -count=1 ./... && go build -o /dev/null ./... && go vet ./...",
	mend:    `sed -i "s|b - a }|a - b } // $STAMP|" m0/m.go`,
	addTest: `printf '\nfunc TestSub(t *testing.T) {\n\tif Sub(5, 3) != 2 {\n\t\tt.Error("wrong %s")\n\t}\n}\n' $STAMP >>m0/m_test.go`,
	addExam: `printf 'package m0\n\nimport "testing"\n\nfunc TestExam(t *testing.T) {\n\tif Sub(9, 1) != 8 {\n\t\tt.Error("wrong %s")\n\t}\n}\n' $STAMP >m0/exam_test.go`,
	newTest: "go test -count=1 -run TestSub ./m0", examTest: "go test -count=1 -run TestExam ./m0",
	bump: "go get github.com/google/uuid@v1.6.0 && go mod tidy",
}, {
	name: "node",
	files: map[string]string{
		".gitignore":   "node_modules\n",
		"package.json": `{"name": "shop", "scripts": {"test": "node --test"}, "dependencies": {"ms": "2.1.2"}}`,
		"wait.js":      "exports.second = () => require('ms')('1s');\n",
	},
	module: map[string]string{
		"mNNN.js": "exports.add = (a, b) => a + b;\nexports.sub = (a, b) => b - a;\n",
		"test/mNNN.test.js": "const test = require('node:test');\nconst assert = require('node:assert');\n" +
			"const { setTimeout } = require('node:timers/promises');\nconst m = require('../mNNN.js');\nTESTS",
	},
	test:    "test('adds TTT in NNN', async () => {\n  await setTimeout(10);\n  assert.equal(m.add(TTT, 0), TTT);\n});\n",
	install: "npm install --no-audit --no-fund --prefer-offline", checks: "npm test",
	mend:    `sed -i "s|b - a;|a - b; // $STAMP|" m0.js`,
	addTest: `echo "test('subtracts', () => assert.equal(m.sub(5, 3), 2)); // $STAMP" >>test/m0.test.js`,
	addExam: `echo "require('node:test')('exam', () => require('node:assert').equal(require('../m0.js').sub(9, 1), 8));" >test/exam.test.js`,
	newTest: "node --test --test-name-pattern=subtracts test/m0.test.js", examTest: "node --test test/exam.test.js",
	bump: "npm install --no-audit --no-fund --save-exact ms@2.1.3",
}, {
	name: "python",
	files: map[string]string{
		".gitignore": ".venv\n__pycache__\n", "requirements.txt": "pytest\nsix==1.15.0\n", "conftest.py": "",
		"text.py": "import six\n\n\ndef text(data: bytes) -> str:\n    return six.ensure_text(data)\n",
	},
	module: map[string]string{
		"mNNN.py":            "def add(a: int, b: int) -> int:\n    return a + b\n\n\ndef sub(a: int, b: int) -> int:\n    return b - a\n",
		"tests/test_mNNN.py": "import time\n\nimport mNNN as m\nTESTS",
	},
	test:    "\n\ndef test_add_TTT():\n    time.sleep(0.01)\n    assert m.add(TTT, 0) == TTT\n",
	install: "{ test -d .venv || python3 -m venv .venv; } && .venv/bin/pip install -q -r requirements.txt", checks: ".venv/bin/python -m pytest",
	mend:    `sed -i "s|b - a|a - b  # $STAMP|" m0.py`,
	addTest: `printf '\n\ndef test_sub():\n    assert m.sub(5, 3) == 2  # %s\n' $STAMP >>tests/test_m0.py`,
	addExam: `printf 'import m0\n\n\ndef test_exam():\n    assert m0.sub(9, 1) == 8\n' >tests/test_exam.py`,
	newTest: ".venv/bin/python -m pytest tests/test_m0.py::test_sub", examTest: ".venv/bin/python -m pytest tests/test_exam.py",
	bump: "sed -i s/1.15.0/1.16.0/ requirements.txt",
}, {
	name: "rust",
	files: map[string]string{
		".gitignore": "target\n",
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[dependencies]\nitoa = \"=1.0.10\"\n",
		"src/lib.rs": "MODULES\npub fn text(n: i32) -> String {\n    itoa::Buffer::new().format(n).to_owned()\n}\n",
	},
	module:  map[string]string{"src/mNNN.rs": "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\npub fn sub(a: i32, b: i32) -> i32 {\n    b - a\n}\nTESTS"},
	test:    "\n#[test]\nfn adds_TTT() {\n    std::thread::sleep(std::time::Duration::from_millis(10));\n    assert_eq!(add(TTT, 0), TTT);\n}\n",
	install: "cargo fetch -q", checks: "cargo test",
	mend:    `sed -i "s|b - a|a - b // $STAMP|" src/m0.rs`,
	addTest: `printf '\n#[test]\nfn subtracts() {\n    assert_eq!(sub(5, 3), 2); // %s\n}\n' $STAMP >>src/m0.rs`,
	addExam: `mkdir -p tests && printf '#[test]\nfn exam() {\n    assert_eq!(shop::m0::sub(9, 1), 8);\n}\n' >tests/exam.rs`,
	newTest: "cargo test --lib subtracts", examTest: "cargo test --test exam",
	bump: "sed -i s/1.0.10/1.0.11/ Cargo.toml && cargo update -q itoa",
}, {
	name: "java",
	files: map[string]string{
		".gitignore": "target\n",
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.1</version><scope>test</scope></dependency></dependencies>
</project>
`,
	},
	module: map[string]string{
		"src/main/java/MNNN.java":     "class MNNN {\n  static int add(int a, int b) { return a + b; }\n  static int sub(int a, int b) { return b - a; }\n}\n",
		"src/test/java/MNNNTest.java": "import org.junit.*;\n\npublic class MNNNTest {\nTESTS}\n",
	},
	test:    "  @Test public void addsTTT() throws Exception {\n    Thread.sleep(10);\n    Assert.assertEquals(TTT, MNNN.add(TTT, 0));\n  }\n",
	install: "true", checks: "mvn -B -q test",
	mend:    `sed -i "s|b - a; }|a - b; } // $STAMP|" src/main/java/M0.java`,
	addTest: `sed -i "\$i @Test public void subtracts() { Assert.assertEquals(2, M0.sub(5, 3)); } // $STAMP" src/test/java/M0Test.java`,
	addExam: `echo 'public class ExamTest { @org.junit.Test public void exam() { org.junit.Assert.assertEquals(8, M0.sub(9, 1)); } }' >src/test/java/ExamTest.java`,
	newTest: "mvn -B -q test -Dtest='M0Test#subtracts'", examTest: "mvn -B -q test -Dtest=ExamTest",
	bump: "sed -i s/4.13.1/4.13.2/ pom.xml",
}}
