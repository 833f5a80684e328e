package proxy

// This file reads, for the host, what a registry says of a package's versions.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"html"
	"net/http"
	"net/url"
	"strings"
	"time"

	"autonom/evidence/lazy"
)

// listTimeout bounds the look-up of one package's versions.
const listTimeout = 30 * time.Second

// A Version is one that a registry lists.
type Version struct {
	Time   time.Time // when it was published; zero if the registry does not say
	Yanked bool
	Reason string
}

var (
	packageName = lazy.Compile(`^(@\w[\w.~-]*/)?\w[\w.~-]*$`)
	fileVersion = lazy.Compile(`^.+?-(\d[^-]*?)(?:-.*\.whl|\.zip|\.tar\.gz)$`)
	yankedFact  = lazy.Compile(` data-yanked="([^"]*)"`)
)

// Versions lists those of a package in a registry of npm, Python or Cargo.
func (p *Proxy) Versions(ctx context.Context, reg Registry, name string) (map[string]Version, error) {
	if !packageName.MatchString(name) {
		return nil, errNotFound
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	d := download{p: p, reg: reg, r: (&http.Request{Header: http.Header{}}).WithContext(ctx)}
	switch reg.Protocol {
	case NPM:
		return d.npmVersions(name)
	case Python:
		return d.pythonVersions(name)
	case Crates:
		return d.crateVersions(strings.ToLower(name))
	}
	return nil, errors.New("the registry lists no versions")
}

func (d download) page(sources []Source, file *url.URL) ([]byte, error) {
	resp, _, err := d.first(http.MethodGet, sources, file)
	if err != nil {
		return nil, err
	}
	return readPage(resp)
}

// timeOf gives zero for anything but a time.
func timeOf(value any) time.Time {
	text, _ := value.(string)
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

func (d download) npmVersions(name string) (map[string]Version, error) {
	sources := d.reg.Sources
	if scope, _, _ := strings.Cut(name, "/"); d.reg.Scopes[scope].URL != "" {
		sources = []Source{d.reg.Scopes[scope]}
	}
	page, err := d.page(sources, &url.URL{Path: name, RawPath: url.PathEscape(name)})
	if err != nil {
		return nil, err
	}
	var about struct{ Time map[string]any }
	err = json.Unmarshal(page, &about)
	versions := map[string]Version{}
	for number, when := range about.Time {
		versions[number] = Version{Time: timeOf(when)}
	}
	return versions, err
}

func (d download) crateVersions(name string) (map[string]Version, error) {
	dir := []string{"1", "2", "3/" + name[:1]}[min(len(name), 3)-1]
	if len(name) > 3 {
		dir = name[:2] + "/" + name[2:4]
	}
	page, err := d.page(d.reg.Sources, &url.URL{Path: dir + "/" + name})
	if err != nil {
		return nil, err
	}
	versions := map[string]Version{}
	for lines := json.NewDecoder(bytes.NewReader(page)); lines.More(); {
		var entry struct {
			Vers    string
			Yanked  bool
			Pubtime any
		}
		if err := lines.Decode(&entry); err != nil {
			return nil, err
		}
		versions[entry.Vers] = Version{Time: timeOf(entry.Pubtime), Yanked: entry.Yanked}
	}
	return versions, nil
}

// pythonVersions counts a version as yanked if all its files are. Only an index that answers in JSON tells the time.
func (d download) pythonVersions(name string) (map[string]Version, error) {
	versions := map[string]Version{}
	add := func(file string, v Version) {
		m := fileVersion.FindStringSubmatch(file)
		if m == nil {
			return
		}
		if first, listed := versions[m[1]]; listed {
			v = Version{Time: cmp.Or(first.Time, v.Time), Yanked: first.Yanked && v.Yanked, Reason: first.Reason}
		}
		versions[m[1]] = v
	}
	var project struct {
		Files []struct {
			Filename string
			Yanked   any // false, true or a reason
			Time     any `json:"upload-time"`
		}
	}
	d.r = d.r.Clone(d.r.Context())
	d.r.Header.Set("Accept", "application/vnd.pypi.simple.v1+json")
	page, err := d.page(d.reg.Sources, &url.URL{Path: name + "/"})
	if err == nil && json.Unmarshal(page, &project) == nil {
		for _, f := range project.Files {
			reason, _ := f.Yanked.(string)
			add(f.Filename, Version{Time: timeOf(f.Time), Yanked: f.Yanked == true || reason != "", Reason: reason})
		}
		if len(d.reg.Links) == 0 {
			return versions, nil
		}
	}
	files, err := d.listFiles(name)
	for _, f := range files {
		var v Version
		if m := yankedFact.FindStringSubmatch(f.facts); m != nil {
			v.Yanked, v.Reason = true, html.UnescapeString(m[1])
		}
		add(f.name, v)
	}
	return versions, err
}
