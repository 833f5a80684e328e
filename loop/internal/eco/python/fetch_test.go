package python

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"autonom/loop/internal/check"
)

// serveIndex makes the host's pip use a private index, whose files are on another server.
// wheels gives each package's one requirement. Any other package has only a source archive.
func serveIndex(t *testing.T, wheels map[string]string) (index *httptest.Server, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := strings.Cut(path.Base(r.URL.Path), "-")
		if path.Ext(r.URL.Path) != ".whl" || r.Header.Get("Authorization") != "" {
			t.Errorf("the storage was asked for %s, with %q", r.URL, r.Header["Authorization"])
		}
		metadata := "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1\n"
		if wheels[name] != "" {
			metadata += "Requires-Dist: " + wheels[name] + "\n"
		}
		archive, info := zip.NewWriter(w), name+"-1.dist-info/"
		for file, text := range map[string]string{
			name + ".py": "def main(): print('" + name + "')", info + "METADATA": metadata, info + "RECORD": "",
			info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s = %[1]s:main\n", name),
		} {
			fmt.Fprint(must(archive.Create(file)), text)
		}
		_ = archive.Close()
	}))
	t.Cleanup(storage.Close)
	index = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		name, suffix := path.Base(r.URL.Path), "-1.tar.gz"
		if _, ok := wheels[name]; ok {
			suffix = "-1-py3-none-any.whl"
		}
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `<a href="%s/%s">file</a>`, storage.URL, name+suffix)
	}))
	t.Cleanup(index.Close)
	t.Setenv("PIP_NO_INDEX", "0")
	t.Setenv("PIP_EXTRA_INDEX_URL", "")
	t.Setenv("PIP_INDEX_URL", strings.Replace(index.URL, "//", "//user:secret@", 1)+"/simple")
	return index, requests
}

func (r *repo) expectGaps(want ...string) {
	r.Helper()
	if got := r.load().Gaps; !slices.Equal(got, want) {
		r.Errorf("got the gaps %q, want %q", got, want)
	}
}

func TestWheelsComeFromTheHostsIndexOnce(t *testing.T) {
	index, requests := serveIndex(t, map[string]string{"alpha": "beta", "beta": ""})
	r := newRepo(t, archiveOf("requirements.txt=alpha", "pip/__init__.py=raise SystemExit('the repository ran')", "test_a.py=import alpha, beta\ndef test_a(): pass"))
	r.expectGaps()
	asked := requests.Load()
	r.expectGaps()
	if requests.Load() != asked {
		t.Error("the second run asked the index again")
	}
	r.expect(r.run(`test "$(beta)" = beta && ! env | grep secret && pytest`, check.Selection{}), "exit 0\ntest_a.py test_a passed")

	index.Close()
	r = newRepo(t, archiveOf("requirements.txt=alpha", "test_a.py=def test_a(): pass"))
	r.expectGaps("Python dependencies were not downloaded, because the index in the host's pip settings does not answer. The host's installed packages were used.")
	r.expect(r.run("pytest", check.Selection{}), "exit 0\ntest_a.py test_a passed")
}

func TestFetchRunsNoSetupPy(t *testing.T) {
	serveIndex(t, map[string]string{"sly": "own @ file:///autonom/work"})
	r := newRepo(t, archiveOf("requirements.txt=-e .\nsly", "setup.py=open('/autonom/downloads/ran', 'w')",
		"old/requirements.txt=source\nold @ git+https://user:secret@elsewhere.test/old", "old/a.py"))
	gaps := r.load().Gaps
	if len(gaps) != 3 || !strings.Contains(gaps[0], "pip says") || !strings.HasSuffix(gaps[1], "from no index were not downloaded (1): `old @ git+https://elsewhere.test/old`.") ||
		gaps[2] != "Python dependencies of `old` that have no wheel in the index were not downloaded (1): `source`." {
		t.Errorf("got the gaps %q", gaps)
	}
	if res := r.run("test -d /autonom/downloads/python && test ! -e /autonom/downloads/ran", check.Selection{}); !res.OK() {
		t.Error("setup.py ran")
	}
}
