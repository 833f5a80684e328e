package gh

// This file reads the fields and media types that the library has no call for.

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v88/github"
)

// get reads a path under the repository's. An empty mediaType means the usual one.
func (s *Session) get(ctx context.Context, path, mediaType string, into any) (*github.Response, error) {
	req, err := s.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s", s.repo, path), nil)
	if err != nil {
		return nil, err
	}
	if mediaType != "" {
		req.Header.Set("Accept", mediaType)
	}
	return s.api.Do(req, into)
}

// list is get for all pages of a list.
func list[T any](ctx context.Context, s *Session, path, mediaType string) (all []T, err error) {
	for page := 1; page != 0; {
		var items []T
		resp, err := s.get(ctx, fmt.Sprintf("%s?page=%d&per_page=%d", path, page, fullPages.PerPage), mediaType, &items)
		if err != nil {
			return nil, err
		}
		all, page = append(all, items...), resp.NextPage
	}
	return all, nil
}
