package gh

// This file reads the config that an organisation keeps in its .github repository.

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-github/v88/github"

	"autonom/loop/config"
)

const (
	// defaultsRepo is where GitHub itself looks for an account's defaults.
	defaultsRepo = ".github"
	// defaultsLifetime is how long a process goes by the defaults that it has read.
	defaultsLifetime = time.Minute
)

type knownDefaults struct {
	config.Defaults
	read time.Time
}

// Defaults gives the config in the .github repository of the repository's owner.
// There are none if that is private, and the App is not installed there or this is a job.
func (s *Session) Defaults(ctx context.Context) (config.Defaults, error) {
	owner := strings.ToLower(s.repo.Owner)
	if strings.EqualFold(s.repo.Name, defaultsRepo) {
		s.client.defaults.Delete(owner) // A push that changes them leads here.
		return config.Defaults{}, nil
	}
	cached, _ := s.client.defaults.Load(owner)
	known, _ := cached.(knownDefaults)
	if time.Since(known.read) < defaultsLifetime {
		return known.Defaults, nil
	}
	defaults, err := s.readDefaults(ctx)
	if err != nil {
		return defaults, fmt.Errorf("reading the defaults in %s/%s: %w", s.repo.Owner, defaultsRepo, err)
	}
	s.client.defaults.Store(owner, knownDefaults{defaults, time.Now()})
	return defaults, nil
}

func (s *Session) readDefaults(ctx context.Context) (none config.Defaults, err error) {
	scope := github.InstallationTokenOptions{Repositories: []string{defaultsRepo}, Permissions: &github.InstallationPermissions{Contents: new("read")}}
	api, _, err := s.client.mint(ctx, s.repo.Installation, scope)
	if Refused(err) {
		api = s.api // Any token reads a public repository.
	} else if err != nil {
		return none, err
	}
	repo, _, err := api.Repositories.Get(ctx, s.repo.Owner, defaultsRepo)
	if err != nil {
		return none, unlessGone(err)
	}
	// After a rename or a transfer, the old name leads to a repository that no longer speaks for the owner.
	if !strings.EqualFold(repo.GetFullName(), s.repo.Owner+"/"+defaultsRepo) {
		return none, nil
	}
	for _, name := range config.Paths() {
		file, _, _, err := api.Repositories.GetContents(ctx, s.repo.Owner, defaultsRepo, name, nil)
		if unlessGone(err) != nil {
			return none, err
		}
		if file != nil {
			text, err := file.GetContent()
			return config.Defaults{Repo: repo.GetFullName(), File: name, Text: config.Text([]byte(text))}, err
		}
	}
	return none, nil
}

func unlessGone(err error) error {
	if gone(err) {
		return nil
	}
	return err
}
