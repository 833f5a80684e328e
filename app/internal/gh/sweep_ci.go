package gh

// This file notices that a commit's CI has changed, which changes no issue or pull request.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"

	"autonom/app/internal/task"
	"autonom/evidence"
)

// A Glance is a commit's CI, in as much detail as tells whether it needs reading.
type Glance struct {
	// Digest changes with any job's result. It is empty while there is no job.
	Digest string
	Red    bool
}

type taggedGlance struct {
	Glance
	etag string
}

// CI glances at the first page of a commit's check runs and of its statuses. While those stay the same, asking is free.
func (s *Survey) CI(ctx context.Context, repo task.Repository, commit string) (whole Glance, err error) {
	for _, list := range []string{"check-runs", "status"} {
		part, err := s.glance(ctx, fmt.Sprintf("repos/%s/commits/%s/%s?per_page=100", repo, commit, list))
		if err != nil && !Refused(err) {
			return whole, fmt.Errorf("looking at the CI of %s in %s: %w", commit, repo, err)
		}
		whole = Glance{whole.Digest + part.Digest, whole.Red || part.Red}
	}
	return whole, nil
}

func (s *Survey) glance(ctx context.Context, path string) (Glance, error) {
	stored, _ := s.glances.Load(path)
	last, _ := stored.(taggedGlance)
	type result struct {
		ID                              int64
		Name, Status, Conclusion, State string
	}
	var page struct {
		CheckRuns []result `json:"check_runs"`
		Statuses  []result
	}
	etag, err := s.getIfChanged(ctx, path, last.etag, &page)
	if err != nil || etag != "" && etag == last.etag {
		return last.Glance, err
	}
	now := taggedGlance{etag: etag}
	for _, r := range append(page.CheckRuns, page.Statuses...) {
		if !isOurs(r.Name) {
			now.Digest = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, now.Digest, r)))
			now.Red = now.Red || conclusions[r.Conclusion+r.State] == evidence.Failed
		}
	}
	s.glances.Store(path, now)
	return now.Glance, nil
}

// getIfChanged reads a page into to, unless it still has the known tag. It returns the page's tag.
func (s *Survey) getIfChanged(ctx context.Context, path, known string, to any) (etag string, err error) {
	req, err := s.api.NewRequest(ctx, http.MethodGet, path, nil)
	if err != nil {
		return "", err
	}
	if known != "" {
		req.Header.Set("If-None-Match", known)
	}
	resp, err := s.api.Do(req, to)
	if resp != nil && resp.StatusCode == http.StatusNotModified {
		return known, nil
	}
	if err != nil {
		return "", err
	}
	return resp.Header.Get("ETag"), nil
}
