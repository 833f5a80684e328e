package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// pipeCapacity is the most that a pipe can hold unread, at Linux's default ceiling.
const pipeCapacity = 1 << 20

// output passes on a command's two streams, and stops the command when they pass their shared limit.
type output struct {
	stop   context.CancelCauseFunc
	excess Excess

	mu      sync.Mutex
	left    int64
	flooded bool
	err     error
}

func (o *output) copy(w io.Writer, pipe *os.File) {
	buf := make([]byte, 32<<10)
	for late := false; ; {
		n, err := pipe.Read(buf)
		o.write(w, buf[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) && !late {
			// A slow writer can use up the deadline while the end of the output still sits in the pipe.
			late, buf = true, make([]byte, pipeCapacity)
			_ = pipe.SetReadDeadline(time.Now().Add(grace))
		} else if err != nil || late {
			return
		}
	}
}

func (o *output) write(w io.Writer, p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if int64(len(p)) > o.left {
		p, o.flooded = p[:o.left], true
		o.stop(o.excess)
	}
	o.left -= int64(len(p))
	if w != nil && o.err == nil && len(p) > 0 {
		_, o.err = w.Write(p)
		if o.err != nil {
			o.stop(o.err)
		}
	}
}

func sameWriter(a, b io.Writer) bool {
	return a != nil && reflect.ValueOf(a).Comparable() && a == b
}
