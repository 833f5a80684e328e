package loop_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/loop"
)

// serveFiles is a registry on loopback. "HOST" in a page stands for its address.
func serveFiles(t *testing.T, pages files) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, strings.Replace(page, "//HOST", "//"+r.Host, 1))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// applied runs a bump that is given by name and version.
func (w *world) applied(name, version string) result {
	w.t.Helper()
	w.job.Bump = &loop.Bump{Name: name, Version: version}
	return w.run("", "true")
}

// serious lists the findings that are no notes.
func (r result) serious() string {
	var found []string
	for _, f := range r.Findings {
		if f.Severity != evidence.Info {
			found = append(found, fmt.Sprintf("%s %s:%d", f.Kind, f.File, f.Line))
		}
	}
	slices.Sort(found)
	return strings.Join(found, ", ")
}

func wheel(t *testing.T, version, metadata, code string) string {
	var data bytes.Buffer
	archive, info := zip.NewWriter(&data), "tiny_kit-"+version+".dist-info/"
	for name, text := range (files{
		"kit/__init__.py": code, info + "RECORD": "kit/__init__.py,,\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "METADATA": "Metadata-Version: 2.4\nName: Tiny.Kit\nVersion: " + version + "\n" + metadata,
	}) {
		file, err := archive.Create(name)
		must(t, err)
		fmt.Fprint(file, text)
	}
	must(t, archive.Close())
	return data.String()
}

func TestPythonBumpNamesWhatIsGoneAtItsCallSite(t *testing.T) {
	const code, mit = "def half(n): return n // 2\ndef load(path, safe=True): ...\n", "License-Expression: MIT\n"
	pages := files{}
	for version, content := range map[string]string{
		"1.0": wheel(t, "1.0", mit, code+"def dump(): ...\n"),
		"1.1": wheel(t, "1.1", mit, code+"def dump(indent=2): ...\n"),
		"1.2": wheel(t, "1.2", "License-Expression: GPL-3.0-only\nRequires-Python: >=3.9\n", strings.Replace(code, "True", "False", 1)),
	} {
		name := "tiny_kit-" + version + "-py3-none-any.whl"
		yank := map[string]string{"1.2": ` data-yanked="It loses data"`}[version]
		pages["/"+name] = content
		pages["/tiny-kit/"] += fmt.Sprintf(`<a href="/%s"%s>%[1]s</a>`, name, yank)
	}
	t.Setenv("PIP_NO_INDEX", "0")
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("PIP_INDEX_URL", serveFiles(t, pages))
	w := newWorld(t, files{
		"requirements.txt": "Tiny_Kit==1.0\r\n", configFile: "checks: [{run: python -m unittest}]",
		"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.8'\n",
		"shop.py":        "import kit\ndef price(): return kit.half(4)\ndef save():\n    kit.load('a')\n    kit.dump()\n",
		"test_shop.py":   "import shop, unittest\nclass T(unittest.TestCase):\n    def test_price(self): self.assertEqual(shop.price(), 2)\n",
	})
	res := w.applied("tiny-kit", "1.1")
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "not the code behind them", "Licence unchanged", "Not retracted")
	lacks(t, res.card, "Nothing that your code reaches")

	res = w.applied("tiny-kit", "1.2")
	equal(t, "findings", res.serious(), "dependency_default shop.py:4, dependency_licence requirements.txt:1, dependency_retracted requirements.txt:1, "+
		"dependency_runtime requirements.txt:1, dependency_symbol_removed shop.py:5")
	has(t, res.card, "It loses data")
}

func crate(t *testing.T, version, licence, code string) string {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	manifest := fmt.Sprintf("[package]\nname = 'tiny-kit'\nversion = %q\nlicense = %q\n", version, licence)
	for name, text := range (files{"Cargo.toml": manifest, "src/lib.rs": code, "CHANGELOG.md": "## " + version + "\n- Faster.\n"}) {
		must(t, archive.WriteHeader(&tar.Header{Name: "tiny-kit-" + version + "/" + name, Mode: 0o644, Size: int64(len(text))}))
		fmt.Fprint(archive, text)
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return data.String()
}

func TestCargoBumpNamesWhatTheCompilerDidNotSee(t *testing.T) {
	const half = "pub fn half(n: u32) -> u32 { n / 2 }\n"
	crates := files{
		"1.0.0": crate(t, "1.0.0", "MIT/Apache-2.0", half+"pub fn dump() {}"),
		"1.0.1": crate(t, "1.0.1", "MIT OR Apache-2.0", half+"pub const fn dump() {}"),
		"1.1.0": crate(t, "1.1.0", "GPL-3.0-only", half+"pub fn dump(_: u8) {}"),
	}
	pages := files{"/config.json": `{"dl": "http://HOST/files"}`}
	for version, content := range crates {
		published := time.Now().Add(-48 * time.Hour)
		if version == "1.1.0" {
			published = time.Now()
		}
		pages["/files/tiny-kit/"+version+"/download"] = content
		pages["/ti/ny/tiny-kit"] += fmt.Sprintf(`{"name": "tiny-kit", "vers": %q, "deps": [], "features": {}, "cksum": "%x", "yanked": %v, "pubtime": %q}`+"\n",
			version, sha256.Sum256([]byte(content)), version == "1.1.0", published.UTC().Format(time.RFC3339))
	}
	home := t.TempDir()
	settings := "[source.crates-io]\nreplace-with = 'ours'\n[source.ours]\nregistry = 'sparse+" + serveFiles(t, pages) + "/'"
	must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o644))
	t.Setenv("CARGO_HOME", home)
	lock := func(version string) string {
		return fmt.Sprintf("version = 3\n\n[[package]]\nname = \"shop\"\nversion = \"1.0.0\"\ndependencies = [\n \"tiny-kit\",\n]\n\n[[package]]\nname = \"tiny-kit\"\n"+
			"version = %q\nsource = \"registry+https://github.com/rust-lang/crates.io-index\"\nchecksum = \"%x\"\n", version, sha256.Sum256([]byte(crates[version])))
	}
	w := newWorld(t, files{
		"Cargo.toml": "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n[lib]\ndoctest = false\n[dependencies]\ntiny-kit = { version = \"1.0\" }\n",
		"Cargo.lock": lock("1.0.0"),
		"src/lib.rs": "#[test]\nfn halves() { assert_eq!(tiny_kit::half(4), 2) }\n#[cfg(windows)]\npub fn save() { tiny_kit::dump() }\n",
	})
	res := w.applied("tiny-kit", "1.0.1")
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "not the code behind them", "Licence unchanged", "Not retracted")
	has(t, w.git("show", res.Commit), `+tiny-kit = { version = "1.0.1" }`, `+version = "1.0.1"`)

	res = w.verify("", "rm Cargo.lock; put Cargo.lock '"+lock("1.1.0")+"'")
	equal(t, "findings", res.serious(), "dependency_licence Cargo.lock:0, dependency_retracted Cargo.lock:0, dependency_signature src/lib.rs:4, dependency_young Cargo.lock:0")
}
