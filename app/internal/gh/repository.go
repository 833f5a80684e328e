package gh

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"

	"github.com/google/go-github/v88/github"
)

// A Repository is one that the App is installed on.
type Repository struct {
	ID            int64  `json:"id"`
	Installation  int64  `json:"installation"`
	Owner         string `json:"owner"`
	Name          string `json:"name"`
	DefaultBranch string `json:"default_branch"`
	CloneURL      string `json:"clone_url"`
}

func (r Repository) String() string { return r.Owner + "/" + r.Name }

func repositoryOf(r *github.Repository, installation int64) Repository {
	return Repository{
		ID: r.GetID(), Installation: installation, Owner: r.GetOwner().GetLogin(), Name: r.GetName(),
		DefaultBranch: r.GetDefaultBranch(), CloneURL: r.GetCloneURL(),
	}
}

// A Session is access to one repository, with one token.
type Session struct {
	client *Client
	api    *github.Client
	repo   Repository
	token  string
}

// Token returns the password for git. It must reach no log, record or file.
func (s *Session) Token() string { return s.token }

// Repository asks for the repository as it is now.
func (s *Session) Repository(ctx context.Context) (Repository, error) {
	r, _, err := s.api.Repositories.Get(ctx, s.repo.Owner, s.repo.Name)
	if err != nil {
		return Repository{}, fmt.Errorf("reading %s: %w", s.repo, err)
	}
	s.repo = repositoryOf(r, s.repo.Installation)
	return s.repo, nil
}

// ReadFile returns a file of the default branch. The error is fs.ErrNotExist
// if there is none, and fs.ErrInvalid if it is no file or larger than 1 MB.
func (s *Session) ReadFile(ctx context.Context, path string) ([]byte, error) {
	file, _, _, err := s.api.Repositories.GetContents(ctx, s.repo.Owner, s.repo.Name, path, nil)
	switch {
	case gone(err):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, fmt.Errorf("reading %s of %s: %w", path, s.repo, err)
	case file == nil:
		return nil, fs.ErrInvalid
	}
	text, err := file.GetContent()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fs.ErrInvalid, err)
	}
	return []byte(text), nil
}

// CanWrite reports whether a person may push to the repository.
// It is false when GitHub refuses to say.
func (s *Session) CanWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := s.api.Repositories.GetPermissionLevel(ctx, s.repo.Owner, s.repo.Name, url.PathEscape(login))
	if err != nil && !Refused(err) {
		return false, fmt.Errorf("asking for the access of %s to %s: %w", login, s.repo, err)
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", nil
}
