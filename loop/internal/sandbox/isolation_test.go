//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPromisesHoldForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests have run as an ordinary user")
	}
	const user = 54321
	dir, err := os.MkdirTemp("", "sandbox-user-")
	must(t, err)
	t.Cleanup(func() { must(t, Remove(dir)) })
	binary := filepath.Join(dir, "sandbox.test")
	must(t, errors.Join(os.Chown(dir, user, user), copyFile("/proc/self/exe", binary, 0o755)))
	cmd := exec.CommandContext(t.Context(), binary, "-test.v")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestCommandHasNoPrivileges") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestCommandHasNoPrivileges(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *Sandbox) {
		work := tree(t, s, nil)
		c := Command{Mounts: []Mount{{Host: work, Path: "/autonom/work", Writable: true}}}
		expect(t, s, c, `id -un; touch /autonom/work/made; grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status | cut -f2`,
			"autonom\n0000000000000000\n0000000000000000\n1\n")
		var st syscall.Stat_t
		must(t, syscall.Stat(filepath.Join(work, "made"), &st))
		if uid, gid := s.Owner(); st.Uid == 0 || st.Gid == 0 || int(st.Uid) != uid || int(st.Gid) != gid {
			t.Errorf("on the host the command was %d:%d, and Owner says %d:%d", st.Uid, st.Gid, uid, gid)
		}
		expect(t, s, c, `unshare --version >/dev/null && ! unshare --user true 2>/dev/null`, "")
	})
}

func TestCommandHasOnlyItsOwnLoopback(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	script := fmt.Sprintf(`{ : <>/dev/tcp/%s; } 2>/dev/null && echo reached || echo refused`, strings.Replace(listener.Addr().String(), ":", "/", 1))
	expect(t, open(t, Options{Off: true}), Command{}, script, "reached\n")
	s := open(t, Options{})
	expect(t, s, Command{}, script, "refused\n")
	expect(t, s, Command{}, `tail -n +2 /proc/net/route; grep -c 'lo:' /proc/net/dev`, "1\n")
}

func TestCommandSeesNothingElseOfTheHost(t *testing.T) {
	s := open(t, Options{})
	other := tree(t, s, map[string]string{"file": ""})
	expect(t, s, Command{}, `ls -d `+other+` /home /root /var/lib /run /sys /etc/shadow 2>/dev/null; set -- /proc/[0-9]*; echo $#`, "2\n")
	c := Command{Mounts: []Mount{{Host: other, Path: "/autonom/in"}}}
	expect(t, s, c, `for f in /x /usr/x /etc/x /dev/x /autonom/x /autonom/in/x /autonom/in/file /tmp/x; do
		touch $f 2>/dev/null && echo $f; done`, "/tmp/x\n")
}

func sessionKey(name string) string {
	id, err := unix.KeyctlSearch(unix.KEY_SPEC_SESSION_KEYRING, "user", name, 0)
	if err != nil {
		return "no key"
	}
	value, _ := unix.KeyctlString(unix.KEYCTL_READ, id)
	return value
}

func TestSessionKeyringStaysOutside(t *testing.T) {
	s := open(t, Options{})
	runtime.LockOSThread() // never unlocked, so the keyring ends with the test
	_, err := unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		t.Skip("this kernel offers no keyrings")
	}
	must(t, err)
	_, err = unix.AddKey("user", "canary", []byte("secret\x00"), unix.KEY_SPEC_SESSION_KEYRING)
	must(t, err)
	if got := sessionKey("canary"); got != "secret" {
		t.Fatalf("outside: %q", got)
	}
	expect(t, s, Command{Env: []string{keyVariable + "=canary"}}, "exec -a reader "+supervisorPath, "no key")
}

func TestMissingBubblewrapSaysWhatToDo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := New(t.Context(), Options{Dir: tempDir(t)})
	if err == nil || !strings.Contains(err.Error(), "apt install bubblewrap") {
		t.Errorf("got %v", err)
	}
}
