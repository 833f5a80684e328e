package gh

// This file downloads what people have attached to their comments.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"autonom/evidence/lazy"
)

// MaxAttachment bounds one download in bytes.
const MaxAttachment = 5 << 20

// The reasons for which an attachment is not downloaded.
var (
	ErrNoAttachment = errors.New("the address is not one of GitHub's attachments")
	ErrTooLarge     = errors.New("the attachment is too large")
)

var (
	// imageHosts hold nothing but the attachments of github.com.
	imageHosts = []string{"private-user-images.githubusercontent.com", "user-images.githubusercontent.com"}
	imagePath  = lazy.Compile(`^/\d+/\w[\w.-]*$`)
	// uploadPath is where an Enterprise Server keeps attachments, on its own host.
	uploadPath = lazy.Compile(`^/(user-attachments/assets|storage/user/\d+/files)/\w[\w.-]*$`)
)

// IsAttachment reports whether an address is on a host and under a path where this GitHub serves attachments.
func (s *Session) IsAttachment(address string) bool {
	u, err := url.Parse(address)
	api, _ := url.Parse(s.client.base) // The client has checked it.
	switch {
	case err != nil || u.User != nil || u.Scheme != api.Scheme:
		return false
	case api.Host == "api.github.com":
		return slices.Contains(imageHosts, u.Host) && imagePath.MatchString(u.EscapedPath())
	}
	return u.Host == api.Host && uploadPath.MatchString(u.EscapedPath())
}

// Download fetches an attachment. It sends no token, and follows no redirect to anything but an attachment.
// Its errors leave the address out, since that may be signed.
func (s *Session) Download(ctx context.Context, address string) ([]byte, error) {
	const maxRedirects = 3
	if !s.IsAttachment(address) {
		return nil, ErrNoAttachment
	}
	client := &http.Client{Timeout: requestTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || !s.IsAttachment(next.URL.String()) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, ErrNoAttachment
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, errors.New("an attachment did not arrive")
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("downloading an attachment: %s", resp.Status)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, MaxAttachment+1))
	if len(data) > MaxAttachment {
		return nil, ErrTooLarge
	}
	return data, err
}

// asHTML asks for texts also as GitHub shows them.
const asHTML = "application/vnd.github.full+json"

// Rendered gives the HTML of an issue and of all that was written under it, with reviews if it is a pull request.
// There, attachments have signed addresses, which work for a few minutes without a token.
func (s *Session) Rendered(ctx context.Context, number int) (pages []string, err error) {
	type text struct {
		HTML string    `json:"body_html"`
		Pull *struct{} `json:"pull_request"`
	}
	var issue text
	if _, err := s.get(ctx, fmt.Sprint("issues/", number), asHTML, &issue); err != nil {
		return nil, err
	}
	lists := []string{"issues/%d/comments"}
	if issue.Pull != nil {
		lists = append(lists, "pulls/%d/reviews", "pulls/%d/comments")
	}
	pages = append(pages, issue.HTML)
	for _, path := range lists {
		texts, err := list[text](ctx, s, fmt.Sprintf(path, number), asHTML)
		if err != nil {
			return nil, err
		}
		for _, t := range texts {
			pages = append(pages, t.HTML)
		}
	}
	return pages, nil
}
