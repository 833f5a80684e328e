package gh

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
)

func sessionAt(t *testing.T, api string) *Session {
	t.Helper()
	client, err := newClient(api, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &Session{client: client}
}

// This test only reads addresses, and sends nothing.
func TestOnlyGitHubsOwnAttachmentsCount(t *testing.T) {
	const images, server = "private-user-images.githubusercontent.com", "https://git.example.test"
	for api, addresses := range map[string]map[string]bool{
		"": {
			"https://" + images + "/1/2-a.png?jwt=x":            true,
			"https://user-images.githubusercontent.com/1/2.png": true,
			"http://" + images + "/1/2.png":                     false,
			"https://" + images + ".example.test/1/2.png":       false,
			"https://" + images + "@example.test/1/2.png":       false,
			"https://" + images + ":8443/1/2.png":               false,
			"https://camo.githubusercontent.com/1/2.png":        false,
			"docs/shot.png": false,
		},
		server + "/api/v3": {
			server + "/storage/user/5/files/a":            true,
			server + "/user-attachments/assets/a":         true,
			server + "/user-attachments/assets/../x":      false,
			server + "/user-attachments/assets/%2e%2e":    false,
			server + "/api/v3/user":                       false,
			"https://example.test/storage/user/5/files/a": false,
		},
	} {
		for address, want := range addresses {
			if got := sessionAt(t, api).IsAttachment(address); got != want {
				t.Errorf("%s: got %t, want %t", address, got, want)
			}
		}
	}
}

func TestADownloadIsBoundedAndStaysAmongAttachments(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch path.Base(req.URL.Path) {
		case "large":
			_, _ = w.Write(make([]byte, MaxAttachment+1))
		case "moved":
			http.Redirect(w, req, "/elsewhere", http.StatusFound)
		default:
			t.Errorf("%s was asked for", req.URL)
		}
	}))
	defer hub.Close()
	s, assets := sessionAt(t, hub.URL), hub.URL+"/user-attachments/assets/"
	if _, err := s.Download(t.Context(), assets+"large"); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a large file gave %v", err)
	}
	for _, address := range []string{assets + "moved", hub.URL + "/elsewhere"} {
		if _, err := s.Download(t.Context(), address); err == nil {
			t.Errorf("%s gave no error", address)
		}
	}
}
