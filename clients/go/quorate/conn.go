package quorate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

// An attempt that takes longer is given up, so that a dead connection does not use up a call's whole time.
const longestAttempt = 5 * time.Second

// conn stands between the generated stubs and the replicas, so every call of the API gets its retries.
type conn struct {
	replicas  *replicas
	freshness freshness
	token     token
	timeout   time.Duration
	silence   time.Duration
}

// Invoke may repeat any call, because every call of the API is safe to repeat.
func (c *conn) Invoke(ctx context.Context, method string, request, answer any, options ...grpc.CallOption) error {
	waitEnd := time.Now().Add(waitOf(request))
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = waitEnd.Add(c.timeout)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	backoff := c.backoff()
	patience := min(longestAttempt, max(deadline.Sub(waitEnd)/time.Duration(backoff.replicas), firstPause))
	// The most telling error is the service's own refusal, or else the first failure to reach it.
	var refusal, unanswered error
	for timeouts := 0; ; {
		wait := max(0, time.Until(waitEnd))
		// The patience doubles once every replica has timed out, in case they are only slow.
		timeout := wait + patience<<min(timeouts/backoff.replicas, 10)
		err := c.freshness.invoke(withWait(request, wait), answer.(proto.Message), func(request proto.Message) error {
			return c.attempt(ctx, timeout, method, request, answer, options)
		})
		if !IsTransient(err) {
			return err
		}
		if status.Code(err) == codes.DeadlineExceeded {
			timeouts++
		}
		if isUnanswered(err) {
			unanswered = cmp.Or(unanswered, err)
		} else {
			refusal = err
		}
		if !sleep(ctx, backoff.after(err)) {
			return fmt.Errorf("%w: %w", ctx.Err(), cmp.Or(refusal, unanswered))
		}
	}
}

func (c *conn) attempt(ctx context.Context, timeout time.Duration, method string, request, answer any, options []grpc.CallOption) error {
	ctx, err := c.token.addTo(ctx)
	if err != nil {
		return err
	}
	replica, err := c.replicas.acquire()
	if err != nil {
		return err
	}
	defer replica.calls.Done()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	err = replica.Invoke(ctx, method, request, answer, options...)
	// A caller that cancels says nothing about the replica.
	if isOfReplica(err) && ctx.Err() != context.Canceled {
		c.replicas.moveOnFrom(replica)
	}
	if isUnanswered(err) {
		return fmt.Errorf("no answer from %s: %w", replica.address, err)
	}
	return err
}

func (c *conn) backoff() *backoff {
	return &backoff{replicas: len(c.replicas.addresses)}
}

// waitOf is the time that a request asks the service to take, which comes on top of the timeout.
func waitOf(request any) time.Duration {
	validate, _ := request.(*quoratev1.ValidateQuotaRequest)
	return max(0, validate.GetWait().AsDuration())
}

// withWait keeps a retry from starting the wait over.
func withWait(request any, left time.Duration) proto.Message {
	if waitOf(request) == 0 {
		return request.(proto.Message)
	}
	shortened := proto.CloneOf(request.(*quoratev1.ValidateQuotaRequest))
	shortened.Wait = durationpb.New(left)
	return shortened
}
