package loop

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"autonom/evidence"
	"autonom/evidence/redact"
)

// A journal is a run's only way out, and redacts whatever passes.
//
// Only spent and progress may be called from other goroutines than the run's, and they never read the record.
type journal struct {
	rec      *evidence.Record
	redactor *redact.Redactor
	print    func(string)
	store    func(*evidence.Record) error
	// transcript is nil unless the job saves outputs.
	transcript *transcript
	printing   sync.Mutex

	storing sync.Mutex
	spend   evidence.Spend
	// stored is the copy that was saved last. For a resumed run it is at first the interrupted one's.
	stored *evidence.Record
	// behind is set until a resumed run has caught up with its saved record, which knows more.
	behind bool
}

func (j *journal) redacted() *evidence.Record { return j.redactor.Record(j.rec) }

// save stores the record. A failure is told, but ends nothing: the work is still worth handing over.
func (j *journal) save() {
	j.storing.Lock()
	defer j.storing.Unlock()
	j.rec.Spend = j.spend
	if j.store != nil && !j.behind {
		j.write(j.redacted())
	}
}

// enter stores that the run has begun a phase.
func (j *journal) enter(phase evidence.Phase) {
	j.rec.Phase = phase
	j.save()
}

// spent stores the last record again, with what the run has spent by now.
func (j *journal) spent(total evidence.Spend) {
	j.storing.Lock()
	defer j.storing.Unlock()
	j.spend = total
	if j.store != nil && j.stored != nil {
		rec := *j.stored
		rec.Spend = total
		j.write(j.redactor.Record(&rec))
	}
}

func (j *journal) write(rec *evidence.Record) {
	j.stored = rec
	if err := j.store(rec); err != nil {
		j.progress("the record could not be saved: %v", err)
	}
}

// caughtUp notes that a resumed run knows as much as its saved record.
func (j *journal) caughtUp() {
	if j.behind {
		j.behind = false
		j.save()
	}
}

// progress tells of a step. Control characters go first, since a terminal would obey them.
func (j *journal) progress(format string, args ...any) {
	if j.print == nil && j.transcript == nil {
		return
	}
	line := j.redactor.String(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, j.redactor.String(fmt.Sprintf(format, args...))))
	j.printing.Lock()
	defer j.printing.Unlock()
	j.transcript.step(line)
	if j.print != nil {
		j.print(line)
	}
}
