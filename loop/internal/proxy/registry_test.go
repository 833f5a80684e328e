package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const password = "canary-" + "registry"

func registryRig(t *testing.T, sources ...Source) rig {
	return newRig(t, Options{}, Access{Registries: []Registry{{Name: "r", Sources: sources}}})
}

func (r rig) get(path string) reply { return r.do(http.MethodGet, RegistryPath+"r/"+path, "") }

func withUser(url string) string { return strings.Replace(url, "//", "//user:"+password+"@", 1) }

func answering(t *testing.T, status int) Source {
	return Source{URL: withUser(serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, sent, _ := r.BasicAuth()
		http.Error(w, "you sent "+sent, status)
	}))}
}

func TestRegistryGetsThePathAndTheHostsCredentials(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, sent, _ := r.BasicAuth()
		fmt.Fprintln(w, r.RequestURI, sent == password || r.Header.Get("Authorization") == "Bearer "+password, r.Header["X-Api-Key"])
	})
	for _, source := range []Source{{URL: withUser(echo) + "/base/"}, {URL: echo + "/base", Authorization: "Bearer " + password}} {
		r := registryRig(t, answering(t, 404), answering(t, 410), source)
		for _, path := range []string{"example.test/%21upper/@v/v2.0.0+incompatible.zip", "@scope%2fname", "simple/name/"} {
			if got := r.get(path); got.body != "/base/"+path+" true []\n" {
				t.Errorf("%s: %d %s", path, got.status, got.body)
			}
		}
	}
}

func TestRegistryTakesOnlyPlainReads(t *testing.T) {
	r := registryRig(t, Source{URL: serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the source got %s", r.URL) })})
	for _, path := range []string{"", ".", "../a", "a/%2e%2e/b", "a%2f..%2f..", "%252e%252e/a", "..;/a", "/a", "a//b", "a%5cb", "a%00", "a?q=1", strings.Repeat("a", maxPathBytes+1)} {
		if got := r.get(path); got.status != http.StatusBadRequest {
			t.Errorf("%q: status %d", path, got.status)
		}
	}
	if got := r.do(http.MethodPut, RegistryPath+"r/a", "x"); got.status != http.StatusMethodNotAllowed {
		t.Errorf("PUT: status %d", got.status)
	}
	if got := r.do(http.MethodGet, RegistryPath+"other/a", ""); got.status != http.StatusForbidden {
		t.Errorf("another registry: status %d", got.status)
	}
}

func TestRedirectKeepsCredentialsToTheirOrigin(t *testing.T) {
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "file", r.Header["Authorization"], r.Header["Referer"])
	})
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") == "":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/a":
			http.Redirect(w, r, "http://"+r.Host+"/b", http.StatusFound)
		default:
			http.Redirect(w, r, storage+"/c?signed=1", http.StatusFound)
		}
	})
	for _, source := range []Source{{URL: withUser(origin)}, {URL: origin, Authorization: password}} {
		if got := registryRig(t, source).get("a"); got.body != "file[] []" {
			t.Errorf("got %d %s", got.status, got.body)
		}
	}
}

func TestRedirectNeverDropsEncryption(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	secure := httptest.NewTLSServer(http.RedirectHandler(plain, http.StatusFound))
	defer secure.Close()
	r := registryRig(t, Source{URL: secure.URL})
	r.transport = secure.Client().Transport
	if got := r.get("a"); !strings.Contains(got.body, "unencrypted") {
		t.Errorf("got %d %s", got.status, got.body)
	}
}

func TestFailedSourceEndsTheSearchAndRevealsNoCredentials(t *testing.T) {
	broken := func(h http.HandlerFunc) Source { return Source{URL: withUser(serve(t, h)) + "/" + password} }
	for want, source := range map[string]Source{
		"answered 401": answering(t, 401),
		"answered 503": answering(t, 503),
		"not an http":  {URL: "http://user:" + password + "%zz@127.0.0.1"},
		"source 1":     broken(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"redirected":   broken(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) }),
		"no valid answer": broken(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.URL.Path+"%zz")
			w.WriteHeader(http.StatusFound)
		}),
		"larger than": broken(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(maxDownloadBytes+1))
		}),
	} {
		got := registryRig(t, source, answering(t, 200)).get("a")
		if got.status < 400 || !strings.Contains(got.body, want) || strings.Contains(fmt.Sprint(got), password) {
			t.Errorf("%s: %+v", want, got)
		}
	}
}

func TestCutDownloadDoesNotPassForWhole(t *testing.T) {
	r := registryRig(t, Source{URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		sendEvent(w, "part")
		panic(http.ErrAbortHandler)
	})})
	if got := r.get("a"); got.err == nil {
		t.Errorf("got %+v", got)
	}
}

func TestFileSourceServesOnlyRegularFilesInsideIt(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "!a.zip", "zip")
	if err := errors.Join(
		os.Symlink(writeFile(t, t.TempDir(), "outside", password), filepath.Join(dir, "link")),
		os.Mkdir(filepath.Join(dir, "dir"), 0o700),
		syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	r := registryRig(t, Source{URL: "file://" + dir + "/absent"}, Source{URL: "file://" + dir})
	for path, want := range map[string]int{"%21a.zip": 200, "link": 502, "dir": 404, "pipe": 404, "none": 404, "!a.zip/b": 404} {
		if got := r.get(path); got.status != want || (got.body == "zip") != (want == 200) {
			t.Errorf("%s: %d %s", path, got.status, got.body)
		}
	}
	if got := r.do(http.MethodHead, RegistryPath+"r/!a.zip", ""); got.header.Get("Content-Length") != "3" {
		t.Errorf("HEAD: %+v", got)
	}
}

func TestOtherHostsAreRefusedAndListed(t *testing.T) {
	p := New(Options{})
	ask := func(method, target string) {
		w := httptest.NewRecorder()
		p.Handler(Access{Model: true}).ServeHTTP(w, httptest.NewRequest(method, target, nil))
		if w.Code != http.StatusForbidden {
			t.Errorf("%s %s: status %d", method, target, w.Code)
		}
	}
	ask(http.MethodConnect, "B.test.:443")
	ask(http.MethodGet, "http://b.test/x")
	ask(http.MethodPost, "http://user:"+password+"@a.test:8080"+messages)
	ask(http.MethodGet, "http://<b>*x*/")
	if got := p.BlockedHosts(); !slices.Equal(got, []string{"a.test", "b.test", invalidHost}) {
		t.Errorf("blocked: %v", got)
	}
	for i := range 2 * maxBlockedHosts {
		ask(http.MethodConnect, fmt.Sprintf("h%d.test:443", i))
	}
	if got := p.BlockedHosts(); len(got) != maxBlockedHosts || !slices.IsSorted(got) {
		t.Errorf("blocked: %v", got)
	}
}
