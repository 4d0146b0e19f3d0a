package quorate

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The service sends something on every stream at least every 10 seconds.
const longestSilence = 15 * time.Second

var errSilent = status.Error(codes.DeadlineExceeded, "the service has gone silent")

// NewStream opens one stream, with no retry. If it fails or goes silent, the next goes to another replica.
func (c *conn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, err := c.token.addTo(ctx)
	if err != nil {
		return nil, err
	}
	replica, err := c.replicas.acquire()
	if err != nil {
		return nil, err
	}
	s := &stream{conn: c, replica: replica}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(s.ctx, replica.calls.Done)

	err = s.await(min(longestAttempt, c.silence), func() (err error) {
		s.ClientStream, err = replica.NewStream(s.ctx, desc, method, options...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

type stream struct {
	grpc.ClientStream
	conn    *conn
	replica *replica
	ctx     context.Context
	cancel  context.CancelCauseFunc
}

func (s *stream) RecvMsg(message any) error {
	return s.await(s.conn.silence, func() error { return s.ClientStream.RecvMsg(message) })
}

// await times only the wait for the service, because the time that the reader takes is not the service's silence.
func (s *stream) await(patience time.Duration, step func() error) error {
	watchdog := time.AfterFunc(patience, func() { s.cancel(errSilent) })
	err := step()
	watchdog.Stop()
	if err == nil {
		return nil
	}
	isSilent := errors.Is(context.Cause(s.ctx), errSilent)
	if isSilent {
		err = errSilent
	}
	if isSilent || isOfReplica(err) && s.ctx.Err() == nil {
		s.conn.replicas.moveOnFrom(s.replica)
	}
	s.cancel(nil)
	return err
}

// endAsOutage is for streams that should go on for ever, whose end is an outage like any other.
func endAsOutage(err error) error {
	if errors.Is(err, io.EOF) {
		return status.Error(codes.Unavailable, "the stream ended")
	}
	return err
}
