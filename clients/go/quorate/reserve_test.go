package quorate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

func TestALostAnswerReservesOnlyOnce(t *testing.T) {
	lost := false
	client := aClient(t, Options{DialOptions: intercepting(func(_ context.Context, _ any, send func() error) error {
		if err := send(); err != nil || lost {
			return err
		}
		lost = true
		return status.Error(codes.Unavailable, "the connection broke")
	})})
	request := someNodes(t, "")
	expect(t, "granted", must(client.Reserve(t.Context(), request)).Granted, true)
	expect(t, "the caller's request", request.Id, "")

	ours := 0
	for _, each := range must(client.ListReservations(t.Context(), &quoratev1.ListReservationsRequest{})).Reservations {
		if each.Autoscaler == t.Name() {
			ours++
		}
	}
	expect(t, "reservations", ours, 1)
}

func TestWorkStartsAfterARenewalAndStopsWhenTheReservationIsLost(t *testing.T) {
	client, request := aClient(t, Options{}), someNodes(t, "slow")
	request.Ttl = durationpb.New(10 * time.Minute)
	reservation := must(client.Reserve(t.Context(), request)).Reservation

	expect(t, "error", client.WhileRenewing(t.Context(), reservation, time.Hour, func(ctx context.Context) error {
		renewed := must(client.GetReservation(ctx, &quoratev1.GetReservationRequest{Cluster: "local", Id: "slow"})).Reservation
		expect(t, "held for an hour", renewed.ExpireTime.AsTime().Sub(renewed.CreateTime.AsTime()) >= time.Hour, true)
		return nil
	}), nil)

	err := client.WhileRenewing(t.Context(), reservation, 300*time.Millisecond, func(ctx context.Context) error {
		must(client.ReleaseReservation(t.Context(), &quoratev1.ReleaseReservationRequest{Cluster: "local", Id: "slow"}))
		<-ctx.Done()
		return ctx.Err()
	})
	expect(t, "lost", errors.Is(err, ErrLost), true)

	err = client.WhileRenewing(t.Context(), reservation, time.Hour, func(context.Context) error { panic("the work started") })
	expect(t, "reason", Reason(err), "RESERVATION_ENDED")
	expect(t, "lost before the start", errors.Is(err, ErrLost), true)
}

func TestACallersMistakeIsNoLostReservation(t *testing.T) {
	client := aClient(t, Options{})
	reservation := must(client.Reserve(t.Context(), someNodes(t, ""))).Reservation
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, each := range []struct {
		ctx       context.Context
		ttl       time.Duration
		complaint string
	}{
		{t.Context(), 0, "more than zero"},
		{t.Context(), 720 * time.Hour, "InvalidArgument"},
		{cancelled, time.Minute, "context canceled"},
	} {
		err := client.WhileRenewing(each.ctx, reservation, each.ttl, func(context.Context) error { panic("the work started") })
		if errors.Is(err, ErrLost) || !strings.Contains(fmt.Sprint(err), each.complaint) {
			t.Errorf("got %v, want %q", err, each.complaint)
		}
	}
}

func TestRenewalKeepsTimeAndGivesUpWhenTheTTLHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var times []time.Duration
		err := whileRenewing(t.Context(), 3*time.Minute,
			func(ctx context.Context) error {
				<-ctx.Done()
				return context.Cause(ctx)
			},
			func(ctx context.Context) error {
				if times = append(times, time.Since(start)); len(times) <= 3 {
					return nil
				}
				<-ctx.Done()
				return ctx.Err()
			})
		expect(t, "renewals", fmt.Sprint(times), "[0s 1m0s 2m0s 3m0s]")
		expect(t, "lost", errors.Is(err, ErrLost), true)
		expect(t, "lost after", time.Since(start), 5*time.Minute)
	})
}

func TestRenewalEndsWithTheContextOrTheWork(t *testing.T) {
	for _, timeout := range []time.Duration{90 * time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			renewals, failure := 0, errors.New("out of stock")
			err := whileRenewing(ctx, 3*time.Minute,
				func(context.Context) error { time.Sleep(150 * time.Second); return failure },
				func(context.Context) error { renewals++; return nil })
			time.Sleep(time.Hour)
			expect(t, "error", err, failure)
			expect(t, "renewals", renewals, map[time.Duration]int{90 * time.Second: 2, time.Hour: 3}[timeout])
		})
	}
}

// These have the form of their namesakes in k8s.io/api. "npm run test:go" also uses the real ones.
type (
	resourceName string
	resourceList map[resourceName]quantity
	quantity     struct{ text string }
)

func (q *quantity) String() string { return q.text }

func TestAnAskLikeANodeLeavesOutWhatIsItsOwn(t *testing.T) {
	labels := map[string]string{"pool": "gpu", "kubernetes.io/hostname": "a", ReservationAnnotation: "old"}
	ask := AskLike(labels, resourceList{"cpu": {"4"}, "memory": {"16Gi"}}, 3)
	expect(t, "ask", fmt.Sprint(ask.Count, ask.Node.Labels, ask.Node.Capacity), "3 map[pool:gpu] map[cpu:4 memory:16Gi]")
	expect(t, "the node's labels", len(labels), 3)
}
