package app

import (
	"autonom/app/internal/ci"
	"autonom/app/internal/gh"
	"autonom/loop/forge"
)

// Forge gives a local command the GitHub whose API is at githubURL, which is github.com if that is empty.
// The token may be empty. origin is the address of the repository itself, whose CI is read if it is on that GitHub.
func Forge(githubURL, token, origin string) (forge.Forge, error) {
	f, err := gh.LocalForge(githubURL, token, origin)
	return ci.Forge(f), err
}
