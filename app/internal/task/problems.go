package task

// This file holds the problems that the App adds to a record.

import "autonom/evidence"

const askOperator = "Ask the operator of the autonom server to read its log, then " + ReplyRetry + "."

// The problems whose words do not depend on GitHub's answers.
var (
	Crashing = evidence.Problem{
		What: "autonom crashed again and again during this run. This card shows what had been saved by then.",
		Next: askOperator,
	}
	NotFetched = evidence.Problem{
		What: "The repository could not be fetched.",
		Next: askOperator,
	}
	EmptyRepository = evidence.Problem{
		What: "The default branch has no commit to start from.",
		Next: "Push a first commit, then " + ReplyRetry + ".",
	}
	ChangesWorkflows = evidence.Problem{
		What: "The change touches `.github/workflows`, which autonom never pushes.",
		Next: "Read the diff. If you want it, a person has to push it.",
	}
	EarlierWorkKept = evidence.Problem{
		What: "This run changed nothing, so the branch keeps the earlier run's work.",
		Next: "To try once more, " + ReplyRetry + ".",
	}
)
