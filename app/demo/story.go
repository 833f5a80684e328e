package demo

import (
	"context"
	_ "embed" // the sample
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"golang.org/x/tools/txtar"

	"autonom/app/githubtest"
)

//go:embed sample.txtar
var archive []byte

// A story is the bundled sample.
type story struct {
	repo    fs.FS
	issue   string // title, blank line, body
	builder string
}

func loadSample() (story, error) {
	files, err := txtar.FS(txtar.Parse(archive))
	if err != nil {
		return story{}, err
	}
	repo, repoErr := fs.Sub(files, "repo")
	issue, issueErr := fs.ReadFile(files, "issue.md")
	builder, builderErr := fs.ReadFile(files, "builder.sh")
	return story{repo, string(issue), string(builder)}, errors.Join(repoErr, issueErr, builderErr)
}

// play has a maintainer label the issue, and returns the draft that comes of it.
func (s story) play(ctx context.Context, hub *githubtest.Server, log *slog.Logger) (draft githubtest.Pull, err error) {
	repo, err := hub.CreateRepo(githubtest.RepoSpec{FullName: "example/till", FS: s.repo})
	if err != nil {
		return draft, err
	}
	repo.SetRole("maintainer", githubtest.Write)
	title, body, _ := strings.Cut(s.issue, "\n\n")
	issue := repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: title, Body: body})
	log.Info(fmt.Sprintf("A maintainer labels issue #%d, %q, with autonom.", issue, title))
	repo.Label("maintainer", issue, "autonom")

	if err := hub.WaitFor(ctx, func() bool { return len(repo.Pulls())+len(repo.Comments(issue)) > 0 }); err != nil {
		return draft, fmt.Errorf("waiting for the draft: %w", err)
	}
	pulls := repo.Pulls()
	if len(pulls) == 0 {
		return draft, fmt.Errorf("no draft was opened; the issue got this comment instead:\n%s", repo.Comments(issue)[0].Body)
	}
	return pulls[0], nil
}
