package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"autonom/app/githubtest"
)

const (
	pathTask = "Sub gives the wrong sign"
	// pathPatience bounds one run on the server.
	pathPatience = 10 * time.Minute
)

// BenchmarkPaths times each way into autonom, as a ratio to a plain script that runs the same checks once each.
// Except in the Action, both have their downloads and their builds at hand. With -v it logs the seconds, and the steps of each command.
func BenchmarkPaths(b *testing.B) {
	for _, s := range samples {
		for _, modules := range []int{3, 30} {
			b.Run(fmt.Sprintf("%s/modules=%d", s.name, modules), func(b *testing.B) {
				t := newTimer(b, s, modules)
				plain := t.timeScript()
				proof := plain.newTest + plain.head

				t.autonom("verify", "--base", t.commit("true"), "--head", t.commit(s.addTest, s.mend)) // for the downloads
				t.shell("git checkout -q main && echo Shop >README.md && git add -A && git commit -qm 'Move the base'")
				t.report("first", plain.base+proof, t.autonom("verify", "--base", "main", "--head", t.commit(s.addTest, s.mend)))
				t.report("warm", proof, t.autonom("verify", "--base", "main", "--head", t.commit(s.addTest, s.mend)))
				t.report("exam", proof+plain.exam, t.autonom("verify", "--base", "main", "--head", t.commit(s.addTest, s.mend),
					"--exam", "--builder-cmd", s.addExam, pathTask))
				t.report("bump", plain.bump, t.autonom("verify", "--gate", "--base", "main", "--head", t.commit(s.bump, s.install)))

				t.shell("git checkout -q main", s.addTest, s.mend)
				t.report("worktree", plain.head, t.autonom("verify", "--gate", "--base", "main", "--worktree"))
				t.shell("git checkout -q .")
				t.report("run", proof, t.autonom("run", "--builder-cmd", t.builder, pathTask))

				t.report("server", plain.git+proof, t.timeServer())
				t.report("action", plain.git+t.timeColdBase()+proof, t.timeAction())
			})
		}
	}
}

// A timer is a rig with a clone of a sample.
type timer struct {
	*rig
	sample sample
	clone  string
}

func newTimer(b *testing.B, s sample, modules int) *timer {
	r := newIdleRig(b)
	// The toolchains need the user's settings, and the registries in place of the tests' wheels.
	r.env = append(append(os.Environ(), r.env...), "PIP_NO_INDEX=", "PIP_FIND_LINKS=", "npm_config_update_notifier=false",
		"GIT_AUTHOR_NAME=user", "GIT_AUTHOR_EMAIL=user@example.test", "GIT_COMMITTER_NAME=user", "GIT_COMMITTER_EMAIL=user@example.test")
	r.task, r.builder = pathTask, "test $AUTONOM_PHASE = build || exit 0\nSTAMP=$(date +%s%N)\n"+s.addTest+"\n"+s.mend
	t := &timer{rig: r, sample: s, clone: r.path("clone")}
	files := fstest.MapFS{}
	for name, text := range s.generate(modules) {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	r.check(os.CopyFS(t.clone, files))
	t.shell(s.install, s.checks, "git init -qb main && git add -A && git commit -qm Start")
	return t
}

// A script holds the time of each step of the plain script.
type script struct{ base, newTest, head, exam, bump, git time.Duration }

func (t *timer) timeScript() (plain script) {
	s := t.sample
	plain.base = t.shell(s.checks)
	plain.newTest = t.shell(s.addTest, "! "+s.newTest)
	plain.exam = t.shell(s.addExam, "! "+s.examTest)
	t.shell("git clean -qfd")
	plain.head = t.shell(s.mend, s.checks)
	plain.exam += t.shell(s.addExam, s.examTest)
	t.shell("git clean -qfd && git checkout -q .", s.bump)
	plain.bump = t.shell(s.install, s.checks)
	t.shell("git checkout -q .", s.install)
	plain.git = t.shell("git clone -q --no-local . ../copy", "cd ../copy", s.mend, "git commit -qam Fix", "git push -q origin HEAD:plain")
	return plain
}

// shell times commands in the clone.
func (t *timer) shell(commands ...string) time.Duration {
	return t.timed(nil, "sh", "-ec", fmt.Sprintf("STAMP=%d\n%s", time.Now().UnixNano(), strings.Join(commands, "\n")))
}

// commit makes a commit on top of main, and gives its name.
func (t *timer) commit(commands ...string) string {
	branch := fmt.Sprint("change-", time.Now().UnixNano())
	t.shell("git checkout -qb "+branch+" main", strings.Join(commands, "\n"), "git add -A && git commit -q --allow-empty -m Change")
	return branch
}

func (t *timer) autonom(args ...string) time.Duration {
	return t.timed(nil, t.cache("autonom"), args...)
}

func (t *timer) timed(env []string, program string, args ...string) time.Duration {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = t.clone, append(append([]string{}, t.env...), env...)
	out := &stampedLog{start: time.Now()}
	cmd.Stdout, cmd.Stderr = out, out
	err := cmd.Run()
	took := time.Since(out.start)
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &out.text)
	}
	if testing.Verbose() && program != "sh" {
		steps, _, _ := strings.Cut(out.text.String(), "**")
		t.Logf("%s\n%s", args[0], steps)
	}
	return took
}

// A stampedLog puts the time before each piece of output.
type stampedLog struct {
	start time.Time
	text  strings.Builder
}

func (l *stampedLog) Write(p []byte) (int, error) {
	fmt.Fprintf(&l.text, "%6.2f %s", time.Since(l.start).Seconds(), p)
	return len(p), nil
}

func (t *timer) report(path string, plain, autonom time.Duration) {
	t.ReportMetric(autonom.Seconds()/plain.Seconds(), path+"-x")
	if testing.Verbose() {
		t.Logf("%s: %.2f s, and the script %.2f s", path, autonom.Seconds(), plain.Seconds())
	}
}

// tracked gives the files of main.
func (t *timer) tracked() fs.FS {
	t.shell("mkdir -p ../tracked && git archive main | tar -x -C ../tracked")
	return os.DirFS(t.path("tracked"))
}

// timeServer times a repository's second task, from its label to its verified draft.
func (t *timer) timeServer() (took time.Duration) {
	t.repo = t.createRepo("acme/server", t.tracked())
	t.serve()
	defer t.server.stop()
	for earlier := range 2 {
		start := time.Now()
		t.openIssue("autonom")
		for len(t.repo.Pulls()) == earlier && time.Since(start) < pathPatience {
			time.Sleep(10 * time.Millisecond)
		}
		took = time.Since(start)
		t.expectVerified(earlier)
	}
	return took
}

// timeColdBase times the script's first steps on a runner, where nothing is cached.
func (t *timer) timeColdBase() time.Duration {
	cold := t.path("cold")
	return t.timed([]string{
		"GOCACHE=" + cold + "/go", "GOMODCACHE=" + cold + "/modules", "GOFLAGS=-modcacherw", "npm_config_cache=" + cold + "/npm",
		"PIP_CACHE_DIR=" + cold + "/pip", "MAVEN_OPTS=" + os.Getenv("MAVEN_OPTS") + " -Dmaven.repo.local=" + cold + "/maven",
	}, "sh", "-ec", "git clone -q -b main . ../runner; cd ../runner\n"+t.sample.install+"\n"+t.sample.checks)
}

// timeAction times a whole job, with nothing cached.
func (t *timer) timeAction() time.Duration {
	t.repo = t.createRepo("acme/action", t.tracked())
	deliveries := t.withhold(func() { t.repo.Label("maintainer", t.openIssue(), "autonom") })
	took := t.job(deliveries[len(deliveries)-1])
	t.expectVerified(0)
	return took
}

func (t *timer) job(d githubtest.Delivery) time.Duration {
	var payload map[string]any
	t.check(json.Unmarshal(d.Payload, &payload))
	delete(payload, "installation")
	event, err := json.Marshal(payload)
	t.check(err)
	t.check(os.WriteFile(t.path("event.json"), event, 0o600))
	return t.timed([]string{
		"GITHUB_TOKEN=" + t.hub.JobToken(t.repo), "GITHUB_API_URL=" + t.hub.URL, "GITHUB_REPOSITORY=" + t.repo.FullName,
		"GITHUB_EVENT_NAME=" + d.Event, "GITHUB_EVENT_PATH=" + t.path("event.json"), "GITHUB_STEP_SUMMARY=" + filepath.Join(t.dir, "summary.md"),
		"AUTONOM_DATA_DIR=" + t.path("job"), "AUTONOM_CACHE_DIR=", "AUTONOM_GITHUB_URL=", "AUTONOM_BUILDER_CMD=" + t.builder,
	}, t.cache("autonom"), "action")
}

func (t *timer) expectVerified(pull int) {
	t.Helper()
	if pulls := t.repo.Pulls(); len(pulls) <= pull || !strings.Contains(pulls[pull].Body, "**Verified") {
		t.Fatalf("there is no verified draft: %+v", pulls)
	}
}

// BenchmarkStorage makes 300 runs under a small limit, and gives the most that the data directory held after any of them.
func BenchmarkStorage(b *testing.B) {
	const runs, limit = 300, 12 << 20
	r := newIdleRig(b)
	t := &timer{rig: r, clone: r.path("repo")}
	r.env = append(r.env, "HOME="+r.dir, fmt.Sprint("AUTONOM_MAX_STORAGE=", limit), "AUTONOM_CACHE_DIR="+r.path("shared"))
	t.shell("git init -qb main && git add -A && git -c user.name=user -c user.email=user@example.test commit -qm Start")
	var most int64
	for range runs {
		t.autonom("run", "--builder-cmd", r.builder+"\nhead -c 30000 /dev/urandom | base64", r.task)
		out, err := exec.Command("du", "-sB1", r.path("data")).Output()
		r.check(err)
		var size int64
		_, err = fmt.Sscan(string(out), &size)
		r.check(err)
		most = max(most, size)
	}
	if b.ReportMetric(float64(most)/limit, "of-the-limit"); most > limit {
		b.Errorf("the data directory held %d bytes, and may hold %d", most, limit)
	}
}
