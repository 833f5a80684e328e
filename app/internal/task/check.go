package task

import "autonom/evidence"

// Conclusion is the result of autonom's own check run, in GitHub's words. It is empty while the check waits for CI.
// A required check lets "success" and "neutral" through, so only a change that passes the gate gets those.
func Conclusion(rec *evidence.Record) string {
	judged := *rec
	judged.Conclude() // An old record has no gate.
	ci := rec.CI
	switch {
	case judged.StopReason == evidence.StopCancelled:
		return "cancelled"
	case judged.Verdict == evidence.Stopped, judged.Verdict == evidence.Blocked:
		return "failure"
	case judged.Verdict == evidence.NeedsDecision, len(rec.Publication.Conflicts) > 0:
		return "action_required"
	case ci != nil && ci.Awaited:
		return ""
	case judged.Gate != evidence.GatePass, ci != nil && ci.State == evidence.CIAwaitsApproval:
		return "action_required"
	case judged.Verdict == evidence.Verified:
		return "success"
	}
	return "neutral"
}
