package check_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/python"
	"autonom/loop/internal/sandbox"
)

func serve(address string) {
	var calls atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "all is well") })
	mux.Handle("/old", http.RedirectHandler("/health", http.StatusFound))
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { os.Exit(7) })
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat("x", sandbox.MaxBody)+"end")
	})
	mux.HandleFunc("/warming", func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	fmt.Println("serving")
	panic(http.ListenAndServe(address, mux))
}

// installServer puts the sample server on the host's PATH.
func installServer(t *testing.T) {
	dir := t.TempDir()
	files{serverName: string(must(os.ReadFile(must(os.Executable()))))}.Write(t, dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func freeAddress() string {
	listener := must(net.Listen("tcp4", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func TestHTTPCriterion(t *testing.T) {
	installServer(t)
	onAndOff(t, func(t *testing.T, opts sandbox.Options) {
		r, address := newRepo(t, opts, "", nil), freeAddress()
		_, port, _ := net.SplitHostPort(address)
		must(r.load())
		fill := strings.NewReplacer("SERVE", serverName+" "+address, "AT", "http://"+address, "PORT", port)
		// All share one port, so a server that outlived its turn would show.
		for criterion, want := range map[string][]string{
			`{start: sleep 0.1; SERVE, url: AT/health, body: regex:is w.ll}`: {"met"},
			`{start: "SERVE &", url: "http://localhost:PORT/health"}`:        {"met"},
			`{start: "setsid SERVE >/dev/null 2>&1 &", url: AT/health}`:      {"met"},
			`{start: SERVE, url: AT/warming}`:                                {"met"},
			`{start: SERVE, url: AT/old, status: 302}`:                       {"met"},
			`{start: SERVE, url: AT/old}`:                                    {`unmet: the server answered 302, not 200, and pointed to "/health"`},
			`{start: SERVE, url: AT/none}`:                                   {"unmet: the server answered 404, not 200", "serving", "page not found"},
			`{start: SERVE, url: AT/health, body: serving}`:                  {"unmet: the body does not match", "all is well"},
			`{start: SERVE, url: AT/large, body: end}`:                       {"unmet: the first 1 MiB of the body"},
			`{start: SERVE, url: AT/crash}`:                                  {"unmet: the server exited with code 7"},
			`{start: echo no config; exit 2, url: AT}`:                       {"unmet: the server exited with code 2", "no config"},
			`{start: "sleep 0.1 &", url: AT}`:                                {"unmet: the server exited with code 0"},
			`{start: echo idle; sleep 600, url: AT}, timeout: 1s`:            {"unmet: the server did not listen on port " + port, "idle"},
			`{start: SERVE, url: AT/hang}, timeout: 2s`:                      {"unmet: the server took the request, but did not finish"},
		} {
			expect(t, criterion, verdict(r.try("{http: "+fill.Replace(criterion)+"}")), want...)
		}
	})
}

func TestSetupServersAndCriteriaFindWhatChecksFind(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, `setup: python -m shop.cli >built`, files{
		"pyproject.toml":       "[project]\nname = 'shop'\n",
		"src/shop/__init__.py": "",
		"src/shop/cli.py":      "print('from the project')",
	})
	r.Ecosystems = []check.Ecosystem{python.New(r.Workspace, pin.New(r.Workspace))}
	must(r.load())
	for _, criterion := range []string{
		`{command: python -m shop.cli, output: from the project}`,
		`{http: {start: python -m shop.cli && python -m http.server -b 127.0.0.1, url: "http://127.0.0.1:8000/built", body: from the project}}`,
	} {
		expect(t, criterion, verdict(r.try(criterion)), "met")
	}
}

func TestAnotherProcessCannotAnswerForTheServer(t *testing.T) {
	r, address := newRepo(t, sandbox.Options{Off: true}, "", nil), freeAddress()
	must(r.load())
	stranger := &http.Server{Addr: address, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
	defer stranger.Close()
	go func() {
		for t.Context().Err() == nil {
			if _, err := os.Stat(filepath.Join(r.Workspace.Worktree.Dir, "started")); err == nil {
				_ = stranger.ListenAndServe()
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	criterion := "{http: {start: touch started; sleep 600, url: http://" + address + "}}"
	for _, when := range []string{"after the server's start", "before it"} {
		expect(t, "a stranger that listens "+when, verdict(r.try(criterion)), "not run: the server could not have port")
	}

	_, port, _ := net.SplitHostPort(address)
	r = newRepo(t, sandbox.Options{Off: true}, "{setup: echo migrated, services: [{name: db, run: sleep 600, port: "+port+"}]}", nil)
	_, err := r.load()
	expect(t, "a stranger on a service's port", describe(err), "fault: The service `db` did not start", "another process listens")

	r = newRepo(t, sandbox.Options{}, "", nil)
	must(r.load())
	expect(t, "in the sandbox", verdict(r.try("{http: {start: sleep 0.1, url: http://"+address+"}}")), "unmet: the server exited")
}
