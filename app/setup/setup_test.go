package setup_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
	"autonom/app/internal/gh"
	"autonom/app/setup"
	"autonom/deploy"
)

// A person runs setup, and has a browser that follows no redirect by itself.
type person struct {
	*testing.T
	hub    *githubtest.Server
	opts   setup.Options
	screen screen
	cancel context.CancelFunc
	ended  chan error
}

type screen chan string

func (s screen) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		s <- line
	}
	return len(text), nil
}

func newPerson(t *testing.T) *person {
	t.Parallel()
	hub := conform.Start(t)
	return &person{T: t, hub: hub, opts: setup.Options{
		Manifest: deploy.AppManifest, GitHubURL: hub.URL, WebhookURL: "https://bot.example.test", File: setup.DefaultFile(t.TempDir()), Wait: time.Minute,
	}}
}

func (p *person) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// start returns the address that setup prints.
func (p *person) start() string {
	ctx, cancel := context.WithCancel(p.Context())
	p.screen, p.cancel, p.ended = make(screen, 100), cancel, make(chan error, 1)
	p.opts.Out = p.screen
	go func() {
		_, err := setup.Run(ctx, p.opts)
		close(p.screen)
		p.ended <- err
	}()
	return p.read(`^(data:|  http://127\.0\.0\.1:)`)
}

func (p *person) read(pattern string) string {
	for line := range p.screen {
		if regexp.MustCompile(pattern).MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	p.Fatalf("setup printed nothing like %s: %v", pattern, <-p.ended)
	return ""
}

func (p *person) browse(method, address, form string) (status int, location, page string) {
	req, err := http.NewRequest(method, address, strings.NewReader(form))
	p.check(err)
	resp, err := http.DefaultTransport.RoundTrip(req)
	p.check(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	p.check(err)
	return resp.StatusCode, resp.Header.Get("Location"), string(body)
}

func (p *person) visit(address string, want int) string {
	p.Helper()
	status, _, page := p.browse(http.MethodGet, address, "")
	if status != want || strings.Contains(page, p.hub.WebhookSecret) || strings.Contains(page, "PRIVATE KEY") {
		p.Fatalf("got %d, want %d and no credential: %s", status, want, page)
	}
	return page
}

// confirm submits the page's form, and returns where GitHub sends the browser.
func (p *person) confirm(page string) string {
	m := regexp.MustCompile(`action="(.*?)".*value="(.*?)"`).FindStringSubmatch(page)
	_, back, _ := p.browse(http.MethodPost, html.UnescapeString(m[1]), url.Values{"manifest": {html.UnescapeString(m[2])}}.Encode())
	return back
}

func (p *person) create() string { return p.confirm(p.visit(p.start(), http.StatusOK)) }

func (p *person) requireSaved(file string) {
	p.Helper()
	got, err := setup.Load(file)
	p.check(err)
	if got != (setup.Credentials{AppID: p.hub.AppID, GitHubURL: p.hub.URL, PrivateKey: string(p.hub.PrivateKey), WebhookSecret: p.hub.WebhookSecret}) {
		p.Error("the saved credentials are not the App's")
	}
	for path, want := range map[string]os.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			p.Errorf("%s: %v, %v; want mode %o", path, info, err, want)
		}
	}
}

func (p *person) requireError(err error, want string) {
	p.Helper()
	if !strings.Contains(fmt.Sprint(err), want) {
		p.Errorf("got %v, want %q", err, want)
	}
}

func TestAppHasWhatTheManualLists(t *testing.T) {
	p := newPerson(t)
	p.opts.Org, p.opts.Name = "acme", `"><b>bot & co`
	p.visit(p.create(), http.StatusOK)
	p.check(<-p.ended)
	p.requireSaved(p.opts.File)

	manual, err := os.ReadFile("../../docs/reference/github.md")
	p.check(err)
	key := strings.NewReplacer("commit ", "", " ", "_", "\n", "_")
	permissions := githubtest.Permissions{}
	for _, row := range regexp.MustCompile(`(?m)^\| ([\w, ]+) \| (read|write) \|`).FindAllStringSubmatch(strings.ToLower(string(manual)), -1) {
		for name := range strings.SplitSeq(row[1], ", ") {
			permissions[key.Replace(name)] = row[2]
		}
	}
	listed := regexp.MustCompile(`(?s)these events: (.*?)\.`).FindStringSubmatch(strings.ToLower(string(manual)))[1]
	var events []string
	for _, name := range regexp.MustCompile(`,\s|\sand\s`).Split(listed, -1) {
		events = append(events, key.Replace(name))
	}
	slices.Sort(events)
	r := p.hub.Registrations()[0]
	if !maps.Equal(r.Permissions, permissions) || !slices.Equal(r.Events, events) {
		t.Errorf("the manifest has %v and %v; docs/reference/github.md has %v and %v", r.Permissions, r.Events, permissions, events)
	}
	if r.Org != "acme" || r.Name != p.opts.Name || r.Public || !r.Hook.Active || r.Hook.URL != "https://bot.example.test/webhook" {
		t.Errorf("GitHub got %+v", r)
	}
}

func TestOnlyItsOwnBrowserCanFinishSetupAndOnce(t *testing.T) {
	p := newPerson(t)
	start := p.start()
	p.visit(start+"x", http.StatusForbidden)
	form := p.visit(start, http.StatusOK)
	back, second := p.confirm(form), p.confirm(form)
	p.visit(back+"x", http.StatusForbidden)
	p.visit(back[:strings.Index(back, "&state=")], http.StatusForbidden)
	p.visit(back, http.StatusOK)
	if resp, err := http.Get(second); err == nil { // the listener may still be closing
		resp.Body.Close()
	}
	p.check(<-p.ended)
	if n := strings.Count(fmt.Sprint(p.hub.Requests()), "/conversions"); n != 1 {
		t.Errorf("%d codes were traded, want 1", n)
	}
}

func TestSetupNeedsNoBrowserOnItsMachine(t *testing.T) {
	p := newPerson(t)
	typed, keyboard := io.Pipe()
	p.opts.Pasted = typed
	page, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(p.start(), "data:text/html;base64,"))
	p.check(err)
	back := p.confirm(string(page))
	go fmt.Fprintf(keyboard, "%s\n\n %s\r\n", back[:len(back)-1], back)
	p.read("^Not yet")
	p.check(<-p.ended)
	p.requireSaved(p.opts.File)
}

func TestOutageAndCtrlCLoseNoCredentials(t *testing.T) {
	p := newPerson(t)
	back := p.create()
	p.hub.Inject(githubtest.Fault{Path: "/conversions", Status: http.StatusBadGateway})
	p.visit(back, http.StatusInternalServerError)
	p.hub.Inject(githubtest.Fault{Path: "/conversions", After: p.cancel})
	p.visit(back, http.StatusOK)
	p.check(<-p.ended)
	p.requireSaved(p.opts.File)
}

func TestSetupOverwritesNothingAndLosesNothing(t *testing.T) {
	p := newPerson(t)
	back := p.create()
	p.check(os.WriteFile(p.opts.File, []byte("another's"), 0o600))
	p.visit(back, http.StatusInternalServerError)
	p.requireSaved(regexp.MustCompile(`are in (\S+):`).FindStringSubmatch(fmt.Sprint(<-p.ended))[1])
	_, err := setup.Run(t.Context(), p.opts)
	p.requireError(err, "overwrites nothing")
	if data, _ := os.ReadFile(p.opts.File); string(data) != "another's" {
		t.Errorf("the file now holds %d other bytes", len(data))
	}
}

func TestCredentialsOutlastTheirDirectory(t *testing.T) {
	p := newPerson(t)
	back := p.create()
	p.check(os.Remove(filepath.Dir(p.opts.File)))
	p.visit(back, http.StatusInternalServerError)
	kept := regexp.MustCompile(`are in (\S+):`).FindStringSubmatch(fmt.Sprint(<-p.ended))[1]
	p.requireSaved(kept)
	p.check(os.RemoveAll(filepath.Dir(kept)))
}

func TestSetupSaysWhyItCannotFinish(t *testing.T) {
	p := newPerson(t)
	open := t.TempDir()
	p.check(os.Chmod(open, 0o755))
	for want, change := range map[string]func(*setup.Options){
		"such as https://HOST/webhook": func(o *setup.Options) { o.WebhookURL = "bot.example.test" },
		"GitHub cannot reach":          func(o *setup.Options) { o.WebhookURL = "http://localhost:8080" },
		"organization's login":         func(o *setup.Options) { o.Org = "acme/shop" },
		"shorten --name":               func(o *setup.Options) { o.Name = strings.Repeat("a", 35) },
		"at most 1h":                   func(o *setup.Options) { o.Wait = 2 * time.Hour },
		"other users can open":         func(o *setup.Options) { o.File = filepath.Join(open, "app.json") },
		"no App arrived":               func(o *setup.Options) { o.Wait = time.Nanosecond },
		"standard input ended":         func(o *setup.Options) { o.Pasted = strings.NewReader("") },
		"API does not answer":          func(*setup.Options) { p.hub.Inject(githubtest.Fault{Path: "/app", Status: http.StatusNotFound}) },
	} {
		opts := p.opts
		opts.Out = io.Discard
		change(&opts)
		_, err := setup.Run(t.Context(), opts)
		p.requireError(err, want)
	}
	p.visit(strings.Replace(p.create(), "code=", "code=x", 1), http.StatusInternalServerError)
	p.requireError(<-p.ended, "GitHub refused the code")
	if left, _ := os.ReadDir(filepath.Dir(p.opts.File)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// No request is sent here.
func TestWebAddressFollowsFromTheAPIs(t *testing.T) {
	for api, want := range map[string]string{
		"":                                     "https://github.com",
		"https://api.acme.ghe.com/":            "https://acme.ghe.com",
		"https://git.example.test:8443/api/v3": "https://git.example.test:8443",
		"https://api.example.test/api/v3/":     "https://api.example.test",
		"https://git.example.test":             "to https://git.example.test/api/v3",
		"https://acme.ghe.com/api/v3":          "to https://api.acme.ghe.com",
		"https://github.com":                   "to https://api.github.com",
	} {
		r, err := gh.NewRegistrar(api)
		if mistake := strings.HasPrefix(want, "to "); mistake != (err != nil) || mistake && !strings.HasSuffix(err.Error(), want) || !mistake && r.Web != want {
			t.Errorf("%q: got %+v, %v; want %s", api, r, err, want)
		}
	}
}
