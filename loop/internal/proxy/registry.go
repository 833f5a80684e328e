package proxy

import (
	"cmp"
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
	// maxPageBytes bounds the list of one package's versions.
	maxPageBytes = 128 << 20
	// downloadTimeout bounds one request to a registry, over all its sources.
	downloadTimeout = 10 * time.Minute
	// maxRedirects bounds the redirects of one download.
	maxRedirects = 10
	// maxPathBytes bounds the path of a download.
	maxPathBytes = 1024
)

var errRedirect = errors.New("it redirected")

// A Protocol is what a kind of registry needs beyond passing files on.
type Protocol int

// The protocols.
const (
	Files  Protocol = iota // nothing is rewritten or kept
	NPM                    // see npm.go
	Python                 // see python.go
	Crates                 // see crates.go
	Maven                  // every file is kept, so that the directory can stand in for the registry
)

// A Registry is a package registry, served read-only under RegistryPath + Name + "/".
type Registry struct {
	Name     string
	Protocol Protocol
	Sources  []Source // tried in order, for as long as each answers 404 or 410
	// Scopes holds the sources of npm's scopes, such as "@shop".
	Scopes map[string]Source
	// Verbatim leaves npm's addresses of packages as they are, for a lockfile that will be committed.
	Verbatim bool
	// Trimmed hides that npm's packages depend on anything outside the registries.
	Trimmed bool
	// Links are flat lists of a Python index's files, which count beside its Sources.
	Links []Source
	// Before, if set, hides the versions that a Python index says it got later.
	Before time.Time
	// Keep, if set, is a directory for the packages that pass. Each is then downloaded only once.
	// Since only the proxy writes there, no code in a sandbox can alter a package for a later run.
	Keep string
}

// A Source is one place that holds a registry's files.
type Source struct {
	URL           string // http or https, with or without a user and password; or file
	Authorization string // the header's value; it wins over a user in URL
}

// A refusal is a download that failed. Its text holds nothing that a source said, which could quote credentials.
type refusal struct {
	status int
	why    string
}

func (e *refusal) Error() string { return e.why }

var errNotFound = &refusal{http.StatusNotFound, "not found"}

// A Refusal is a download that a registry denied or could not serve. It says nothing of whether the file exists.
type Refusal struct {
	Status int
	File   string
}

// LastRefusal gives the run's latest, or nil. Each has an address of its own.
func (p *Proxy) LastRefusal() *Refusal { return p.refused.Load() }

func unavailable(status int) bool {
	denied := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}
	return slices.Contains(denied, status) || status >= http.StatusInternalServerError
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
	default:
		ctx, cancel := context.WithTimeout(r.Context(), downloadTimeout)
		defer cancel()
		d := download{p: p, w: w, r: r.WithContext(ctx), reg: registries[i], file: &url.URL{Path: path, RawPath: escaped}}
		if err := d.serve(); err != nil {
			failure := &refusal{status: http.StatusBadGateway}
			errors.As(err, &failure)
			if unavailable(failure.status) && ctx.Err() == nil {
				p.refused.Store(&Refusal{Status: failure.status, File: path})
			}
			http.Error(w, fmt.Sprintf("autonom: registry %s: %v", name, err), failure.status)
		}
	}
}

// cleanPath also refuses what some servers decode again or read as a separator.
func cleanPath(path string) bool {
	return len(path) <= maxPathBytes && path != "." && fs.ValidPath(strings.TrimSuffix(path, "/")) &&
		!strings.ContainsAny(path, `\%;?#`) && !strings.ContainsFunc(path, unicode.IsControl)
}

// A download is one request for a registry's file.
type download struct {
	p    *Proxy
	w    http.ResponseWriter
	r    *http.Request
	reg  Registry
	file *url.URL
}

func (d download) serve() error {
	switch d.reg.Protocol {
	case NPM:
		return d.serveNPM()
	case Python:
		return d.servePython()
	case Crates:
		return d.serveCrates()
	case Maven:
		changes := strings.Contains(d.file.Path, "maven-metadata") || strings.Contains(d.file.Path, "SNAPSHOT")
		return d.keep(changes, d.fromSources)
	default:
		return d.pass(d.fromSources)
	}
}

// ownURL is the registry's address as the client knows it.
func (d download) ownURL() string { return "http://" + d.r.Host + RegistryPath + d.reg.Name }

// An opener asks the sources for a file, by the given method.
type opener func(method string) (*http.Response, error)

func (d download) fromSources(method string) (*http.Response, error) {
	resp, _, err := d.first(method, d.reg.Sources, d.file)
	return resp, err
}

// first opens file at the first source that has it.
func (d download) first(method string, sources []Source, file *url.URL) (*http.Response, Source, error) {
	r := d.r.WithContext(d.r.Context())
	r.Method = method
	for i, source := range sources {
		resp, err := d.p.open(r, source, file)
		if err != nil {
			return nil, source, fmt.Errorf("source %d: %w", i+1, err)
		}
		switch status := resp.StatusCode; {
		case status == http.StatusNotFound || status == http.StatusGone:
		case status >= http.StatusBadRequest:
			err = &refusal{status, fmt.Sprintf("it answered %d %s", status, http.StatusText(status))}
		case status != http.StatusOK:
			err = fmt.Errorf("it answered %d in place of a file", status)
		case resp.ContentLength > maxDownloadBytes:
			err = fmt.Errorf("the file is larger than %d MiB", maxDownloadBytes>>20)
		default:
			return resp, source, nil
		}
		_ = resp.Body.Close()
		if err != nil {
			return nil, source, fmt.Errorf("source %d: %w", i+1, err)
		}
	}
	return nil, Source{}, errNotFound
}

func (d download) pass(open opener) error {
	resp, err := open(d.r.Method)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	sendFile(d.w, d.r, resp)
	return nil
}

// linked gives the source of an address that a page of origin names. Credentials stay with their origin.
func linked(origin Source, link *url.URL) (file Source, ok bool) {
	base, err := url.Parse(origin.URL)
	if err != nil || !isHTTP(link) || base.Scheme == "https" && link.Scheme != "https" {
		return file, false
	}
	if link.Scheme == base.Scheme && link.Host == base.Host {
		file.Authorization, link.User = origin.Authorization, cmp.Or(link.User, base.User)
	}
	file.URL = link.String()
	return file, true
}

// readPage reads and closes an answer that is no package.
func readPage(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	page, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxPageBytes))
	if err != nil {
		return nil, fmt.Errorf("its page was cut short, or is larger than %d MiB", maxPageBytes>>20)
	}
	return page, nil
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
