package gh

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
	"autonom/loop/git"
)

func repositoryOf(r *github.Repository, installation int64) task.Repository {
	return task.Repository{
		ID: r.GetID(), Installation: installation, Owner: r.GetOwner().GetLogin(), Name: r.GetName(),
		DefaultBranch: r.GetDefaultBranch(), CloneURL: r.GetCloneURL(),
	}
}

// A Session is access to one repository, with one token.
type Session struct {
	client *Client
	api    *github.Client
	repo   task.Repository
	token  string
}

// Repo returns the repository as it was last read.
func (s *Session) Repo() task.Repository { return s.repo }

// Remote returns the repository as git reaches it. Its header must reach no log, record or file.
func (s *Session) Remote() git.Remote {
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + s.token))
	return git.Remote{URL: s.repo.CloneURL, Header: "Authorization: Basic " + basic}
}

// Repository asks for the repository as it is now.
func (s *Session) Repository(ctx context.Context) (task.Repository, error) {
	r, _, err := s.api.Repositories.Get(ctx, s.repo.Owner, s.repo.Name)
	if s.repo.ID != 0 && (gone(err) || err == nil && r.GetID() != s.repo.ID) {
		r, err = s.byToken(ctx, cmp.Or(err, errRenamed))
	}
	if err != nil {
		return task.Repository{}, fmt.Errorf("reading %s: %w", s.repo, err)
	}
	s.repo = repositoryOf(r, s.repo.Installation)
	return s.repo, nil
}

var errRenamed = errors.New("its name is now another repository's")

// byToken finds a repository whose former name no longer leads to it. The token covers no other.
func (s *Session) byToken(ctx context.Context, missing error) (*github.Repository, error) {
	for r, err := range s.api.Apps.ListReposIter(ctx, new(fullPages)) {
		if err != nil || r.GetID() == s.repo.ID {
			return r, err
		}
	}
	return nil, missing
}

// CanWrite reports whether a person may push to the repository.
// GitHub's refusal to say is no answer, and gives an error that is worth another try.
func (s *Session) CanWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := s.api.Repositories.GetPermissionLevel(ctx, s.repo.Owner, s.repo.Name, url.PathEscape(login))
	if gone(err) {
		return false, nil
	}
	if Refused(err) {
		err = errors.New(Reason(err))
	}
	if err != nil {
		return false, fmt.Errorf("asking for the access of %s to %s: %w", login, s.repo, err)
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", nil
}
