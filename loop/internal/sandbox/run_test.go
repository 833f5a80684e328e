//go:build linux

package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOnlyTheGivenEnvironmentArrives(t *testing.T) {
	t.Setenv("CANARY", "secret")
	onAndOff(t, func(t *testing.T, s *Sandbox) {
		var out bytes.Buffer
		_, err := s.Run(t.Context(), Command{Argv: []string{"env"}, Env: []string{"A=\xff", "LANG=C"}, Stdout: &out})
		must(t, err)
		var names []string
		for line := range strings.Lines(out.String()) {
			names = append(names, strings.Split(line, "=")[0])
		}
		slices.Sort(names)
		if strings.Join(names, " ") != "A HOME LANG PATH TMPDIR USER" || !strings.Contains(out.String(), "A=\xff\nLANG=C\n") {
			t.Errorf("environment:\n%s", &out)
		}
		for range 2 {
			expect(t, s, Command{}, `ls -A "$HOME"; ls -A "$TMPDIR"; touch "$HOME/a" "$TMPDIR/a"`, "")
		}
	})
}

func TestCommandGetsClosedInputAndNoOtherDescriptor(t *testing.T) {
	onAndOff(t, func(t *testing.T, s *Sandbox) {
		expect(t, s, Command{}, `cat; ls /proc/$$/fd; echo a >/dev/stderr; echo b >/dev/stdout`, "0\n1\n2\na\nb\n")
	})
}

func TestExitCodesAreAShells(t *testing.T) {
	onAndOff(t, func(t *testing.T, s *Sandbox) {
		for want, argv := range map[int][]string{
			3: {"sh", "-c", "exit 3"}, 143: {"sh", "-c", "kill $$"}, 127: {"no-such-program"}, 126: {"/etc/passwd"},
		} {
			var stderr bytes.Buffer
			result, err := s.Run(t.Context(), Command{Argv: argv, Stderr: &stderr})
			must(t, err)
			if result.Exit != want || (want == 126 || want == 127) != strings.Contains(stderr.String(), "cannot run "+argv[0]) {
				t.Errorf("%v gave %+v and %q, want %d", argv, result, &stderr, want)
			}
		}
	})
}

func TestCommandThatNeverRanIsAnError(t *testing.T) {
	s := open(t, Options{})
	for want, c := range map[string]Command{
		"empty":    {},
		"/nowhere": {Argv: []string{"true"}, Dir: "/nowhere", Proxy: http.NotFoundHandler()},
		"/missing": {Argv: []string{"true"}, Mounts: []Mount{{Host: "/missing", Path: "/autonom/x"}}},
		"absolute": {Argv: []string{"true"}, Mounts: []Mount{{Host: "here", Path: "/autonom/x"}}},
	} {
		if result, err := s.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) || result.Exit == 0 {
			t.Errorf("got %+v and %v, want an error with %q", result, err, want)
		}
	}
}

func TestTimeAndOutputAreLimited(t *testing.T) {
	onAndOff(t, func(t *testing.T, s *Sandbox) {
		result, _ := shell(t, s, Command{Limits: Limits{Time: 100 * time.Millisecond}}, `trap "" TERM; sleep 600`)
		if result != (Result{Exit: exitKilled, TimedOut: true}) {
			t.Errorf("past the time limit: %+v", result)
		}
		small := Command{Limits: Limits{Output: 10}}
		expect(t, s, small, "printf 0123456789", "0123456789")
		for _, script := range []string{"yes", "yes >&2", "printf 0123456789x"} {
			if result, out := shell(t, s, small, script); result != (Result{Exit: exitKilled, Excess: small.Limits.tooMuchOutput()}) || len(out) != 10 {
				t.Errorf("%s gave %+v and %q", script, result, out)
			}
		}
	})
}

// daemon returns a script that leaves a process outside its session, and a way to see whether that process lives.
func daemon() (script string, alive func() bool) {
	name := rand.Text()
	script = fmt.Sprintf(`setsid sh -c 'touch up; sleep 600; : %s' & until [ -e up ]; do sleep 0.01; done; echo up`, name)
	return script, func() bool {
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return slices.ContainsFunc(files, func(file string) bool {
			data, _ := os.ReadFile(file)
			return bytes.Contains(data, []byte(name))
		})
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestNoProcessOutlivesRun(t *testing.T) {
	onAndOff(t, func(t *testing.T, s *Sandbox) {
		script, alive := daemon()
		if expect(t, s, Command{}, script, "up\n"); alive() {
			t.Error("a process outlived the command")
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		seen := false
		out := writerFunc(func(p []byte) (int, error) { seen = alive(); cancel(); return len(p), nil })
		_, err := s.Run(ctx, Command{Argv: []string{"sh", "-c", script + "; wait"}, Stdout: out, Stderr: out})
		if !errors.Is(err, context.Canceled) || !seen || alive() {
			t.Errorf("after cancelling: error %v, alive before %v, alive after %v", err, seen, alive())
		}
	})
}

func TestNoProcessOutlivesAKilledHost(t *testing.T) {
	for _, off := range []string{"false", "true"} {
		script, alive := daemon()
		host := exec.Command(os.Args[0], tempDir(t), off)
		host.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + tempDir(t), hostVariable + "=" + script + "; wait"}
		out, err := host.StdoutPipe()
		must(t, err)
		must(t, host.Start())
		_, err = bufio.NewReader(out).ReadString('\n')
		seen := alive()
		must(t, errors.Join(err, host.Process.Kill()))
		_ = host.Wait()
		for deadline := time.Now().Add(time.Minute); alive() && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		if !seen || alive() {
			t.Errorf("off=%s: alive before %v, alive after %v", off, seen, alive())
		}
	}
}

func TestNoProcessIsLeftByAHostThatDiesAsTheSandboxStarts(t *testing.T) {
	s, l := open(t, Options{}), &launch{}
	must(t, s.prepare(t.Context(), l, &Command{Argv: []string{"true"}, Limits: defaultLimits()}))
	defer l.held.Release()
	ch, err := s.openChannels(l.scratch)
	must(t, err)
	defer ch.close()
	ch.attach(l.cmd, true)
	// Every process of the sandbox holds its output open, so that is the one end which is kept.
	for _, c := range ch.all() {
		if c != &ch.stdout {
			c.ours.Close()
		}
	}
	must(t, l.cmd.Start())
	ch.closeTheirs()
	_ = l.cmd.Wait()
	must(t, ch.stdout.ours.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(ch.stdout.ours)
	must(t, err)
}

func TestLostOutputIsAnError(t *testing.T) {
	full := errors.New("disk full")
	_, err := open(t, Options{}).Run(t.Context(), Command{Argv: []string{"yes"}, Stdout: writerFunc(func([]byte) (int, error) { return 0, full })})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestProxyAnswersAtItsPlaceholder(t *testing.T) {
	onAndOff(t, func(t *testing.T, s *Sandbox) {
		c := Command{
			Env:   []string{"URL=" + ProxyURL + "/v1"},
			Proxy: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "saw ", r.URL.Path) }),
		}
		expect(t, s, c, `IFS=/: read -r _ _ _ host port path <<<"$URL"; exec 3<>/dev/tcp/$host/$port
			printf 'GET /%s HTTP/1.0\r\n\r\n' $path >&3; tail -n 1 <&3`, "saw /v1")
	})
}

func BenchmarkStartUp(b *testing.B) {
	s := open(b, Options{})
	for b.Loop() {
		_, err := s.Run(b.Context(), Command{Argv: []string{"true"}})
		must(b, err)
	}
}
