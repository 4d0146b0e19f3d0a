package quorate

import (
	"context"
	"fmt"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

func TestAWatchLeavesASilentReplicaAndMissesNothing(t *testing.T) {
	t.Parallel()
	first, writer := aProxy(t), aClient(t, Options{})
	client := aClient(t, Options{Addresses: []string{first.address, setting(t, "TEST_SERVER")}})
	client.conn.silence = 2 * time.Second

	var seen []string
	request := &quoratev1.WatchRequest{Kinds: []quoratev1.Kind{quoratev1.Kind_KIND_RESERVATION}, ChangesOnly: true}
	for update, err := range client.Watch(t.Context(), request) {
		expect(t, "error", err, nil)
		expect(t, "reset", update.Reset, false)
		if !first.hangs.Swap(true) {
			must(writer.Reserve(t.Context(), someNodes(t, "during")))
		}
		for _, change := range update.Changes {
			if reservation := change.GetReservation(); reservation.Autoscaler == t.Name() {
				seen = append(seen, reservation.Id)
				must(writer.Reserve(t.Context(), someNodes(t, "after")))
			}
		}
		if len(seen) >= 2 {
			break
		}
	}
	expect(t, "changes", fmt.Sprint(seen), "[during after]")
	expect(t, "the caller's request", request.Cursor, "")
}

var quotasOfLocal = &quoratev1.WatchRequest{Cluster: "local", Kinds: []quoratev1.Kind{quoratev1.Kind_KIND_QUOTA}}

func firstUpdate(t *testing.T, client *Client, request *quoratev1.WatchRequest) (Update, error) {
	for update, err := range client.Watch(t.Context(), request) {
		return update, err
	}
	panic("the watch has ended")
}

func TestAWatchStartsAgainWhenItsCursorIsOutOfRange(t *testing.T) {
	request := &quoratev1.WatchRequest{Cluster: "local", Kinds: quotasOfLocal.Kinds, Cursor: anotherHistory(t)}
	update := must(firstUpdate(t, aClient(t, Options{}), request))
	expect(t, "reset", update.Reset, true)
	expect(t, "quotas", len(update.Changes), 3)
}

// brokenOff gives its first message without the cursor, like a part of a large state, and then fails.
type brokenOff struct {
	grpc.ClientStream
	received bool
}

func (s *brokenOff) RecvMsg(message any) error {
	if s.received {
		return status.Error(codes.Unavailable, "the connection broke")
	}
	err := s.ClientStream.RecvMsg(message)
	s.received, message.(*quoratev1.WatchResponse).Cursor = true, ""
	return err
}

func TestAWatchDropsAnUpdateThatWasBrokenOff(t *testing.T) {
	broken := false
	client := aClient(t, Options{DialOptions: []grpc.DialOption{grpc.WithStreamInterceptor(
		func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, desc, conn, method, options...)
			if err != nil || broken {
				return stream, err
			}
			broken = true
			return &brokenOff{ClientStream: stream}, nil
		})}})
	update := must(firstUpdate(t, client, quotasOfLocal))
	expect(t, "reset", update.Reset, true)
	expect(t, "quotas", len(update.Changes), 3)
}

func TestHowAWatchEnds(t *testing.T) {
	client := aClient(t, Options{})
	_, err := firstUpdate(t, client, &quoratev1.WatchRequest{Cursor: "nonsense"})
	expect(t, "with a bad request", Reason(err), "INVALID_FIELD")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, err := range client.Watch(ctx, quotasOfLocal) {
		expect(t, "with its context", err, nil)
		cancel()
	}

	for _, err = range client.Watch(t.Context(), quotasOfLocal) {
		client.Close()
	}
	expect(t, "with the client", err, ErrClosed)
}
