package gh

// This file writes autonom's own check run.

import (
	"context"
	"fmt"

	"github.com/google/go-github/v88/github"

	"autonom/evidence/annotate"
)

// maxAnnotations is how many GitHub takes in one request.
const maxAnnotations = 50

// A Check is autonom's verdict on one commit. With no Conclusion it is in progress.
type Check struct {
	Commit, Conclusion, Title, Summary, URL string
	// Issue is set for a check that is no verdict, and only shows the progress of that issue's run.
	Issue int
	// ExternalID comes back in the event of a click on "Re-run".
	ExternalID  string
	Annotations []annotate.Annotation
}

func (c Check) name() string {
	if c.Issue != 0 {
		return fmt.Sprint(progressPrefix, c.Issue)
	}
	return checkName
}

// SetCheck posts autonom's check run. If one may be there already, it is looked for and changed.
func (s *Session) SetCheck(ctx context.Context, c Check, mayExist bool) (err error) {
	var existing *github.CheckRun
	if mayExist {
		if _, existing, err = s.checkRuns(ctx, c.Commit, c.name()); err != nil {
			return err
		}
	}
	if shown := existing.GetOutput(); existing.GetConclusion() == c.Conclusion && shown.GetTitle() == c.Title && shown.GetSummary() == c.Summary {
		return nil
	}
	status, conclusion := "completed", &c.Conclusion
	if c.Conclusion == "" {
		status, conclusion = "in_progress", nil
	}
	output := &github.CheckRunOutput{Title: &c.Title, Summary: &c.Summary, Annotations: annotationsOf(c.Annotations)}
	// GitHub takes back neither a completed check run nor an annotation, so a new run takes the old one's place.
	reopens := conclusion == nil && existing.GetStatus() == "completed"
	if existing == nil || reopens || existing.GetOutput().GetAnnotationsCount() > 0 {
		_, _, err = s.api.Checks.CreateCheckRun(ctx, s.repo.Owner, s.repo.Name, github.CreateCheckRunOptions{
			Name: c.name(), HeadSHA: c.Commit, Status: &status, Conclusion: conclusion, DetailsURL: &c.URL, ExternalID: &c.ExternalID, Output: output,
		})
	} else {
		_, _, err = s.api.Checks.UpdateCheckRun(ctx, s.repo.Owner, s.repo.Name, existing.GetID(), github.UpdateCheckRunOptions{
			Name: c.name(), Status: &status, Conclusion: conclusion, DetailsURL: &c.URL, ExternalID: &c.ExternalID, Output: output,
		})
	}
	if err != nil {
		return fmt.Errorf("posting the check of %s in %s: %w", c.Commit, s.repo, err)
	}
	return nil
}

// annotationsOf marks the lines that fail the gate. The rest is on the card, so that a sound change stays quiet.
func annotationsOf(list []annotate.Annotation) (marks []*github.CheckRunAnnotation) {
	for _, a := range annotate.Errors(list) {
		if a.Placed && len(marks) < maxAnnotations {
			marks = append(marks, &github.CheckRunAnnotation{
				Path: &a.File, StartLine: &a.Line, EndLine: &a.Line, AnnotationLevel: new("failure"), Title: new(a.Title()), Message: new(a.Text()),
			})
		}
	}
	return marks
}
