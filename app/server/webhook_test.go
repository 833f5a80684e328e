package server_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
	"autonom/app/server"
)

func (w *world) sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(w.hub.WebhookSecret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// post sends a signed delivery under a new GUID. Pairs of headers replace the usual ones.
func (w *world) post(event string, body []byte, headers ...string) int {
	req := must(http.NewRequest(http.MethodPost, w.url+"/webhook", bytes.NewReader(body)))
	headers = append([]string{
		"Content-Type", "application/json", "X-GitHub-Event", event,
		"X-GitHub-Delivery", rand.Text(), "X-Hub-Signature-256", w.sign(body),
	}, headers...)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		w.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func (w *world) get(path string) string {
	resp, err := http.Get(w.url + path)
	if err != nil {
		w.Fatal(err)
	}
	defer resp.Body.Close()
	w.equal("status of "+path, resp.StatusCode, http.StatusOK)
	return string(must(io.ReadAll(resp.Body)))
}

func (w *world) lastDelivery() githubtest.Delivery {
	all := w.hub.Deliveries()
	return all[len(all)-1]
}

func TestOnlySignedDeliveriesAreAccepted(t *testing.T) {
	w := newWorld(t, setup{})
	w.hub.WebhookSecret = "It's a Secret to Everybody" // GitHub's published test vector
	w.serve()
	const digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	for signature, want := range map[string]int{
		"sha256=" + digest:            202,
		"sha256=" + digest[:62]:       401,
		"sha256=" + digest + "zz":     401,
		"sha256=" + digest[:63] + "8": 401,
		"sha1=" + digest:              401,
		digest:                        401,
		"":                            401,
	} {
		w.equal(signature, w.post("issues", []byte("Hello, World!"), "X-Hub-Signature-256", signature), want)
	}
	w.contains(w.get("/metrics"), `autonom_deliveries_total{result="bad_signature"} 6`, `autonom_deliveries_total{result="ignored"} 1`)
}

func TestDeliveryPast25MiBIsRefused(t *testing.T) {
	w := start(t, setup{})
	w.equal("at the limit", w.post("push", make([]byte, 25<<20)), 202)
	w.equal("past it", w.post("push", make([]byte, 25<<20+1)), 413)
	for range 4 { // each gives its slot back
		w.equal("large", w.post("push", make([]byte, 1<<20)), 202)
	}
}

func TestEveryExamplePayloadIsAcceptedWhileGitHubIsDown(t *testing.T) {
	dir := conform.DataDir(t)
	if dir == "" {
		t.Skip("GitHub's example payloads are not here")
	}
	w := newWorld(t, setup{})
	w.hub.Inject(githubtest.Fault{Status: 503, Times: -1})
	w.serve()
	files := must(filepath.Glob(filepath.Join(dir, "webhooks", "*", "*.json")))
	w.equal("payloads", len(files), 120)
	for _, file := range files {
		w.equal(file, w.post(filepath.Base(filepath.Dir(file)), must(os.ReadFile(file))), 202)
	}
	w.equal("an event from the future", w.post("telepathy", []byte(`{"action":"labeled"}`)), 202)
	w.equal("an empty event", w.post("issues", []byte(`{"action":"labeled","issue":null}`)), 202)
	w.contains(w.get("/healthz"), "ok")
}

func TestFormDeliveryStartsARun(t *testing.T) {
	w := start(t, setup{})
	w.hub.SetWebhookURL("")
	w.ask(plainTask)
	form := url.Values{"payload": {string(w.lastDelivery().Payload)}}.Encode()
	w.equal("status", w.post("issues", []byte(form), "Content-Type", "application/x-www-form-urlencoded"), 202)
	w.settle()
	w.contains(w.draft().Body, "**Verified")
}

func TestBadSettingsRefuseToStart(t *testing.T) {
	w := newWorld(t, setup{})
	w.equal("good settings", w.options().Validate(), nil)
	for want, spoil := range map[string]func(*server.Options){
		"AUTONOM_WEBHOOK_SECRET":   func(o *server.Options) { o.WebhookSecret = "" },
		"webhook secret is empty":  func(o *server.Options) { o.WebhookSecret = " \n" },
		"AUTONOM_PRIVATE_KEY_FILE": func(o *server.Options) { o.PrivateKey = o.PrivateKey[:200] },
		"AUTONOM_APP_ID":           func(o *server.Options) { o.AppID = 0 },
		"AUTONOM_GITHUB_URL":       func(o *server.Options) { o.GitHubURL = "github.example" },
		"number of workers":        func(o *server.Options) { o.Workers = -1 },
	} {
		opts := w.options()
		spoil(&opts)
		if _, err := server.New(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
