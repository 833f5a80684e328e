package proxy

// This file holds what is common to the model services.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

const (
	// contextTokens is the most that a model reads in one call.
	contextTokens = 1_000_000
	// maxOutputTokens bounds what a call may ask for, above what any model allows.
	maxOutputTokens = 1_000_000
	// preambleTokens covers what the service adds to a request, such as its prompt for tools.
	preambleTokens = 4096
)

var (
	modelID  = lazy.Compile(`^[\w.:/@\[\]-]{1,128}$`)
	noCredit = lazy.Compile(`(?i)credit balance|usage limit|spend limit`)
)

// An api is the protocol of one model service.
type api struct {
	path      string // under which the proxy serves it
	url       string // the service's public address
	variables string // the start of the names of the host's settings
	// endpoints lists the paths that may be posted to, and whether each is free.
	endpoints map[string]bool
	// fields are those of a request that reach the service. One that has a refused field is turned away.
	// Any other field is left out, so that an agent's update neither stops it nor gets past the meter.
	fields, refused []string
	// admit bounds a call's tokens, or refuses a request that cannot be metered.
	admit func(c *call, request map[string]any) error
	// prepare adds the key, and those of the sandbox's headers and query that select a version of the API.
	prepare func(out, from *http.Request, s Service) error
	// observe takes in one event, or a whole answer.
	observe func(m *meter, data []byte)
}

// An upstream is a Service and the protocol that it speaks.
type upstream struct {
	Service
	*api
}

func (a *api) parseCall(body []byte, free bool) (call, error) {
	request, err := decodeObject(body)
	if err != nil {
		return call{}, err
	}
	c := call{body: body, free: free, stream: request["stream"] == true}
	c.maxInput = min(int64(len(body))+preambleTokens, contextTokens) // no token is shorter than a byte
	if c.body, err = a.knownFields(body, request); err != nil {
		return c, err
	}
	c.model, _ = request["model"].(string)
	if !modelID.MatchString(c.model) {
		return c, errors.New("model must be a model's id")
	}
	err = a.admit(&c, request)
	return c, err
}

// knownFields takes the fields that are too new to be judged out of a request and its body.
func (a *api) knownFields(body []byte, request map[string]any) ([]byte, error) {
	size := len(request)
	for name := range request {
		if slices.Contains(a.fields, name) {
			continue
		}
		lower := strings.ToLower(name)
		if slices.Contains(a.refused, lower) || slices.Contains(a.fields, lower) {
			return nil, fmt.Errorf("the sandbox may not send the field %.40q", name)
		}
		delete(request, name)
	}
	if len(request) == size {
		return body, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(a.fields, name) })
	return json.Marshal(fields)
}

func (c *call) limitOutput(request map[string]any, field string) (err error) {
	number, _ := request[field].(json.Number)
	if c.maxOutput, err = number.Int64(); err != nil || c.maxOutput < 0 || c.maxOutput > maxOutputTokens {
		return fmt.Errorf("%s must be a whole number up to %d", field, maxOutputTokens)
	}
	return nil
}

// request builds the call to the service.
func (s upstream) request(ctx context.Context, from *http.Request, body []byte) (*http.Request, error) {
	if s.Key == "" {
		return nil, fmt.Errorf("no model key is set; set %s_API_KEY on the host", s.variables)
	}
	if strings.ContainsFunc(s.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fmt.Errorf("the model key holds a space or a line break; correct %s_API_KEY on the host", s.variables)
	}
	base, err := url.Parse(cmp.Or(s.URL, s.url))
	if err != nil || !isHTTP(base) {
		return nil, fmt.Errorf("the model service's address is not an http or https URL; correct %s_BASE_URL on the host", s.variables)
	}
	target := base.JoinPath(strings.TrimPrefix(from.URL.Path, s.path))
	out, err := http.NewRequestWithContext(ctx, from.Method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	copyHeaders(out.Header, from.Header, "Accept", "User-Agent")
	out.Header.Set("Content-Type", "application/json")
	return out, s.prepare(out, from, s.Service)
}

func (s Service) copyResponseHeaders(to, from http.Header) {
	for _, name := range []string{"Content-Type", "Request-Id", "X-Request-Id", "Retry-After", "Retry-After-Ms", "X-Should-Retry"} {
		if value := from.Get(name); value != "" && (len(s.Key) < minSecretBytes || !strings.Contains(value, s.Key)) {
			to.Set(name, value)
		}
	}
}

// forbidRetry sets the header that the services' libraries obey above any status.
// A client that ignores it is left with no reason to sleep.
func forbidRetry(h http.Header) {
	h.Set("X-Should-Retry", "false")
	h.Del("Retry-After")
	h.Del("Retry-After-Ms")
}

// writeError answers in a form that the clients of both services show.
func writeError(w http.ResponseWriter, status int, message string) {
	kind := "api_error"
	if status < http.StatusInternalServerError {
		kind = "invalid_request_error"
		forbidRetry(w.Header())
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]string{"type": kind, "message": "autonom: " + message}})
}

// A serviceError is either service's account of a failure.
type serviceError struct {
	Type, Message string
	Code          any // a gateway may give a number
}

// unpaid reports whether the error is of a kind that only money mends, whatever its status.
func (e serviceError) unpaid() bool {
	kinds := []any{"billing_error", "insufficient_quota", "billing_hard_limit_reached", "billing_not_active"}
	return slices.Contains(kinds, any(e.Type)) || slices.Contains(kinds, e.Code)
}

// classify says what an error of the service means.
func classify(status int, body []byte) *Fault {
	var e struct{ Error serviceError }
	_ = json.Unmarshal(body, &e) // a gateway's error may be any text
	f := &Fault{Message: fmt.Sprintf("the model service answered %d: %s", status, cmp.Or(e.Error.Message, http.StatusText(status), "no reason given"))}
	f.NoCredit = status == http.StatusPaymentRequired || e.Error.unpaid() || noCredit.MatchString(e.Error.Message)
	f.Permanent = f.NoCredit || e.Error.Code == "model_not_found"
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired:
		f.Permanent = true
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		f.Permanent = e.Error.unpaid() // gateways word their rate limits freely
	default:
		f.OfRequest = status < http.StatusInternalServerError && !f.Permanent
	}
	return f
}
