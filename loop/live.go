package loop

// This file shows what a builder prints while it is still at work.

import (
	"io"
	"strings"
	"sync"
	"time"

	"autonom/evidence/report"
	"autonom/loop/internal/builder"
)

const (
	// liveInterval is how often a working builder's output is saved, if there is more of it.
	liveInterval = 2 * time.Second
	// maxLive is how many bytes of its start and its end are.
	maxLive = 128 << 10
)

// A liveLog is written by a builder while another goroutine reads it.
type liveLog struct {
	mu  sync.Mutex
	log report.Log
}

func (l *liveLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log.Write(p)
}

// wholeLines leaves out a line that has not ended, which could hold half a secret.
func (l *liveLog) wholeLines() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := l.log.String()
	return text[:strings.LastIndexByte(text, '\n')+1]
}

// watchBuilder saves what is written to live as the run's LiveOutput. stop takes that away again,
// since only the end of a cycle tells whether its output may be kept.
func (r *run) watchBuilder(phase builder.Phase) (live io.Writer, stop func()) {
	if r.transcript == nil {
		return io.Discard, func() {}
	}
	log := &liveLog{log: report.Log{Limit: maxLive}}
	shown := Output{Kind: LiveOutput, Cycle: r.transcript.cycle, Name: builderOutputName(phase)}
	show := func(text string) {
		if text != shown.Text {
			shown.Text = text
			_ = r.job.SaveOutputs([]Output{shown}) // The whole output is saved later, and a failure is told then.
		}
	}
	ended := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for clock := time.Tick(liveInterval); ; {
			select {
			case <-clock:
				show(r.clean(log.wholeLines()))
			case <-ended:
				show("")
				return
			}
		}
	})
	return log, func() {
		close(ended)
		watcher.Wait()
	}
}
