package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"os"
	"strings"
	"testing"

	"autonom/evidence"
)

func noise(n int) string { return strings.Repeat("q7Zp"+"K2mW"+"x9Rt"+"B4", 40)[:n] }

func TestAKnownSecretIsHiddenInEveryEncoding(t *testing.T) {
	const secret = `open "sesame" & <more>?/`
	r := New("short").With(secret, "-----BEGIN X-----\nfirst-line\nsecond-line\n")
	quoted, _ := json.Marshal(secret)
	texts := []string{secret, "second-line", hex.EncodeToString([]byte(secret)), url.QueryEscape(secret), string(quoted)}
	for _, before := range []string{"", "a", "ab"} {
		text := base64.StdEncoding.EncodeToString([]byte(before + secret + "z"))
		texts = append(texts, text, text[:10]+"\r\n"+text[10:])
	}
	for _, text := range texts {
		got, found := r.String(text), r.Find("\n"+text)
		if len(got) > len(marker)+8 || !strings.Contains(got, marker) || len(found) != 1 || !found[0].Known || found[0].Line != 2 {
			t.Errorf("%q: got %q, %+v", text, got, found)
		}
	}
	if text := "short -----BEGIN X-----"; r.String(text) != text {
		t.Errorf("got %q", r.String(text))
	}
}

func TestCredentialShapesAreHiddenOnce(t *testing.T) {
	var r *Redactor
	begin, end := "-----BEGIN RSA PRIVATE "+"KEY-----", "-----END RSA PRIVATE "+"KEY-----"
	for _, secret := range []string{
		"ghp_" + noise(36), "ghs_" + "12_" + noise(30) + "." + noise(400) + "." + noise(40), "github_pat_" + noise(22) + "_" + noise(59),
		"sk-ant-" + noise(90), "sk-" + noise(48), "AKIA" + strings.ToUpper(noise(16)), "xoxb-" + "1-" + noise(24), "npm_" + noise(36),
		"sk_live_" + noise(24), "AIza" + noise(35), begin + "\n+" + noise(64) + "\n+ab==\n+" + end, begin + `\n` + noise(64) + `\n` + noise(20),
	} {
		for _, before := range []string{"key=", `\n`, "\x1b[31m"} {
			text, want := before+secret+" ok", before+marker+" ok"
			if got := r.String(text); got != want || r.String(got) != want || len(r.Find(text)) != 1 {
				t.Errorf("%q: got %q, %+v", text, got, r.Find(text))
			}
		}
	}
	for text, sure := range map[string]int{
		"postgres://u:" + noise(14) + "@db.internal/x": 1, "postgres://user:" + "pass@localhost/x": 0,
		"Authorization: Bearer " + noise(20): 0, "ghp_" + strings.Repeat("x", 36): 0, "AKIA" + "IOSFODNN7" + "EXAMPLE": 0,
	} {
		if got := r.String(text); !strings.Contains(got, marker) || r.String(got) != got || len(r.Find(text)) != sure {
			t.Errorf("%q: got %q, %+v", text, got, r.Find(text))
		}
	}
}

func TestOrdinaryTextSurvives(t *testing.T) {
	sums, err := os.ReadFile("../../go.sum")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		string(sums), "task-" + noise(40), `h.Set("Authorization", "Bearer "+token)`, "https://u:${TOKEN}@host/", "ssh://git@host:22/a@v1",
		"http://localhost:80/@me", `HasPrefix(s, "-----BEGIN PRIVATE ` + `KEY-----")`, "authorization: token required",
	} {
		if got := New().String(text); got != text {
			t.Errorf("got %.200q", got)
		}
	}
}

func TestARecordIsCopiedAndRedactedThroughout(t *testing.T) {
	const secret = "the-canary"
	rec := &evidence.Record{Problem: &evidence.Problem{Log: secret}, Cycles: []evidence.Cycle{{Regressed: []string{secret}}}}
	rec.Checks = []evidence.Check{{Head: evidence.Outcome{Log: secret}}}
	data, err := json.Marshal(New(secret).Record(rec))
	if got := string(data); err != nil || strings.Count(got, marker) != 3 || strings.Contains(got, "null") || strings.Contains(got, "newly_failing") {
		t.Errorf("got %s, %v", got, err)
	}
	if rec.Problem.Log != secret || rec.Cycles[0].Regressed[0] != secret || New().Record(nil) != nil {
		t.Errorf("the original changed: %+v", rec)
	}
}
