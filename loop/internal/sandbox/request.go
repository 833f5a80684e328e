package sandbox

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxBody is how much of an Answer's body is read.
	MaxBody = 1 << 20
	// answerTime bounds one request to a server that has taken the connection.
	answerTime = 30 * time.Second
	// warmTime is how long a server that listens may hang up, or say that it is not available yet.
	warmTime = 10 * time.Second
)

// A Request makes a command a server: it runs until it has answered one GET, from inside its sandbox.
// It may put itself in the background. Redirects are not followed, and certificates are not checked.
type Request struct {
	URL  string        // on the loopback
	Wait time.Duration // for an answer; keep it below Limits.Time
	// Status is the one hoped for. Any other from 502 to 504 is asked again for a while.
	Status int
}

// An Answer is what came of a Request.
type Answer struct {
	Status   int
	Location string
	Body     []byte
	Clipped  bool // the body was longer than MaxBody
	// Why is set if there was no whole answer: a phrase such as "exited with code 1".
	Why string
	// Taken is set if another process had the port, so that nothing is known of the server.
	Taken bool
}

// A client makes one Request.
type client struct {
	Request
	addresses []netip.AddrPort
	before    []int // the supervisor's children that are not the server's
}

// newClient is called before the server starts. It gives an Answer if there is no use in starting it.
func newClient(ctx context.Context, r Request) (*client, *Answer) {
	c := &client{Request: r, before: adopted()}
	if u, err := url.Parse(r.URL); err == nil {
		port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
		if addr, _ := netip.ParseAddr(u.Hostname()); addr.IsLoopback() {
			c.addresses = []netip.AddrPort{netip.AddrPortFrom(addr.Unmap(), uint16(port))}
		} else if strings.EqualFold(u.Hostname(), "localhost") {
			c.addresses = localhost(port)
		}
	}
	if len(c.addresses) == 0 {
		return nil, &Answer{Why: "has no loopback address"}
	}
	if conn, _ := dial(ctx, c.addresses); conn != nil {
		conn.Close()
		return nil, c.taken()
	}
	return c, nil
}

func (c *client) taken() *Answer {
	return &Answer{Why: portTaken(int(c.addresses[0].Port())), Taken: true}
}

// ask waits for the server to answer.
func (c *client) ask(ctx context.Context, cs *children, server *child) *Answer {
	ctx, cancel := context.WithTimeout(ctx, c.Wait)
	defer cancel()
	var last *Answer
	var first time.Time
	gone := false
	cs.poll(ctx, func() bool {
		gone = server.failed() || server.ended() && !c.inBackground(server)
		answer, again := c.get(ctx)
		if answer == nil || last != nil && ctx.Err() != nil {
			return gone
		}
		last = answer
		if first.IsZero() {
			first = time.Now()
		}
		return gone || !again || time.Since(first) > warmTime
	})
	switch {
	case last != nil && (last.Why == "" || last.Taken || !gone):
		return last
	case gone:
		return &Answer{Why: exited(server) + " before it answered"}
	}
	return &Answer{Why: fmt.Sprintf("did not listen on port %d within %s", c.addresses[0].Port(), c.Wait)}
}

// inBackground reports whether a process that the server left behind still runs.
func (c *client) inBackground(server *child) bool {
	return server.signal(0) || slices.ContainsFunc(adopted(), func(pid int) bool { return !slices.Contains(c.before, pid) })
}

// get asks once. The answer is nil if nothing listens; again tells whether a later one may be better.
func (c *client) get(ctx context.Context) (answer *Answer, again bool) {
	conn, at := dial(ctx, c.addresses)
	if conn == nil {
		return nil, true
	}
	defer conn.Close()
	if strangerListens(at) {
		return c.taken(), false
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL, nil)
	if err != nil {
		return &Answer{Why: "could not be asked: " + err.Error()}, false
	}
	req.Header.Set("Accept", "*/*")
	if password, ok := req.URL.User.Password(); ok {
		req.SetBasicAuth(req.URL.User.Username(), password)
	}
	transport := &http.Transport{
		DialContext:            func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: true}, // nobody vouches for a server on the loopback
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: MaxBody,
	}
	answer = &Answer{}
	res, err := transport.RoundTrip(req)
	if err == nil {
		defer res.Body.Close()
		answer.Status, answer.Location = res.StatusCode, res.Header.Get("Location")
		answer.Body, err = io.ReadAll(io.LimitReader(res.Body, MaxBody+1))
		answer.Body, answer.Clipped = answer.Body[:min(len(answer.Body), MaxBody)], len(answer.Body) > MaxBody
	}
	switch {
	case err == nil:
		return answer, answer.Status != c.Status && answer.Status >= http.StatusBadGateway && answer.Status <= http.StatusGatewayTimeout
	case ctx.Err() != nil:
		answer.Why = fmt.Sprintf("took the request, but did not finish an answer within %s", min(answerTime, c.Wait))
		return answer, false
	}
	answer.Why = "hung up without a whole HTTP answer"
	return answer, true
}

func localhost(port int) []netip.AddrPort {
	return []netip.AddrPort{
		netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port)),
		netip.AddrPortFrom(netip.IPv6Loopback(), uint16(port)),
	}
}

// dial connects to the first of addresses that listens. The connection is nil if none does.
func dial(ctx context.Context, addresses []netip.AddrPort) (net.Conn, netip.AddrPort) {
	dialer := net.Dialer{Timeout: time.Second}
	for _, at := range addresses {
		if conn, err := dialer.DialContext(ctx, "tcp", at.String()); err == nil {
			return conn, at
		}
	}
	return nil, netip.AddrPort{}
}

func listening(ctx context.Context, port int) bool {
	conn, _ := dial(ctx, localhost(port))
	if conn != nil {
		conn.Close()
	}
	return conn != nil
}
