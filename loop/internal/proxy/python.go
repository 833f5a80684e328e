package proxy

// This file holds all that is particular to a Python package index. A package's page is
// written anew, so that no address of a source's, which may be signed, gets out.

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"autonom/evidence/lazy"

	"golang.org/x/net/html"
)

// maxLinkBytes bounds the addresses of all the files that one run's pages list.
const maxLinkBytes = 128 << 20

// A pythonFile is a wheel or a source archive that a page lists.
type pythonFile struct {
	name, hash string
	facts      string // attributes of its link
	from       Source
}

// pythonLinks remembers the addresses that an index has listed. The sandbox can name only these.
type pythonLinks struct {
	mu     sync.Mutex
	byPath map[string]Source
	bytes  int
}

func (l *pythonLinks) add(dir string, files []pythonFile) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byPath == nil {
		l.byPath = map[string]Source{}
	}
	for _, file := range files {
		key := path.Join(dir, file.name)
		l.bytes += len(file.from.URL) - len(l.byPath[key].URL)
		if l.bytes > maxLinkBytes {
			return fmt.Errorf("its pages hold more than %d MiB of links", maxLinkBytes>>20)
		}
		l.byPath[key] = file.from
	}
	return nil
}

func (l *pythonLinks) find(file string) (Source, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	source, ok := l.byPath[file]
	return source, ok
}

// servePython answers for a page, "NAME/", and for a file that it lists, "NAME/FILE".
func (d download) servePython() error {
	project, file, _ := strings.Cut(d.file.Path, "/")
	if file != "" {
		return d.keep(false, func(method string) (*http.Response, error) { return d.openListed(method, file) })
	}
	files, err := d.listFiles(project)
	if err != nil {
		return err
	}
	if !d.reg.Before.IsZero() {
		if files, err = d.withoutLater(project, files); err != nil {
			return err
		}
	}
	page := bytes.NewBufferString("<!DOCTYPE html>\n")
	for _, f := range files {
		link := url.URL{Path: path.Join(RegistryPath, d.reg.Name, project, f.name), Fragment: f.hash}
		fmt.Fprintf(page, "<a href=\"%s\"%s>%s</a>\n", html.EscapeString(link.String()), f.facts, html.EscapeString(f.name))
	}
	d.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(d.w) // the client has gone
	return nil
}

func (d download) withoutLater(project string, files []pythonFile) ([]pythonFile, error) {
	versions, err := d.pythonVersions(project)
	return slices.DeleteFunc(files, func(f pythonFile) bool {
		m := fileVersion.FindStringSubmatch(f.name)
		return m != nil && versions[m[1]].Time.After(d.reg.Before)
	}), err
}

func (d download) openListed(method, name string) (*http.Response, error) {
	source, ok := d.p.links.find(path.Join(d.reg.Name, d.file.Path))
	if !ok {
		return nil, errNotFound
	}
	file := &url.URL{}
	if strings.HasPrefix(source.URL, "file:") {
		file.Path = name
	}
	resp, _, err := d.first(method, []Source{source}, file)
	return resp, err
}

// listFiles gives a project's files in the first index that knows it, and in the flat lists.
func (d download) listFiles(project string) ([]pythonFile, error) {
	d.r = d.r.Clone(d.r.Context())
	d.r.Header.Set("Accept", "text/html")
	files, err := d.readLinks(d.reg.Sources, &url.URL{Path: project + "/"})
	for _, source := range d.reg.Links {
		listed := localFiles(source)
		if !strings.HasPrefix(source.URL, "file:") {
			listed, _ = d.readLinks([]Source{source}, &url.URL{}) // pip goes on without such a list too
		}
		files = append(files, slices.DeleteFunc(listed, func(f pythonFile) bool { return !belongsTo(f.name, project) })...)
	}
	if len(files) == 0 && err != nil {
		return nil, err
	}
	return files, d.p.links.add(path.Join(d.reg.Name, project), files)
}

var (
	distribution = lazy.Compile(`^(.+?)-\d.*\.(whl|zip|tar\.gz)$`)
	separators   = lazy.Compile(`[-_.]+`)
)

func belongsTo(file, project string) bool {
	m := distribution.FindStringSubmatch(file)
	return m != nil && strings.EqualFold(separators.ReplaceAllString(m[1], "-"), project)
}

func localFiles(source Source) (files []pythonFile) {
	dir, err := url.Parse(source.URL)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir.Path) // a missing one holds nothing
	for _, entry := range entries {
		files = append(files, pythonFile{name: entry.Name(), from: source})
	}
	return files
}

func (d download) readLinks(sources []Source, at *url.URL) (files []pythonFile, err error) {
	resp, source, err := d.first(http.MethodGet, sources, at)
	if err != nil {
		return nil, err
	}
	page, err := readPage(resp)
	if err != nil {
		return nil, err
	}
	if resp.Request == nil {
		return nil, errors.New("an index must have an http or https address")
	}
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		tag := tokens.Token()
		var link *url.URL
		var file pythonFile
		for _, a := range tag.Attr {
			switch a.Key {
			case "href":
				link, _ = resp.Request.URL.Parse(a.Val) // a bad link is left out
			case "data-requires-python", "data-yanked":
				file.facts += fmt.Sprintf(` %s="%s"`, a.Key, html.EscapeString(a.Val))
			}
		}
		if tag.Data != "a" || link == nil {
			continue
		}
		file.name, file.hash, link.Fragment = path.Base(link.Path), link.Fragment, ""
		var safe bool
		file.from, safe = linked(source, link)
		if safe && distribution.MatchString(file.name) {
			files = append(files, file)
		}
	}
	return files, nil
}
