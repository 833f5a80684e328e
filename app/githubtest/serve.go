package githubtest

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// maxRequestBytes bounds a request's body, and so the size of one push.
const maxRequestBytes = 256 << 20

// A Request is one entry of the request log.
type Request struct {
	Method  string
	Path    string
	Query   url.Values
	Body    string // empty for git
	Status  int
	Dropped bool // a Fault kept the response from the client
}

// Git reports whether the request is one of git's, not of the REST API.
func (r Request) Git() bool { return gitPath.MatchString(r.Path) }

func (r Request) String() string { return fmt.Sprintf("%s %s %d", r.Method, r.Path, r.Status) }

// Requests lists the requests answered so far, git's included, oldest first.
func (s *Server) Requests() []Request { return snapshot(s, &s.requests) }

// An Exchange is a REST request and its response.
type Exchange struct {
	Request      *http.Request // its body is spent; see RequestBody
	RequestBody  []byte
	Route        string // the path as GitHub's API description spells it
	Params       map[string]string
	Status       int
	Header       http.Header
	ResponseBody []byte
}

// A call is one request on its way through an endpoint, with the lock held.
type call struct {
	s      *Server
	req    *http.Request // with its repository named, even if it asked by id
	asked  *url.URL
	body   []byte
	params map[string]string
	token  *token
	repo   *Repo  // set if the route names one
	issue  *issue // likewise

	begun   time.Time
	dropped bool // its answer will be lost
	charged bool // to the rate limit
}

func (s *Server) serve(w http.ResponseWriter, req *http.Request) {
	if !s.admit() {
		panic(http.ErrAbortHandler)
	}
	defer s.busy.Done()
	begun := time.Now()
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	fault := s.faultFor(req)
	c := &call{s: s, asked: req.URL, body: body, begun: begun, dropped: fault.Drop}
	if fault.Before != nil {
		fault.Before()
	}
	var rep reply
	s.locked(func() {
		c.req = s.byName(req)
		// An injected failure must not hide an attempt to merge.
		if fault.Status != 0 && c.forbidden() == "" {
			rep = fault.reply()
		} else {
			rep = c.dispatch()
		}
		s.requests = append(s.requests, c.logEntry(rep.status))
		if !gitPath.MatchString(req.URL.Path) {
			c.addRateHeaders(w.Header())
		}
		// The App hears of its own actions, and its request does not wait for that.
		if due := s.hook.takeDue(); len(due) > 0 {
			s.busy.Go(func() { s.send(due) })
		}
	})
	if fault.After != nil {
		fault.After()
	}
	if fault.Drop {
		panic(http.ErrAbortHandler)
	}
	for name, values := range rep.header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	w.WriteHeader(rep.status)
	_, _ = w.Write(rep.body) // the client may have left
}

// admit makes Close wait for the request, unless Close came first.
func (s *Server) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.busy.Add(1)
	return true
}

func (c *call) logEntry(status int) Request {
	entry := Request{Method: c.req.Method, Path: c.asked.Path, Query: c.asked.Query(), Status: status, Dropped: c.dropped}
	if !entry.Git() {
		entry.Body = string(c.body)
	}
	return entry
}

func (c *call) dispatch() reply {
	if m := gitPath.FindStringSubmatch(c.req.URL.Path); m != nil {
		return c.serveGit(m[1], m[2])
	}
	if what := c.forbidden(); what != "" {
		return c.violation(what)
	}
	if rep, ok := c.serveManifest(); ok {
		return rep
	}
	if rep, ok := c.serveAttachment(); ok {
		return rep
	}
	for _, r := range routes {
		if params, ok := match(r.pattern, c.req); ok {
			c.params = params
			rep := r.serve(c)
			c.inspect(r, rep)
			return rep
		}
	}
	c.record("unknown route")
	return notFound()
}

func (c *call) inspect(r route, rep reply) {
	if c.s.inspect == nil || r.path() == advisoriesPath {
		return
	}
	err := c.s.inspect(Exchange{
		Request: c.req, RequestBody: c.body, Route: r.path(), Params: c.params,
		Status: rep.status, Header: rep.header, ResponseBody: rep.body,
	})
	if err != nil {
		c.record(err.Error())
	}
}
