package gh

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v88/github"

	"autonom/evidence"
)

const (
	// packagesPerRequest keeps a request's address short enough for any server.
	packagesPerRequest = 50
	// maxAdvisoryPages bounds one such list.
	maxAdvisoryPages = 10
)

// advisoryEcosystems gives GitHub's name for each ecosystem of which it has advisories.
var advisoryEcosystems = map[string]string{"go": "go", "npm": "npm", "python": "pip", "cargo": "rust", "actions": "actions"}

// Advisories lists the reviewed advisories and the reports of malware that affect any of the packages, once for each range of versions.
func (f *Forge) Advisories(ctx context.Context, ecosystem string, packages []string) (found []evidence.Advisory, err error) {
	theirs, covered := advisoryEcosystems[ecosystem]
	if !covered {
		return nil, fmt.Errorf("GitHub has no advisories for %s", ecosystem)
	}
	session, err := f.Session(ctx)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(packages, packagesPerRequest) {
		for _, kind := range []string{"reviewed", "malware"} {
			query := &github.ListGlobalSecurityAdvisoriesOptions{Type: &kind, Ecosystem: &theirs, Affects: new(strings.Join(some, ",")), IsWithdrawn: new(false)}
			listed, err := session.advisories(ctx, query)
			if err != nil {
				return nil, forCard(err)
			}
			for _, a := range listed {
				found = append(found, rangesOf(a, theirs)...)
			}
		}
	}
	return found, nil
}

func (s *Session) advisories(ctx context.Context, query *github.ListGlobalSecurityAdvisoriesOptions) (all []*github.GlobalSecurityAdvisory, err error) {
	query.PerPage = fullPages.PerPage
	for range maxAdvisoryPages {
		page, resp, err := s.api.SecurityAdvisories.ListGlobalSecurityAdvisories(ctx, query)
		if err != nil {
			return nil, err
		}
		all, query.After = append(all, page...), resp.After
		if query.After == "" {
			return all, nil
		}
	}
	return nil, fmt.Errorf("there are more than %d", len(all))
}

func rangesOf(a *github.GlobalSecurityAdvisory, ecosystem string) (ranges []evidence.Advisory) {
	for _, v := range a.Vulnerabilities {
		if v.GetPackage().GetEcosystem() == ecosystem {
			ranges = append(ranges, evidence.Advisory{
				ID: a.GetGHSAID(), Severity: a.GetSeverity(), Summary: a.GetSummary(), Malware: a.GetType() == "malware",
				Package: v.GetPackage().GetName(), Versions: v.GetVulnerableVersionRange(), Functions: v.VulnerableFunctions,
			})
		}
	}
	return ranges
}
