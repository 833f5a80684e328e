package loop_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/internal/sandbox"
	"autonom/loop/local"
)

// A project is a repository with a fault, and the change that mends it. Its new test goes into the file of the old ones.
type project struct {
	files                files
	source, tests        string // the files that the change edits
	fix, newTest         string // the source's new text, and what is added to the tests
	checks, newTestAlone string // the commands that no proof can do without
}

// goProject has five tests, each of which sleeps for pause. With a stamp of its own, a change is in no build cache.
func goProject(pause time.Duration, stamp int64) project {
	const source = "package calc\n\nconst stamp = %d\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Sub(a, b int) int { return a %s b }\n"
	tests := "package calc\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n"
	for i := range 5 {
		tests += fmt.Sprintf("\nfunc TestAdd%d(t *testing.T) {\n\ttime.Sleep(%d)\n\tif got := Add(%[1]d, 1); got != %[3]d {\n\t\tt.Errorf(\"got %%d\", got)\n\t}\n}\n", i, pause, i+1)
	}
	return project{
		files:  files{"go.mod": "module shop\n\ngo 1.22\n", "calc/calc.go": fmt.Sprintf(source, 0, "+"), "calc/calc_test.go": tests},
		source: "calc/calc.go", fix: fmt.Sprintf(source, stamp, "-"),
		tests: "calc/calc_test.go", newTest: fmt.Sprintf("\nfunc TestSub(t *testing.T) {\n\tif got := Sub(5, 3); got != 2 {\n\t\tt.Errorf(\"%d: got %%d\", got)\n\t}\n}\n", stamp),
		checks:       "go test -count=1 ./... && go build -o /dev/null ./... && go vet ./...",
		newTestAlone: "go test -count=1 -run '^TestSub$' ./calc",
	}
}

func nodeProject(pause time.Duration, _ int64) project {
	const source = "exports.add = (a, b) => a + b;\nexports.sub = (a, b) => a %s b;\n"
	tests := "const test = require('node:test');\nconst assert = require('node:assert');\nconst { setTimeout } = require('node:timers/promises');\nconst { add, sub } = require('../calc.js');\n"
	for i := range 5 {
		tests += fmt.Sprintf("\ntest('adds to %d', async () => {\n  await setTimeout(%d);\n  assert.equal(add(%[1]d, 1), %[3]d);\n});\n", i, pause.Milliseconds(), i+1)
	}
	return project{
		files:  files{"package.json": `{"name": "shop", "scripts": {"test": "node --test"}}`, "calc.js": fmt.Sprintf(source, "+"), "test/calc.test.js": tests},
		source: "calc.js", fix: fmt.Sprintf(source, "-"),
		tests: "test/calc.test.js", newTest: "\ntest('subtracts', () => {\n  assert.equal(sub(5, 3), 2);\n});\n",
		checks: "npm test", newTestAlone: "node --test --test-name-pattern=subtracts test/calc.test.js",
	}
}

func (p project) addTest() string {
	return fmt.Sprintf("cat >>%s <<'END'\n%sEND\n", p.tests, p.newTest)
}
func (p project) mend() string { return fmt.Sprintf("cat >%s <<'END'\n%sEND\n", p.source, p.fix) }

// A bench is a user's repository and a data directory.
type bench struct {
	*testing.B
	repo, data string
}

func newBench(b *testing.B, content files) bench {
	dir := b.TempDir()
	b.Cleanup(func() { _ = sandbox.Remove(dir) })
	w := bench{b, filepath.Join(dir, "repo"), filepath.Join(dir, "data")}
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter user <user@example.test> 0 +0000\ndata 5\nStart\n")
	for name, text := range content {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
	cmd := exec.CommandContext(b.Context(), "sh", "-c", `git init -q --bare -b main "$0" && git -C "$0" fast-import --quiet`, w.repo)
	cmd.Stdin = strings.NewReader(stream.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return w
}

// cpuTime is what this process and its finished children have used. Unlike the clock, it means something on a busy machine.
func cpuTime() (sum time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // the arguments are valid
		sum += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return sum
}

// A timing is where a run's time went.
type timing struct {
	whole    time.Duration
	cycle    time.Duration // from calling the builder to the verdict on its work
	commands time.Duration // the builder's and the checks', within cycle
}

// run has a scripted builder make p's change, which must be verified in one cycle. -v shows the steps.
func (w bench) run(p project) (t timing) {
	start, spent := time.Now(), cpuTime()
	var began time.Time
	trace := func(line string) {
		if testing.Verbose() {
			w.Logf("%6.3f s, %6.3f of CPU: %.80s", time.Since(start).Seconds(), (cpuTime() - spent).Seconds(), line)
		}
	}
	ctx := sandbox.Timed(w.Context(), func(c sandbox.Command, took time.Duration) {
		if trace(fmt.Sprintf("  %.3f for %q", took.Seconds(), c.Argv[len(c.Argv)-1])); !began.IsZero() {
			t.commands += took
		}
	})
	runner, err := local.New(ctx, loop.Options{DataDir: w.data, CacheDir: cacheDir, BuilderCmd: p.addTest() + p.mend()})
	if err != nil {
		w.Fatal(err)
	}
	rec, err := runner.Run(ctx, w.repo, loop.Job{Task: task("Correct subtraction", "kind: fix"), Progress: func(line string) {
		switch trace(line); line {
		case "cycle 1: building":
			began = time.Now()
		case "cycle 1: no failures":
			t.cycle = time.Since(began)
		}
	}})
	if err != nil || rec.Verdict != evidence.Verified || t.cycle == 0 {
		w.Fatalf("not verified in one cycle: %v\n%+v", err, rec)
	}
	t.whole = time.Since(start)
	trace("done")
	return t
}

// shell runs a script in a plain clone, and times it.
func (w bench) shell(clone, script string) time.Duration {
	cmd := exec.CommandContext(w.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = clone, append(os.Environ(), "GOFLAGS=-buildvcs=false", "npm_config_update_notifier=false")
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return time.Since(start)
}

// bare times p's unavoidable commands, with the host's caches warm from the base.
func (w bench) bare(p project, clone string) time.Duration {
	w.shell(clone, "git clone -q '"+w.repo+"' .\n"+p.newTestAlone+"\n"+p.addTest())
	onBase := w.shell(clone, "! "+p.newTestAlone)
	w.shell(clone, p.mend())
	return onBase + w.shell(clone, p.checks)
}

// verify times the proof of a clone's last commit, with nothing known of its base.
func (w bench) verify(clone string) time.Duration {
	start := time.Now()
	runner, err := local.New(w.Context(), loop.Options{DataDir: w.data, CacheDir: cacheDir, NoBuilder: true})
	if err != nil {
		w.Fatal(err)
	}
	rec, err := runner.Verify(w.Context(), local.Change{Dir: clone, Base: "HEAD^"}, loop.Job{})
	if err != nil || rec.Verdict != evidence.Verified {
		w.Fatalf("not verified: %v\n%+v", err, rec)
	}
	return time.Since(start)
}

// compare reports autonom's time over the bare commands' time, on a fresh project of each language whose suite takes this long.
func compare(b *testing.B, suite time.Duration, measure func(*testing.B, func() project) (autonom, bare time.Duration)) {
	for _, language := range []struct {
		name    string
		project func(time.Duration, int64) project
	}{{"go", goProject}, {"node", nodeProject}} {
		b.Run(language.name, func(b *testing.B) {
			autonom, bare := measure(b, func() project { return language.project(suite/5, time.Now().UnixNano()) })
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(autonom.Seconds()/float64(b.N), "autonom-s")
			b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
			b.ReportMetric(autonom.Seconds()/bare.Seconds(), "x-bare")
		})
	}
}

// BenchmarkWarmRun gives a run's time over that of its unavoidable commands, where the base's results are known.
func BenchmarkWarmRun(b *testing.B) {
	compare(b, 5*time.Second, func(b *testing.B, fresh func() project) (run, bare time.Duration) {
		w := newBench(b, fresh().files)
		w.run(fresh())
		for b.Loop() {
			run += w.run(fresh()).whole
			bare += w.bare(fresh(), b.TempDir())
		}
		return run, bare
	})
}

// BenchmarkFirstVerify gives the time of verify over that of the checks, run on the base and then on the head.
func BenchmarkFirstVerify(b *testing.B) {
	compare(b, 12*time.Second, func(b *testing.B, fresh func() project) (verify, bare time.Duration) {
		for b.Loop() {
			p, clone := fresh(), b.TempDir()
			w := newBench(b, p.files)
			w.shell(clone, "git clone -q '"+w.repo+"' .")
			bare += w.shell(clone, p.checks)
			w.shell(clone, p.addTest()+p.mend()+"git -c user.name=user -c user.email=user@example.test commit -qam 'Fix subtraction'")
			bare += w.shell(clone, p.checks)
			verify += w.verify(clone)
		}
		return verify, bare
	})
}

// filler is n files of Go, JavaScript, Python and prose, 25 to a directory. Of the Go and JavaScript, a fifth are tests.
func filler(n int) files {
	all := files{}
	for i := range n {
		dir, name := fmt.Sprintf("area%d/part%d/", i/1000, i/25), fmt.Sprintf("unit%d", i)
		test := i%5 == 4
		switch kind := i / 25 % 4; {
		case kind < 2 && test:
			all[dir+name+"_test.go"] = fmt.Sprintf("package part\n\nimport \"testing\"\n\nfunc TestF%d(t *testing.T) {\n\tif F%d() == 0 {\n\t\tt.Fail()\n\t}\n}\n", i, i-1)
		case kind < 2:
			all[dir+name+".go"] = fmt.Sprintf("package part\n\nfunc F%d() int { return %[1]d }\n", i)
		case kind == 2 && test:
			all[dir+name+".test.js"] = fmt.Sprintf("require('node:assert').ok(require('./unit%d.js').f());\n", i-1)
		case kind == 2:
			all[dir+name+".js"] = fmt.Sprintf("exports.f = () => %d;\n", i)
		case test:
			all[dir+name+".py"] = fmt.Sprintf("def f() -> int:\n    return %d\n", i)
		default:
			all[dir+name+".md"] = fmt.Sprintf("# Unit %d\n", i)
		}
	}
	return all
}

// BenchmarkCycle gives the time of a cycle, less the builder's and the checks' own commands.
func BenchmarkCycle(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		b.Run(fmt.Sprintf("files=%d", n), func(b *testing.B) {
			p := goProject(0, 1)
			w := newBench(b, filler(n).with(p.files).with(files{configFile: "checks: [{name: test, run: go test ./calc}, {name: vet, run: go vet ./calc}]\n"}))
			var harness, rest time.Duration
			for b.Loop() {
				t := w.run(p)
				harness, rest = harness+t.cycle-t.commands, rest+t.whole-t.cycle
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(harness.Seconds()/float64(b.N), "harness-s/cycle")
			b.ReportMetric(rest.Seconds()/float64(b.N), "outside-cycles-s")
		})
	}
}
