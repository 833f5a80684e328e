// Package proxy is the only way out of a sandbox: an HTTP handler on the host
// that reaches the model services and the package registries, and nothing else.
//
// It keeps their credentials on the host, meters every model call and refuses
// calls past the budget. It does not hide what the sandbox sends from the
// service or registry to which it is sent.
package proxy

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"autonom/evidence"
)

// The places under which a Handler serves.
const (
	AnthropicPath = "/anthropic"
	OpenAIPath    = "/openai/v1"
	RegistryPath  = "/registry/" // followed by a Registry's name
)

// A Service is a model service and the key to it.
type Service struct {
	URL string // may have a path; empty means the service's public address
	Key string
	// Workspace is for a key of Anthropic's that is not scoped to one.
	Workspace string
}

// Options configure a Proxy. A limit of zero leaves nothing to spend.
type Options struct {
	Anthropic Service // its URL is without /v1
	OpenAI    Service // its URL is with /v1
	Prices    Prices
	CostUSD   float64 // bounds the cost of all models
	Tokens    int64   // also bounds the tokens of models that have no known price
	// OnSpend, if set, gets the running total after each charged call, one at
	// a time and in order. It must not call the Proxy.
	OnSpend func(evidence.Spend)
	// Spent is what an interrupted run had spent. It counts toward the limits and the totals.
	Spent evidence.Spend
	// Admit, if set, is asked before each model call, by several goroutines at once.
	// False refuses the call and leaves the Proxy Exhausted.
	Admit func() bool
}

// Access says what one sandbox may reach.
type Access struct {
	Model      bool
	Registries []Registry
}

// A Fault is a failure of the model service, as opposed to one of the builder.
type Fault struct {
	Message    string        // one bounded line, without the key
	Permanent  bool          // trying again cannot help
	OfRequest  bool          // only this request was refused, as for too long a prompt
	NoCredit   bool          // the account has no credit, or has reached its own limit
	RetryAfter time.Duration // the wait that the service asked for, if any
}

// A Proxy serves one builder of a run. It is safe for concurrent use.
type Proxy struct {
	*shared
	serving sync.RWMutex // held for reading by each model call
	calls   atomic.Int64

	mu    sync.Mutex
	fault *Fault
}

// shared is what all builders of a run have in common.
type shared struct {
	anthropic upstream
	openAI    upstream
	prices    Prices
	token     string
	transport http.RoundTripper
	silence   time.Duration // the longest pause in a streamed answer
	budget    *budget
	turns     chan struct{} // one for each model call being served
	blocked   hostSet
	links     pythonLinks
	refused   atomic.Pointer[Refusal]
}

// New returns a Proxy that has spent o.Spent.
func New(o Options) *Proxy {
	b := newBudget(amount{usd: o.CostUSD, tokens: o.Tokens}, o.OnSpend)
	b.spend, b.admit = o.Spent, o.Admit
	b.spend.UnpricedModels = slices.Clone(o.Spent.UnpricedModels)
	return &Proxy{shared: &shared{
		anthropic: upstream{o.Anthropic, anthropic},
		openAI:    upstream{o.OpenAI, openAI},
		prices:    o.Prices,
		token:     "autonom-" + rand.Text(),
		// It follows the host's proxy and certificate settings, and undoes gzip.
		transport: http.DefaultTransport,
		silence:   silenceTimeout,
		budget:    b,
		turns:     make(chan struct{}, maxCalls),
	}}
}

// Fork gives a Proxy for a builder that works at the same time. It spends the same budget, but has its own calls and faults.
func (p *Proxy) Fork() *Proxy { return &Proxy{shared: p.shared} }

// Calls waits until this Proxy's calls in flight have ended, and counts those that were charged.
func (p *Proxy) Calls() int64 {
	p.serving.Lock()
	defer p.serving.Unlock()
	return p.calls.Load()
}

// Token is the sandbox's stand-in for the model key. Only this Proxy accepts it.
func (p *Proxy) Token() string { return p.token }

// Handler serves what access allows. It refuses to act as a general HTTP proxy,
// so a sandbox that is given it as one must be told to exempt loopback.
func (p *Proxy) Handler(access Access) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect || r.URL.IsAbs():
			host := p.blocked.add(r.URL.Hostname())
			http.Error(w, "autonom: the sandbox may not reach "+host, http.StatusForbidden)
		case access.Model && strings.HasPrefix(r.URL.Path, AnthropicPath+"/"):
			p.serveModel(w, r, p.anthropic)
		case access.Model && strings.HasPrefix(r.URL.Path, OpenAIPath+"/"):
			p.serveModel(w, r, p.openAI)
		case strings.HasPrefix(r.URL.Path, RegistryPath):
			p.serveRegistry(w, r, access.Registries)
		default:
			http.Error(w, "autonom: this stage may not reach that service", http.StatusForbidden)
		}
	})
}

// Spend waits until the calls in flight are accounted for, and returns the total.
// A call ends when its client goes away, so stop the sandbox first.
func (p *Proxy) Spend() evidence.Spend { return p.budget.total() }

// Exhausted reports whether a call was refused for budget, or nothing is left.
// It does not wait for calls in flight; Spend does.
func (p *Proxy) Exhausted() bool { return p.budget.exhausted() }

// TakeFault waits as Calls does. It returns the failure of the latest model call
// since the last TakeFault, or nil if there was no call or the service answered it.
func (p *Proxy) TakeFault() *Fault {
	p.Calls()
	return p.swapFault(nil)
}

func (p *Proxy) swapFault(next *Fault) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.fault
	p.fault = next
	return last
}

// BlockedHosts lists, in order, the first few hosts that sandboxes asked for and were refused.
func (p *Proxy) BlockedHosts() []string { return p.blocked.list() }
