package evidence

// A Merge is a merge of the base into a task's branch, whose conflicts a run is to resolve.
type Merge struct {
	// Tip is the branch's commit before the merge.
	Tip       string   `json:"tip"`
	Conflicts []string `json:"conflicts"`
}

// The kinds of finding about a merge.
const (
	ConflictMarker = "conflict_marker"
	MergeDropped   = "merge_dropped"
)

// Resolve makes the round one that resolves conflicts. It starts from a commit that still holds them, and that is never published.
func (r *Round) Resolve(merge Merge, conflicted string) {
	r.Merge, r.Start, r.ProofOnly, r.AddExam = &merge, conflicted, false, false
}
