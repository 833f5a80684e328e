package bump

import "autonom/evidence"

// Findings says what a person must look at in a bump.
func Findings([]evidence.Member, string) (findings []evidence.Finding, gaps []string) {
	return []evidence.Finding{{Kind: "dependency_not_analysed", Severity: evidence.Review}}, nil
}
