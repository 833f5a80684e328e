//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// eachMethod tests every way to start bwrap that works on this host, since another host may settle on any of them.
func eachMethod(t *testing.T, test func(*testing.T, *Sandbox)) {
	methods := userMethods
	if os.Geteuid() == 0 {
		methods = rootMethods
	}
	s := open(t, Options{})
	chosen := s.method
	for _, s.method = range methods {
		if s.method == chosen || s.probe(t.Context()) == nil {
			t.Run(fmt.Sprintf("%+v", s.method), func(t *testing.T) { test(t, s) })
		}
	}
}

func eachMethodAndOff(t *testing.T, test func(*testing.T, *Sandbox)) {
	eachMethod(t, test)
	t.Run("off", func(t *testing.T) { test(t, open(t, Options{Off: true})) })
}

func layered(upper string, layers ...string) Command {
	return Command{Dir: "/autonom/cache", Mounts: []Mount{{Host: upper, Path: "/autonom/cache", Writable: true, Layers: layers}}}
}

func TestWritesNeverReachALayer(t *testing.T) {
	eachMethodAndOff(t, func(t *testing.T, s *Sandbox) {
		low := tree(t, s, map[string]string{"a": "low", "d/b": "low", "d/gone": ""})
		high := tree(t, s, map[string]string{"a": "high"})
		dir := tempDir(t)
		c := layered(filepath.Join(dir, "up,per:1"), low, high)
		expect(t, s, c, `cat a d/b; printf + >>d/b; rm d/gone; mkdir new`, "highlow")
		expect(t, s, c, `cat d/b; echo * d/*`, "low+a d new d/b\n")
		expect(t, s, layered(filepath.Join(dir, "other"), low, high), `cat d/b; echo * d/*`, "lowa d d/b d/gone\n")
		if left, _ := os.ReadDir(dir); len(left) != 2 {
			t.Errorf("beside the two upper directories: %v", left)
		}
	})
}

func TestUpperDirectoryCanBecomeALayer(t *testing.T) {
	eachMethodAndOff(t, func(t *testing.T, s *Sandbox) {
		dir := tempDir(t)
		upper := filepath.Join(dir, "cache", "upper")
		var layers []string
		for i, want := range []string{"0", "01", "012"} {
			expect(t, s, layered(upper, layers...), fmt.Sprintf(`mkdir -p d; printf %d >>d/log; cat d/log`, i), want)
			layers = append(layers, filepath.Join(dir, want))
			must(t, os.Rename(upper, layers[i]))
		}
		expect(t, s, layered(upper, layers[:2]...), `cat d/log`, "01")
	})
}

func TestHiddenPathsStayHiddenUnderAnyMount(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *Sandbox) {
		dir := tree(t, s, map[string]string{"open": "open", "key.pem": "secret", "data/db": "secret", "data/run/file": "run"})
		link := filepath.Join(tempDir(t), "link")
		must(t, os.Symlink(dir, link))
		c := Command{Mounts: []Mount{{Host: link, Path: "/opt/bound"}, {Host: filepath.Join(dir, "data/run"), Path: "/opt/run"}}}
		c.Mounts = append(c.Mounts, layered(filepath.Join(tempDir(t), "upper"), link).Mounts...)
		if !s.method.overlays {
			c.Mounts[2] = Mount{Host: dir, Path: "/autonom/cache", Writable: true}
		}
		const script = `cat {/opt/bound,/autonom/cache}/{open,key.pem,data/db} /opt/run/file 2>/dev/null; true`
		s.opts.Hide = nil
		expect(t, s, c, script, "opensecretsecretopensecretsecretrun")
		s.opts.Hide = []string{filepath.Join(link, "key.pem"), filepath.Join(dir, "data"), "/no/such/path"}
		expect(t, s, c, script, "openopenrun")
	})
}

func TestToolchainUnderAPrivateDirectoryRuns(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *Sandbox) {
		home := tempDir(t)
		bin := filepath.Join(home, "sdk", "bin")
		must(t, errors.Join(
			os.Chmod(home, 0o700), os.MkdirAll(bin, 0o755),
			os.WriteFile(filepath.Join(bin, "tool"), []byte("#!/bin/sh\necho works\n"), 0o755),
			os.WriteFile(filepath.Join(home, "token"), nil, 0o644),
		))
		c := Command{Env: []string{"PATH=" + home + "/current:" + SystemPath}, Mounts: []Mount{
			{Host: bin, Path: bin}, {Host: bin, Path: home + "/current", Symlink: true},
		}}
		expect(t, s, c, "tool; ls "+home, "works\ncurrent\nsdk\n")
	})
}

func TestPlantedLinkCannotRedirectAMount(t *testing.T) {
	s := open(t, Options{})
	work := Mount{Host: tree(t, s, nil), Path: "/autonom/work", Writable: true}
	expect(t, s, Command{Mounts: []Mount{work}}, "ln -s /tmp /autonom/work/sub", "")
	_, err := s.Run(t.Context(), Command{Argv: []string{"true"}, Mounts: []Mount{work, {Host: tempDir(t), Path: "/autonom/work/sub/deps"}}})
	if err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
}

func TestRemoveOpensLockedTreesAndFollowsNoLink(t *testing.T) {
	s := open(t, Options{})
	kept, dir := tree(t, s, map[string]string{"file": ""}), filepath.Join(tempDir(t), "work")
	expect(t, s, layered(dir), "mkdir -p a/b; ln -s "+kept+" a/b/link; chmod 0 a/b a .", "")
	must(t, Remove(dir))
	_, gone := os.Lstat(dir)
	if _, err := os.Stat(filepath.Join(kept, "file")); err != nil || gone == nil {
		t.Errorf("the link's target: %v; the tree: %v", err, gone)
	}
}

func TestPathsAreRewrittenWithTheSandboxOff(t *testing.T) {
	mounts := []Mount{{Host: "/h/tree", Path: "/autonom/work"}, {Host: "/h/deps", Path: "/autonom/work/deps"}}
	got := open(t, Options{Off: true}).Path(mounts, "A=/autonom/work/x:/autonom/work/deps /autonom/worker /x/autonom/work")
	if want := "A=/h/tree/x:/h/deps /autonom/worker /x/autonom/work"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
