package evidence

// A Phase is what a run is doing: one of those below, or the phase in which its builder has been called.
type Phase string

// The phases in which no builder is waited for.
const (
	Preflight Phase = "preflight"
	Checking  Phase = "check"
)
