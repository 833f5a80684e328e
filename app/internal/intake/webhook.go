// Package intake turns what happens outside into stored events: a webhook, or a sweep for the webhooks that never came.
// It acts on none of them.
package intake

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"autonom/app/internal/gh"
	"autonom/app/internal/metrics"
	"autonom/app/internal/store"
)

const (
	// ReadTimeout bounds the arrival of one request. GitHub waits 30 seconds at most.
	ReadTimeout = 30 * time.Second
	// maxDelivery is the largest payload that GitHub sends.
	maxDelivery = 25 << 20
	// A body is in memory before its signature is known, so only maxLargeBodies at once are read past smallBody.
	smallBody, maxLargeBodies = 256 << 10, 4
	// maxGUID bounds the header that names a delivery. GitHub's have 36 bytes.
	maxGUID = 128
)

// Webhook returns the handler that stores a signed delivery and answers. All work happens afterwards.
func Webhook(secret string, db *store.Store, burst *Burst, m *metrics.Metrics, log *slog.Logger) http.Handler {
	return &webhook{
		secret: secret, store: db, burst: burst, metrics: m, log: log,
		largeBodies: make(chan struct{}, maxLargeBodies),
		buffers:     sync.Pool{New: func() any { return new(bytes.Buffer) }},
	}
}

type webhook struct {
	secret  string
	store   *store.Store
	burst   *Burst
	metrics *metrics.Metrics
	log     *slog.Logger
	// largeBodies has a slot for each large delivery in memory.
	largeBodies chan struct{}
	// buffers hold the small bodies, so that a burst leaves little garbage.
	buffers sync.Pool
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := func(status int, result, text string) {
		h.metrics.Deliveries.WithLabelValues(result).Inc()
		http.Error(w, text, status)
	}
	payload := http.MaxBytesReader(w, r.Body, maxDelivery)
	buffer := h.buffers.Get().(*bytes.Buffer)
	defer h.buffers.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(payload, smallBody))
	body := buffer.Bytes()
	if err == nil && len(body) == smallBody {
		select {
		case h.largeBodies <- struct{}{}:
			defer func() { <-h.largeBodies }()
		case <-time.After(ReadTimeout):
			answer(http.StatusServiceUnavailable, "not_stored", "too many large deliveries are arriving: send it again")
			return
		}
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), payload))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		answer(http.StatusRequestEntityTooLarge, "too_large", "the payload is larger than 25 MiB")
		return
	}
	if err != nil {
		answer(http.StatusBadRequest, "unreadable", "the payload did not arrive whole")
		return
	}
	signature := r.Header.Get("X-Hub-Signature-256")
	if !signed(h.secret, body, signature) {
		answer(http.StatusUnauthorized, "bad_signature", "X-Hub-Signature-256 does not match: check that the App and the server have the same webhook secret")
		return
	}
	h.burst.arrived()
	guid := r.Header.Get("X-GitHub-Delivery")
	if guid == "" || len(guid) > maxGUID || !utf8.ValidString(guid) {
		sum := sha256.Sum256(body)
		guid = hex.EncodeToString(sum[:])
	}
	event, err := gh.ParseEvent(r.Header.Get("X-GitHub-Event"), payloadOf(r.Header.Get("Content-Type"), body))
	if err != nil {
		h.log.Warn("a delivery cannot be read, and is left to the next sweep", "guid", guid, "error", err)
	}
	fresh, err := h.store.AddDelivery(guid, event)
	switch {
	case err != nil:
		h.log.Error("storing a delivery", "guid", guid, "error", err)
		answer(http.StatusServiceUnavailable, "not_stored", "the delivery was not stored: send it again")
	case !fresh:
		answer(http.StatusAccepted, "repeat", "already stored")
	case event == nil:
		answer(http.StatusAccepted, "ignored", "stored; nothing to do")
	default:
		answer(http.StatusAccepted, "queued", "stored")
	}
}

// signed reports whether header is the SHA-256 signature of body.
func signed(secret string, body []byte, header string) bool {
	digits, ok := strings.CutPrefix(header, "sha256=")
	got, err := hex.DecodeString(digits)
	want := hmac.New(sha256.New, []byte(secret))
	want.Write(body)
	return ok && err == nil && hmac.Equal(got, want.Sum(nil))
}

// payloadOf unwraps the JSON of a delivery that was sent as a form.
func payloadOf(contentType string, body []byte) []byte {
	if kind, _, _ := mime.ParseMediaType(contentType); kind == "application/x-www-form-urlencoded" {
		if form, _ := url.ParseQuery(string(body)); form.Has("payload") {
			return []byte(form.Get("payload"))
		}
	}
	return body
}
