package check

import (
	"crypto/sha256"
	"hash"
	"io"
	"sync"

	"autonom/evidence/report"
)

// maxLog is how much of a check's output is kept, from its start and its end.
const maxLog = 1 << 20

// output takes a command's two streams, keeps a bounded log and picks out diagnostics.
type output struct {
	mu          sync.Mutex
	log         report.Log
	hash        hash.Hash
	lines       report.Lines
	diagnostics []report.Diagnostic
}

func newOutput(place report.Place) *output {
	o := &output{log: report.Log{Limit: maxLog}, hash: sha256.New()}
	o.lines.Each = func(line []byte) {
		if len(o.diagnostics) < report.MaxDiagnostics {
			if d, ok := place.Diagnostic(string(line)); ok {
				o.diagnostics = append(o.diagnostics, d)
			}
		}
	}
	return o
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.lines.Write(p)
	o.hash.Write(p)
	return o.log.Write(p)
}

func (o *output) digest() [sha256.Size]byte { return [sha256.Size]byte(o.hash.Sum(nil)) }

// finish returns the log so far, and the diagnostics that it has not returned before.
func (o *output) finish() (log string, diagnostics []report.Diagnostic) {
	o.lines.Flush()
	diagnostics, o.diagnostics = o.diagnostics, nil
	return o.log.String(), diagnostics
}

// A lineEnder can end a stream's last line, which frees it from every reader that waits for whole lines.
type lineEnder struct {
	to   io.Writer
	open bool
}

func (l *lineEnder) Write(p []byte) (int, error) {
	if len(p) > 0 {
		l.open = p[len(p)-1] != '\n'
	}
	return l.to.Write(p)
}

func (l *lineEnder) end() {
	if _, direct := l.to.(*output); l.open && !direct {
		_, _ = l.Write([]byte("\n"))
	}
}
