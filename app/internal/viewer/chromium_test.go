package viewer

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

type object = map[string]any

// A browser is one tab of headless Chromium, driven by the DevTools protocol over a pipe. It can reach only loopback.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
	// loads counts the pages that have loaded since the blank one was left.
	loads int
	left  bool
	// complaints are what the console was told, such as a breach of the page's policy.
	complaints []string
}

func newBrowser(t *testing.T) *browser {
	commands, to, err := os.Pipe()
	check(t, err)
	from, answers, err := os.Pipe()
	check(t, err)
	home := must(os.MkdirTemp("", "chromium")) // its sockets need a short path
	// Its own sandbox does not start as root or in most containers, and it sees only our pages.
	cmd := exec.Command("chromium", "--headless", "--no-sandbox", "--remote-debugging-pipe", "--user-data-dir="+home,
		"--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update", "--disable-extensions",
		"--no-first-run", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "about:blank")
	cmd.Env, cmd.ExtraFiles = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home}, []*os.File{commands, answers}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: .ci/tools installs it", err)
	}
	commands.Close()
	answers.Close()
	t.Cleanup(func() {
		to.Close() // which ends it
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		from.Close()
		os.RemoveAll(home)
	})
	check(t, from.SetReadDeadline(time.Now().Add(4*time.Minute)))
	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	tab := b.call("Target.createTarget", object{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", object{"targetId": tab["targetId"], "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Log", "Network"} {
		b.call(domain+".enable", object{})
	}
	return b
}

type message struct {
	ID            int    `json:"id"`
	Session       string `json:"sessionId,omitempty"`
	Method        string `json:"method"`
	Params        object `json:"params"`
	Result, Error object `json:",omitempty"`
}

func (b *browser) read() (m message) {
	data, err := b.from.ReadBytes(0)
	check(b.t, err)
	check(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.frameNavigated":
		b.left = m.Params["frame"].(object)["url"] != "about:blank"
		if m.Params["type"] == "BackForwardCacheRestore" { // which fires no load event
			b.loads++
		}
	case "Page.loadEventFired":
		if b.left {
			b.loads++
		}
	case "Log.entryAdded":
		b.complaints = append(b.complaints, fmt.Sprint(m.Params))
	case "Page.javascriptDialogOpening":
		b.t.Fatal("a page ran a script")
	}
	return m
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.calls++
	must(b.to.Write(append(must(json.Marshal(message{ID: b.calls, Session: b.session, Method: method, Params: params})), 0)))
	for {
		if m := b.read(); m.ID == b.calls && (m.Error != nil || m.Result["exceptionDetails"] != nil) {
			b.t.Fatalf("%s %v: %v %v", method, params, m.Error, m.Result)
		} else if m.ID == b.calls {
			return m.Result
		}
	}
}

func (b *browser) eval(expression string) any {
	b.t.Helper()
	return b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true})["result"].(object)["value"]
}

// follow does something that leads to another page, and waits for that.
func (b *browser) follow(act func()) {
	before := b.loads
	for act(); b.loads == before; {
		b.read()
	}
}

func (b *browser) open(address string) {
	b.follow(func() { b.call("Page.navigate", object{"url": address}) })
}

func (b *browser) click(selector string) {
	b.follow(func() { b.eval(fmt.Sprintf("document.querySelector(%q).click()", selector)) })
}

func (b *browser) expect(expression string, want any) {
	b.t.Helper()
	if got := b.eval(expression); fmt.Sprint(got) != fmt.Sprint(want) {
		b.t.Errorf("at %v, %s is %v, want %v", b.eval("location.href"), expression, got, want)
	}
}
