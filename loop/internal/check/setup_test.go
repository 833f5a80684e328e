package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

func TestWhatSetupBuildsStaysAndWhatItRewritesDoesNot(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, `
env: {WORD: built, BOTH: "$WORD ${WORD} $UNKNOWN"}
setup:
  - echo $WORD >>product; echo rewritten >tracked
  - tail -n +3 /proc/net/dev | cut -d':' -f1 | grep -w lo >network; env | grep -ci proxy= >>network || true
`, files{"tracked": "committed\n"})
	for range 2 {
		fetched := must(r.load())
		r.prints(`cat product tracked; echo "$BOTH"; echo $(cat network)`, "built\ncommitted\nbuilt built $UNKNOWN\nlo 0\n")
		expect(t, "the gaps", fmt.Sprint(fetched.Gaps), "[`setup` changed tracked files (1): `tracked`")
		if !slices.Equal(fetched.Regenerated, []string{"tracked"}) {
			t.Errorf("regenerated: %q", fetched.Regenerated)
		}
	}
	expect(t, "a check's own env", verdict(r.try(`{run: 'test $WORD = rebuilt', env: {WORD: re$WORD}}`)), "met")

	before := must(r.Fingerprint(t.Context()))
	r.Config.Setup = []string{"echo no rule; exit 2", "echo unreached"}
	_, err := r.load()
	expect(t, "a failing setup", describe(err), "fault: The setup command `echo no rule; exit 2` exited with code 2.\nno rule\n")
	if must(r.Fingerprint(t.Context())) == before {
		t.Error("a baseline from another setup would be recalled")
	}
}

func TestEachCheckGetsAFreshPostgresWithSetupsMigrations(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, `
services: [postgres]
env: {TEST_DB: $DATABASE_URL}
setup:
  - psql -c 'create unlogged table prices (cents int)'
  - psql -c 'insert into prices values (1)'
`, nil)
	must(r.load())
	for range 2 {
		r.prints(`psql "$TEST_DB" -qAt -c 'insert into prices values (2)' -c 'select sum(cents) from prices'`, "3\n")
	}
	r.Config.Setup = nil
	must(r.load())
	expect(t, "after another Load", verdict(r.try(`{command: psql -Atc "select count(*) from pg_tables where tablename = 'prices'", output: regex:^0$}`)), "met")
}

func TestServicesAreAwaitedStayQuietAndDieWithTheCheck(t *testing.T) {
	onAndOff(t, func(t *testing.T, opts sandbox.Options) {
		r := newRepo(t, opts, `
setup: echo 'echo noise; sleep 0.2; echo started >>"$AUTONOM_SERVICE_DIR/state"; exec flock lock sleep 600' >built.sh
services:
  - {name: built, run: sh built.sh, ready: echo noise; ! flock -n lock true, env: {GREETING: hello}}
  - {name: daemon, run: 'test -s "$AUTONOM_SERVICE_DIR/state" && { setsid flock lock2 sleep 600 & }', ready: '! flock -n lock2 true'}
`, files{"dir/file": ""})
		must(r.load())
		for range 2 {
			r.prints(`cat "$AUTONOM_SERVICE_DIR/state"; echo $GREETING`, "started\nhello\n")
		}
		expect(t, "a service's output", verdict(r.try(`{command: "true", output: noise, dir: dir}`)), "unmet: the output does not match")
		r.Config.Services = nil
		r.prints("flock -n lock flock -n lock2 echo dead", "dead\n")
	})
}

func TestAServiceThatDoesNotStartIsAFaultWithItsLog(t *testing.T) {
	for service, want := range map[string][]string{
		`run: echo no licence; exit 3, port: 7001`:                    {"exited with code 3", "no licence"},
		`run: no-such-server`:                                         {"exited with code 127", "no-such-server"},
		`run: echo waiting; sleep 600, port: 7001, timeout: 1s`:       {"did not listen on port 7001 within 1s", "waiting"},
		`run: sleep 600, ready: echo refused; sleep 600, timeout: 1s`: {"was not ready within 1s", "refused"},
	} {
		t.Run(want[0], func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, sandbox.Options{}, "services: [{name: db, "+service+"}]", nil)
			must(r.load())
			expect(t, service, verdict(r.try("{run: sleep 0.5}")), "fault: The service `db` did not start: it "+want[0], want[1])
		})
	}
}

func TestBuilderGetsSetupAndServicesButCommitsNeither(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, `
env: {WORD: built}
services: [{name: clock, run: 'touch $TMPDIR/up; sleep 60', ready: 'test -e $TMPDIR/up'}]
setup: ['echo $WORD >product']
`, files{"tracked": "committed\n"})
	if err := r.Lend(t.Context(), must(r.Install(t.Context(), nil, r.commit, r.tree))); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	must(r.Workspace.Exec(t.Context(), workspace.Command{Stage: workspace.Build, Shell: "cat product; echo $WORD; ls $TMPDIR", Stdout: &out}))
	expect(t, "what the builder found", out.String(), "built\nbuilt\nup\n")
	if got := must(r.Workspace.Worktree.Snapshot(t.Context())); got != r.tree.ID {
		t.Error("the builder's commit holds what setup made")
	}
}

func TestCommandsMeetAnOrdinaryMachine(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, "", files{"a": ""})
	must(r.load())
	r.prints(`echo $TERM$NO_COLOR; touch /var/tmp/a && chown $(id -u):$(id -g) a && chown 1 a 2>&1 | sed 's/.*: //'`, "xterm\nOperation not permitted\n")
}
