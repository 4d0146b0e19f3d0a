package quorate

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// backoff gives pauses that grow, with jitter so that clients which failed together do not return together.
type backoff struct {
	replicas int
	tried    int
	last     time.Duration
}

// after is zero while another replica, which may do better, is still to be tried.
func (b *backoff) after(err error) time.Duration {
	if b.tried++; isOfReplica(err) && b.tried < b.replicas {
		return 0
	}
	b.tried, b.last = 0, min(max(2*b.last, firstPause), longestPause)
	return b.last/2 + rand.N(b.last/2)
}

func (b *backoff) reset() {
	b.tried, b.last = 0, 0
}

// sleep reports whether the context is still live afterwards.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return !hasEnded(ctx)
}

// hasEnded also looks at the deadline, since the service may report that it has passed before our timer does.
func hasEnded(ctx context.Context) bool {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}
