package chaos

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
)

// An effect is a request that writes to GitHub or costs money.
type effect struct {
	// name is such as "POST pulls/N/comments/N/replies", or for a builder's call "task-1 work cycle 2".
	name string
	path string
	body []byte
	// status is the answer, whether or not that arrived.
	status int
}

func (e effect) paid() bool { return strings.HasPrefix(e.name, "task-") }

// A meddler decides an effect's fate. It calls send to let it happen, and reports whether the answer gets back.
type meddler func(e effect, send func()) (answered bool)

var (
	ofRepo  = regexp.MustCompile(`^/repos/[^/]+/[^/]+/`)
	ids     = regexp.MustCompile(`\d+`)
	callTag = regexp.MustCompile(`task-\d+ \w+ cycle \d+`)
	// showsProgress matches a check that only tells how a run stands.
	showsProgress = regexp.MustCompile(`"name":"autonom #|Spent .* cancels it`)
)

// nameOf is empty for a request that changes nothing. So it is for showing progress and for taking that back,
// since how often these happen depends on the machine's speed. A story's end shows that none of it is left.
func nameOf(r *http.Request, body []byte) string {
	switch path := r.URL.Path; {
	case r.Method == http.MethodGet, strings.HasSuffix(path, "/access_tokens"), strings.HasSuffix(path, "/git-upload-pack"):
		return ""
	case strings.Contains(path, "/check-runs") && (r.Method == http.MethodPatch || showsProgress.Match(body)):
		return ""
	case strings.HasSuffix(path, "/git-receive-pack"):
		return "push"
	case callTag.Match(body) && path == "/v1/messages":
		return string(callTag.Find(body))
	default:
		return r.Method + " " + ids.ReplaceAllString(ofRepo.ReplaceAllString(path, ""), "N")
	}
}

// tap returns an address that leads to a stand-in, on which the world's meddler sees each effect.
func (w *world) tap(target string) string {
	proxy, transport := httputil.NewSingleHostReverseProxy(must(url.Parse(target))), &http.Transport{}
	proxy.Transport = transport
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context())) // a request that was sent outlives its sender
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = io.NopCloser(bytes.NewReader(body))
		e, answer := effect{name: nameOf(r, body), path: r.URL.Path, body: body}, httptest.NewRecorder()
		send := func() {
			proxy.ServeHTTP(answer, r)
			if e.status = answer.Code; e.name != "" {
				w.note("EFFECT %s: %s %d", e.name, e.path, e.status)
				w.mu.Lock()
				defer w.mu.Unlock()
				w.done = append(w.done, e)
			}
		}
		if e.name == "" || w.meddle == nil {
			send()
		} else if !w.meddle(e, send) {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(out.Header(), answer.Header())
		out.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(out) // the sender may be dead
	}))
	w.Cleanup(func() {
		server.Close()
		transport.CloseIdleConnections()
	})
	return server.URL
}
