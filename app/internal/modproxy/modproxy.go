// Package modproxy serves made-up Go modules on loopback, for the demo and for tests.
package modproxy

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/dirhash"
)

// A Proxy is a GOPROXY. Its owner closes it.
type Proxy struct {
	*httptest.Server
	served map[string][]byte
	sums   map[string]string
}

// Start serves each directory of modules that is named like example.com/lib@v1.0.0. Paths are in lower case.
func Start(modules fs.FS) (*Proxy, error) {
	p := &Proxy{served: map[string][]byte{}, sums: map[string]string{}}
	err := fs.WalkDir(modules, ".", func(dir string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.Contains(dir, "@") {
			return err
		}
		if err := p.add(modules, dir); err != nil {
			return fmt.Errorf("packing %s: %w", dir, err)
		}
		return fs.SkipDir
	})
	if err != nil {
		return nil, err
	}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, ok := p.served[r.URL.Path]; ok {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		} else {
			http.NotFound(w, r)
		}
	}))
	return p, nil
}

// Env holds the settings under which the go command asks this proxy and nobody else.
func (p *Proxy) Env() map[string]string {
	return map[string]string{"GOPROXY": p.URL, "GONOPROXY": "none", "GOSUMDB": "off"}
}

// Manifests returns the go.mod and go.sum of a module that requires one version of a served one.
func (p *Proxy) Manifests(module, requires, version string) map[string]string {
	return map[string]string{
		"go.mod": fmt.Sprintf("module %s\n\ngo 1.22\n\nrequire %s %s\n", module, requires, version),
		"go.sum": p.sums[requires+"@"+version],
	}
}

func (p *Proxy) add(modules fs.FS, dir string) error {
	files := map[string][]byte{}
	err := fs.WalkDir(modules, dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(modules, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	packed, err := pack(files)
	if err != nil {
		return err
	}
	goMod := files[path.Join(dir, "go.mod")]
	module, version, _ := strings.Cut(dir, "@")
	at := "/" + module + "/@v/"
	p.served[at+"list"] = fmt.Appendln(p.served[at+"list"], version)
	p.served[at+version+".info"] = fmt.Appendf(nil, `{"Version": %q}`, version)
	p.served[at+version+".mod"], p.served[at+version+".zip"] = goMod, packed
	p.sums[dir] = fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", module, version, hash(files), hash(map[string][]byte{"go.mod": goMod}))
	return nil
}

func pack(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, data := range files {
		file, err := archive.Create(name)
		if err == nil {
			_, err = file.Write(data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

func hash(files map[string][]byte) string {
	sum, _ := dirhash.Hash1(slices.Collect(maps.Keys(files)), func(name string) (io.ReadCloser, error) { // memory cannot fail
		return io.NopCloser(bytes.NewReader(files[name])), nil
	})
	return sum
}
