package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

var errSilence = errors.New("the model service stopped answering")

// An exchange is one call on its way to the service and back.
type exchange struct {
	proxy   *Proxy
	service upstream
	call    call
	started time.Time
	sent    atomic.Bool // the whole request went out
	meter   meter
}

func (x *exchange) run(w http.ResponseWriter, r *http.Request, deadline time.Time) {
	ctx, stop := context.WithDeadline(r.Context(), deadline)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	heard := func() {}
	if x.call.stream {
		silence := time.AfterFunc(x.proxy.silence, func() { cancel(errSilence) })
		defer silence.Stop()
		heard = func() { silence.Reset(x.proxy.silence) }
	}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(info httptrace.WroteRequestInfo) { x.sent.Store(info.Err == nil) },
	})
	out, err := x.service.request(ctx, r, x.call.body)
	if err != nil {
		writeError(w, http.StatusUnauthorized, x.fail(Fault{Message: err.Error(), Permanent: true}))
		return
	}
	resp, err := x.proxy.transport.RoundTrip(out) // unlike a client, it follows no redirect
	if err != nil {
		if r.Context().Err() == nil {
			writeError(w, http.StatusBadGateway, x.fail(networkFault(err)))
		}
		return
	}
	defer resp.Body.Close()
	x.meter.answered, x.meter.refused = true, resp.StatusCode != http.StatusOK
	x.service.copyResponseHeaders(w.Header(), resp.Header)
	switch {
	case resp.Header.Get("Content-Encoding") != "" && resp.Header.Get("Content-Encoding") != "identity":
		// Neither the meter nor the search for the key could read it.
		writeError(w, http.StatusBadGateway, x.fail(Fault{Message: "the model service used an encoding that was not asked for"}))
	case x.meter.refused:
		x.relayError(w, resp)
	default:
		x.relayAnswer(w, r, resp, heard)
	}
}

func (x *exchange) relayError(w http.ResponseWriter, resp *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status is the news; a part of the body will do
	body = bytes.ReplaceAll(body, []byte(x.service.Key), []byte(hiddenKey))
	body = starredKey.ReplaceAllLiteral(body, []byte(hiddenKey))
	if resp.StatusCode < http.StatusBadRequest {
		message := fmt.Sprintf("the model service answered %d, and no redirect is followed; set its URL to the final address", resp.StatusCode)
		writeError(w, http.StatusMisdirectedRequest, x.fail(Fault{Message: message, Permanent: true}))
		return
	}
	fault := classify(resp.StatusCode, body)
	fault.RetryAfter = retryAfter(resp.Header, time.Now())
	x.fail(*fault)
	// An agent that slept that long would hide the cause behind the run's timeout.
	if fault.Permanent || fault.RetryAfter > maxAgentWait {
		forbidRetry(w.Header())
	}
	w.WriteHeader(resp.StatusCode)
	_, _ = w.Write(body)
}

// relayAnswer passes on each piece as it comes, once the meter has seen it.
func (x *exchange) relayAnswer(w http.ResponseWriter, r *http.Request, resp *http.Response, heard func()) {
	x.meter.events = strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
	body := http.MaxBytesReader(nil, resp.Body, maxResponseBytes)
	mask := keyMask{key: x.service.Key}
	buf := make([]byte, 32<<10)
	var readErr, writeErr error
	for readErr == nil && writeErr == nil {
		var n int
		n, readErr = body.Read(buf)
		heard()
		x.meter.read(buf[:n], readErr != nil)
		if f := x.meter.fault; f != nil && f.RetryAfter > maxAgentWait {
			break // the agent would read the wait, and sleep
		}
		_, writeErr = w.Write(mask.next(buf[:n], readErr != nil))
		if writeErr == nil {
			_ = http.NewResponseController(w).Flush() // the next write reports a failure
		}
	}
	ended := errors.Is(readErr, io.EOF)
	switch {
	case x.meter.fault != nil:
		x.fail(*x.meter.fault)
	case x.meter.complete || ended && x.call.free:
		x.proxy.swapFault(nil)
	case ended:
		x.fail(Fault{Message: "the model service's answer was cut short, or is no message"})
	case writeErr == nil && r.Context().Err() == nil:
		x.fail(networkFault(readErr))
	}
	if !ended {
		panic(http.ErrAbortHandler) // so that the part cannot pass for the whole
	}
}

// fail records a fault and returns its message.
func (x *exchange) fail(f Fault) string {
	f.Message = oneLine(x.service.hideKey(f.Message))
	x.proxy.swapFault(&f)
	return f.Message
}

func (x *exchange) used() usage {
	if x.call.free || x.meter.refused || !x.meter.answered && !x.sent.Load() {
		return usage{}
	}
	return x.meter.charge(x.call, time.Since(x.started))
}
