package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// deliveryTimeout is how long GitHub waits for a webhook's answer.
const deliveryTimeout = 10 * time.Second

// A Delivery is one attempt to send an event. As on GitHub, none is retried.
type Delivery struct {
	GUID    string
	Event   string
	Action  string
	Payload []byte
	Status  int   // the receiver's answer
	Err     error // why there was no answer
}

type hook struct {
	url       string
	holding   bool
	intercept func(Delivery) []Delivery
	unsent    []Delivery
	underWay  int
	attempted []Delivery
}

// takeDue hands over the deliveries that may go now.
func (h *hook) takeDue() (due []Delivery) {
	if h.holding {
		return nil
	}
	for _, d := range h.unsent {
		if h.intercept == nil {
			due = append(due, d)
		} else {
			due = append(due, h.intercept(d)...)
		}
	}
	h.unsent, h.underWay = nil, h.underWay+len(due)
	return due
}

// SetWebhookURL says where deliveries go. While it is empty they fail, and can be redelivered.
func (s *Server) SetWebhookURL(url string) { s.locked(func() { s.hook.url = url }) }

// Deliveries lists the attempts that have ended, oldest first.
func (s *Server) Deliveries() []Delivery { return snapshot(s, &s.hook.attempted) }

// Delivering reports whether a delivery is under way, as one of the App's own action may be after its request.
func (s *Server) Delivering() bool { return read(s, func() bool { return s.hook.underWay > 0 }) }

// Hold keeps deliveries back until one of the Release methods is called.
func (s *Server) Hold() { s.locked(func() { s.hook.holding = true }) }

// Release ends a Hold and sends what was held, in order.
func (s *Server) Release() { s.act(func() { s.hook.holding = false }) }

// ReleaseReversed ends a Hold and sends what was held, newest first.
func (s *Server) ReleaseReversed() {
	s.act(func() {
		s.hook.holding = false
		slices.Reverse(s.hook.unsent)
	})
}

// Intercept sends what replace returns in place of each delivery: none, repeats, or some that it kept back.
// It sees one at a time, in order, and must not call the Server. Nil ends it, and Redeliver goes around it.
func (s *Server) Intercept(replace func(Delivery) []Delivery) {
	s.locked(func() { s.hook.intercept = replace })
}

// Redeliver sends an event again under its GUID, even during a Hold.
func (s *Server) Redeliver(d Delivery) Delivery {
	d.Status, d.Err = s.post(d)
	s.locked(func() { s.hook.attempted = append(s.hook.attempted, d) })
	return d
}

// act is a person's action: a change, then its deliveries, sent without the lock.
func (s *Server) act(change func()) {
	var due []Delivery
	s.locked(func() {
		change()
		due = s.hook.takeDue()
	})
	s.send(due)
}

func (s *Server) send(due []Delivery) {
	for _, d := range due {
		s.Redeliver(d)
		s.locked(func() { s.hook.underWay-- })
	}
}

// emit queues an event. Its payload shows the state of this moment, however late it arrives.
func (r *Repo) emit(event, action, sender string, payload object) {
	if s := r.s; s.suspended.IsZero() {
		repository := r.json()
		if event == "push" { // These have other types in a push than in any other event.
			repository["organization"], repository["created_at"], repository["pushed_at"] = r.Owner, r.created.Unix(), r.pushed.Unix()
		}
		payload["repository"] = repository
		payload["installation"] = object{"id": s.InstallationID, "node_id": nodeID("I", s.InstallationID)}
		s.emit(event, action, sender, payload)
	}
}

func (s *Server) emit(event, action, sender string, payload object) {
	if action != "" {
		payload["action"] = action
	}
	payload["sender"] = s.userJSON(s.user(sender))
	id := make([]byte, 16)
	rand.Read(id)
	s.hook.unsent = append(s.hook.unsent, Delivery{
		GUID:  fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]),
		Event: event, Action: action, Payload: encode(payload),
	})
}

// hookClient uses no proxy, follows no redirect and leaves no connection open.
var hookClient = &http.Client{
	Timeout:       deliveryTimeout,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (s *Server) post(d Delivery) (int, error) {
	url := read(s, func() string { return s.hook.url })
	if url == "" {
		return 0, errors.New("no webhook URL is set; call SetWebhookURL")
	}
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, url, bytes.NewReader(d.Payload))
	if err != nil {
		return 0, err
	}
	mac := hmac.New(sha256.New, []byte(s.WebhookSecret))
	mac.Write(d.Payload)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "GitHub-Hookshot/githubtest")
	req.Header.Set("X-GitHub-Event", d.Event)
	req.Header.Set("X-GitHub-Delivery", d.GUID)
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	resp, err := hookClient.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	return resp.StatusCode, nil
}
