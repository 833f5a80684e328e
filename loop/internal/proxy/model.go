package proxy

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	// maxCalls bounds the model calls served at once. Further calls wait their turn.
	maxCalls = 8
	// maxRequestBytes bounds a model request, as the service does.
	maxRequestBytes = 32 << 20
	// maxResponseBytes bounds the answer to one.
	maxResponseBytes = 64 << 20
	// maxErrorBytes bounds the part of an error's body that is read.
	maxErrorBytes = 64 << 10
	// callTimeout bounds a model call, from its request's first byte to its answer's last.
	callTimeout = 30 * time.Minute
	// silenceTimeout bounds a pause in a streamed answer. The service sends pings while it thinks.
	silenceTimeout = 5 * time.Minute
	// maxAgentWait is the longest Retry-After that is left to the agent.
	maxAgentWait = time.Minute
)

// A call is a model request that the sandbox is allowed to make.
type call struct {
	body      []byte
	model     string
	stream    bool
	free      bool  // it generates nothing and is not billed
	maxInput  int64 // the most tokens that it can read
	maxOutput int64 // the most tokens that it can write
}

func (p *Proxy) serveModel(w http.ResponseWriter, r *http.Request, service upstream) {
	p.serving.RLock()
	defer p.serving.RUnlock()
	deadline := time.Now().Add(callTimeout)
	// A client that stalls must not hold its reservation for ever.
	_ = http.NewResponseController(w).SetWriteDeadline(deadline)
	_ = http.NewResponseController(w).SetReadDeadline(deadline)
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-r.Context().Done():
		return
	}
	c, status, err := p.readCall(w, r, service.api)
	if err != nil {
		if status == http.StatusBadRequest {
			p.swapFault(&Fault{Message: "autonom's proxy refused the request: " + oneLine(err.Error()), OfRequest: true})
		}
		writeError(w, status, err.Error())
		return
	}
	held := &reservation{model: c.model, prices: p.prices}
	if !c.free {
		held.most = p.prices.charge(c.model, usage{cacheWrite: c.maxInput, cacheWriteHour: c.maxInput, output: c.maxOutput})
	}
	if err := p.budget.reserve(r.Context(), held); err != nil {
		if errors.Is(err, errBudget) {
			p.swapFault(nil) // the budget, not an earlier hiccup, is why the builder stops
		}
		writeError(w, http.StatusPaymentRequired, err.Error())
		return
	}
	x := &exchange{proxy: p, service: service, call: c, started: time.Now(), meter: meter{api: service.api}}
	defer func() {
		if x.used() != (usage{}) {
			p.calls.Add(1)
		}
		p.budget.settle(held, x.used())
	}()
	x.run(w, r, deadline)
}

// readCall gives the status with which to refuse, along with any error.
func (p *Proxy) readCall(w http.ResponseWriter, r *http.Request, a *api) (call, int, error) {
	if !p.carriesToken(r) {
		return call{}, http.StatusUnauthorized, errors.New("the key is not this run's token")
	}
	free, ok := a.endpoints[strings.TrimPrefix(r.URL.Path, a.path)]
	if !ok || r.Method != http.MethodPost {
		return call{}, http.StatusForbidden, fmt.Errorf("the sandbox may only post to %s, which can be metered",
			strings.Join(slices.Sorted(maps.Keys(a.endpoints)), " and "))
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		return call{}, http.StatusRequestEntityTooLarge, fmt.Errorf("the request is cut short or larger than %d MiB", maxRequestBytes>>20)
	}
	c, err := a.parseCall(body, free)
	return c, http.StatusBadRequest, err
}

func (p *Proxy) carriesToken(r *http.Request) bool {
	is := func(sent string) bool { return subtle.ConstantTimeCompare([]byte(sent), []byte(p.token)) == 1 }
	return is(r.Header.Get("X-Api-Key")) || is(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}
