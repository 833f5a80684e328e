package proxy

// This file holds all that is particular to a Python package index.

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

const (
	// maxPageBytes bounds one package's page.
	maxPageBytes = 64 << 20
	// maxLinkBytes bounds the addresses of all the wheels that one run's pages list.
	maxLinkBytes = 128 << 20
	// wheelPath starts the path of a wheel. No package has this name.
	wheelPath = "-/"
)

// wheelLinks remembers the addresses that an index has listed. The sandbox can name only these.
type wheelLinks struct {
	mu    sync.Mutex
	byKey map[string]Source
	bytes int
}

func (l *wheelLinks) add(registry string, file Source) (token string, err error) {
	sum := sha256.Sum256([]byte(file.URL))
	token = hex.EncodeToString(sum[:16])
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byKey == nil {
		l.byKey = map[string]Source{}
	}
	if _, known := l.byKey[registry+"/"+token]; !known {
		if l.bytes += len(file.URL) + len(token); l.bytes > maxLinkBytes {
			return "", fmt.Errorf("its pages hold more than %d MiB of links", maxLinkBytes>>20)
		}
		l.byKey[registry+"/"+token] = file
	}
	return token, nil
}

func (l *wheelLinks) find(registry, token string) (Source, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, ok := l.byKey[registry+"/"+token]
	return file, ok
}

// sendWheels writes a package's page anew, so that no address of the source's, which may be signed, gets out.
func (p *Proxy) sendWheels(w http.ResponseWriter, reg Registry, source Source, resp *http.Response) error {
	origin, err := url.Parse(source.URL)
	if err != nil || resp.Request == nil {
		return errors.New("an index must have an http or https address")
	}
	page := bytes.NewBufferString("<!DOCTYPE html>\n")
	tokens := html.NewTokenizer(http.MaxBytesReader(nil, resp.Body, maxPageBytes))
	for tokens.Next() != html.ErrorToken {
		tag := tokens.Token()
		if tag.Type != html.StartTagToken || tag.Data != "a" {
			continue
		}
		var link *url.URL
		facts := ""
		for _, a := range tag.Attr {
			switch a.Key {
			case "href":
				link, _ = resp.Request.URL.Parse(a.Val) // a bad link is left out
			case "data-requires-python", "data-yanked":
				facts += fmt.Sprintf(` %s="%s"`, a.Key, html.EscapeString(a.Val))
			}
		}
		if link == nil || !isHTTP(link) || path.Ext(link.Path) != ".whl" || origin.Scheme == "https" && link.Scheme != "https" {
			continue
		}
		shown := url.URL{Fragment: link.Fragment}
		link.Fragment = ""
		var file Source
		if link.Scheme == origin.Scheme && link.Host == origin.Host { // credentials stay with their origin
			if file.Authorization = source.Authorization; link.User == nil {
				link.User = origin.User
			}
		}
		file.URL = link.String()
		token, err := p.wheels.add(reg.Name, file)
		if err != nil {
			return err
		}
		shown.Path = RegistryPath + reg.Name + "/" + wheelPath + token + "/" + path.Base(link.Path)
		fmt.Fprintf(page, "<a href=\"%s\"%s>%s</a>\n", html.EscapeString(shown.String()), facts, html.EscapeString(path.Base(link.Path)))
	}
	if !errors.Is(tokens.Err(), io.EOF) {
		return fmt.Errorf("its page was cut short, or is larger than %d MiB", maxPageBytes>>20)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w) // the client has gone
	return nil
}

func (p *Proxy) downloadWheel(w http.ResponseWriter, r *http.Request, reg Registry, name string) {
	token, _, _ := strings.Cut(strings.TrimPrefix(name, wheelPath), "/")
	file, ok := p.wheels.find(reg.Name, token)
	if !ok {
		http.Error(w, "autonom: no page of registry "+reg.Name+" lists that file", http.StatusNotFound)
		return
	}
	p.download(w, r, Registry{Name: reg.Name, Sources: []Source{file}}, &url.URL{})
}
