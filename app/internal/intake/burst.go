package intake

import (
	"context"
	"sync"
	"time"
)

const (
	// A burst is more than burstSize deliveries within burstWindow.
	burstSize, burstWindow = 40, 200 * time.Millisecond
	// maxYield is how long an event waits for a burst to end.
	maxYield = 5 * time.Second
)

// A Burst lets the handling of events give way to storing them. An event can wait; a delivery that times out is lost.
type Burst struct {
	mu    sync.Mutex
	begun time.Time // of the present window
	count int
	until time.Time
}

func (b *Burst) arrived() {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if now.Sub(b.begun) > burstWindow {
		b.begun, b.count = now, 0
	}
	b.count++
	if b.count > burstSize {
		b.until = now.Add(2 * burstWindow)
	}
}

// Yield returns once there is no burst, or after maxYield.
func (b *Burst) Yield(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxYield)
	defer cancel()
	for ctx.Err() == nil {
		b.mu.Lock()
		wait := time.Until(b.until)
		b.mu.Unlock()
		if wait <= 0 {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}
