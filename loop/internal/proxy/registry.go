package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"
)

const (
	// maxDownloadBytes bounds one file from a registry.
	maxDownloadBytes = 1 << 30
	// downloadTimeout bounds one request to a registry, over all its sources.
	downloadTimeout = 10 * time.Minute
	// maxRedirects bounds the redirects of one download.
	maxRedirects = 10
	// maxPathBytes bounds the path of a download.
	maxPathBytes = 1024
)

var errRedirect = errors.New("it redirected")

// A Registry is a package registry, served read-only under RegistryPath + Name + "/".
type Registry struct {
	Name    string
	Sources []Source // tried in order, for as long as each answers 404 or 410
	// Wheels marks a Python package index. Its pages are served with only their
	// wheels, whose links lead back here whichever host holds the files.
	Wheels bool
}

// A Source is one place that holds a registry's files.
type Source struct {
	URL           string // http or https, with or without a user and password; or file
	Authorization string // the header's value; it wins over a user in URL
}

func (p *Proxy) serveRegistry(w http.ResponseWriter, r *http.Request, registries []Registry) {
	name, escaped, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), RegistryPath), "/")
	i := slices.IndexFunc(registries, func(reg Registry) bool { return reg.Name == name })
	path, err := url.PathUnescape(escaped)
	switch {
	case i < 0:
		http.Error(w, "autonom: this stage may not reach that registry", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "autonom: registries are read-only", http.StatusMethodNotAllowed)
	case err != nil || !cleanPath(path) || r.URL.RawQuery != "":
		http.Error(w, "autonom: a registry takes a plain path without a query", http.StatusBadRequest)
	case registries[i].Wheels && !strings.HasSuffix(path, "/"):
		p.downloadWheel(w, r, registries[i], path)
	default:
		p.download(w, r, registries[i], &url.URL{Path: path, RawPath: escaped})
	}
}

// cleanPath also refuses what some servers decode again or read as a separator.
func cleanPath(path string) bool {
	return len(path) <= maxPathBytes && path != "." && fs.ValidPath(strings.TrimSuffix(path, "/")) &&
		!strings.ContainsAny(path, `\%;?#`) && !strings.ContainsFunc(path, unicode.IsControl)
}

// download answers from the first source that has the file. It passes on no
// source's error body, which could quote the credentials that were sent.
func (p *Proxy) download(w http.ResponseWriter, r *http.Request, reg Registry, file *url.URL) {
	ctx, cancel := context.WithTimeout(r.Context(), downloadTimeout)
	defer cancel()
	if reg.Wheels {
		r = r.Clone(ctx)
		r.Header.Set("Accept", "text/html")
	}
	for i, source := range reg.Sources {
		fail := func(status int, why string) {
			http.Error(w, fmt.Sprintf("autonom: source %d of registry %s: %s", i+1, reg.Name, why), status)
		}
		resp, err := p.open(r.WithContext(ctx), source, file)
		if err != nil {
			fail(http.StatusBadGateway, err.Error())
			return
		}
		defer resp.Body.Close()
		switch status := resp.StatusCode; {
		case status == http.StatusNotFound || status == http.StatusGone:
			continue
		case status >= http.StatusBadRequest:
			fail(status, fmt.Sprintf("it answered %d %s", status, http.StatusText(status)))
		case status != http.StatusOK:
			fail(http.StatusBadGateway, fmt.Sprintf("it answered %d in place of a file", status))
		case resp.ContentLength > maxDownloadBytes:
			fail(http.StatusBadGateway, fmt.Sprintf("the file is larger than %d MiB", maxDownloadBytes>>20))
		case reg.Wheels:
			if err := p.sendWheels(w, reg, source, resp); err != nil {
				fail(http.StatusBadGateway, err.Error())
			}
		default:
			sendFile(w, r, resp)
		}
		return
	}
	http.Error(w, "autonom: not found in registry "+reg.Name, http.StatusNotFound)
}

func sendFile(w http.ResponseWriter, r *http.Request, resp *http.Response) {
	copyHeaders(w.Header(), resp.Header, "Content-Type", "Content-Encoding")
	if resp.ContentLength >= 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(resp.ContentLength, 10))
	}
	if r.Method == http.MethodHead {
		return
	}
	if _, err := io.Copy(w, http.MaxBytesReader(nil, resp.Body, maxDownloadBytes)); err != nil {
		panic(http.ErrAbortHandler) // so that the part cannot pass for the whole
	}
}

// open asks one source for a file. Its errors hold no part of the source's URL but the host.
func (p *Proxy) open(r *http.Request, source Source, file *url.URL) (*http.Response, error) {
	base, err := url.Parse(source.URL)
	if err == nil && base.Scheme == "file" {
		return openLocal(base.Path, file.Path)
	}
	if err != nil || !isHTTP(base) {
		return nil, errors.New("its address is not an http, https or file URL; correct the host's toolchain settings")
	}
	if file.Path != "" {
		base = base.JoinPath(file.EscapedPath())
	}
	out, err := http.NewRequestWithContext(r.Context(), r.Method, base.String(), nil)
	if err != nil {
		return nil, safeCause(err)
	}
	copyHeaders(out.Header, r.Header, "Accept")
	if source.Authorization != "" {
		out.Header.Set("Authorization", source.Authorization)
	}
	client := http.Client{Transport: p.transport, CheckRedirect: checkRedirect}
	resp, err := client.Do(out)
	return resp, safeCause(err)
}

// safeCause keeps only the errors that cannot quote what a source said.
func safeCause(err error) error {
	_, network := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if err == nil || network || untrusted || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errRedirect) {
		return withoutURL(err)
	}
	return errors.New("it gave no valid answer")
}

// checkRedirect keeps credentials to the source's own scheme, host and port.
// The client alone would also send them to other ports and to subdomains.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	switch {
	case len(via) > maxRedirects:
		return fmt.Errorf("%w more than %d times", errRedirect, maxRedirects)
	case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("%w from https to an unencrypted address", errRedirect)
	}
	next.Header.Del("Referer")
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		next.Header.Del("Authorization")
	} else if next.URL.User == nil {
		next.URL.User = first.URL.User
	}
	return nil
}

// openLocal answers as a server would. Only regular files under dir exist.
func openLocal(dir, name string) (*http.Response, error) {
	missing := &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return missing, nil
	} else if err != nil {
		return nil, errors.New("its directory cannot be read")
	}
	defer root.Close()
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not block
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return missing, nil
	} else if err != nil {
		return nil, errors.New("the file cannot be read, or lies outside its directory")
	}
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		return &http.Response{StatusCode: http.StatusOK, ContentLength: info.Size(), Body: f}, nil
	}
	return missing, f.Close()
}
