package proxy

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"autonom/loop/modeltest"
)

const (
	realKey  = "canary-" + "model-key-on-the-host"
	messages = AnthropicPath + "/v1/messages"
)

// testPrices make a token of input cost $0.001.
var testPrices = Prices{"priced": {Input: 1000, Output: 5000, CacheRead: 100, CacheWrite: 1250}}

// A rig is a Proxy as a sandbox sees it.
type rig struct {
	*Proxy
	t   *testing.T
	url string
}

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func standIn(t *testing.T, script modeltest.Script) *modeltest.Server {
	server, err := modeltest.Start(realKey, script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func options(service string) Options {
	return Options{Anthropic: Service{URL: service, Key: realKey}, Prices: testPrices, CostUSD: 1000, Tokens: 1e6}
}

func newRig(t *testing.T, o Options, access Access) rig {
	p := New(o)
	return rig{p, t, serve(t, p.Handler(access).ServeHTTP)}
}

func modelRig(t *testing.T, o Options) rig { return newRig(t, o, Access{Model: true}) }

func message(model string, stream bool) string {
	return fmt.Sprintf(`{"model":%q,"stream":%t,"max_tokens":100,"messages":[{"role":"user","content":"hi"}]}`, model, stream)
}

// open sends the token, and any further headers as names and values in turn.
func (r rig) open(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("X-Api-Key", r.Token())
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return http.DefaultTransport.RoundTrip(req)
}

type reply struct {
	status int
	header http.Header
	body   string
	err    error
}

func (r rig) do(method, path, body string, headers ...string) reply {
	resp, err := r.open(r.t.Context(), method, path, body, headers...)
	if err != nil {
		return reply{err: err}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, string(text), err}
}

func (r rig) post(body string, headers ...string) reply {
	return r.do(http.MethodPost, messages, body, headers...)
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func sendEvent(w http.ResponseWriter, data string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\r\n\r\n", data)
	_ = http.NewResponseController(w).Flush()
}
