package task

import "autonom/evidence"

// Conclusion is the result of autonom's own check run. Only a verified commit succeeds.
func Conclusion(rec *evidence.Record) string {
	switch {
	case rec.Verdict == evidence.Verified:
		return "success"
	case rec.Verdict == evidence.NeedsReview:
		return "neutral"
	case rec.Verdict == evidence.NeedsDecision:
		return "action_required"
	case rec.StopReason == evidence.StopCancelled:
		return "cancelled"
	}
	return "failure"
}
