package quorate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

// ReservationAnnotation goes on each new node, with the id of the reservation that it fills.
const ReservationAnnotation = "quorate.dev/reservation"

// ErrLost says that a reservation could not be renewed, so that its room may go to others.
var ErrLost = errors.New("the reservation is lost")

// Reserve holds room for all the asks, or for none. A denial is an answer whose Granted is false.
//
// If the request has no id, it makes one up, once for all its retries, so a lost answer never reserves
// twice. To retry after an error or a restart too, give your own, such as the UID of what needs the nodes.
func (c *Client) Reserve(ctx context.Context, request *quoratev1.ReserveRequest, options ...grpc.CallOption) (*quoratev1.ReserveResponse, error) {
	if request != nil && request.Id == "" {
		request = proto.CloneOf(request)
		request.Id = rand.Text()
	}
	return c.CapacityServiceClient.Reserve(ctx, request, options...)
}

// WhileRenewing renews a reservation for ttl, and keeps renewing it until work returns or ctx ends.
// It releases nothing, and returns the error of work.
//
// If the reservation ends meanwhile, or no renewal gets through for a whole ttl, the context of work is
// cancelled. Its cause, and the error if work then fails, is [ErrLost]. If the first renewal fails, work is
// not started, and the error is ErrLost only if the reservation has ended.
func (c *Client) WhileRenewing(ctx context.Context, reservation *quoratev1.Reservation, ttl time.Duration, work func(context.Context) error) error {
	if reservation == nil {
		return errors.New("there is no reservation to renew; a denial or a dry run has none")
	}
	if ttl <= 0 {
		return fmt.Errorf("the ttl must be more than zero, and is %v", ttl)
	}
	request := &quoratev1.RenewReservationRequest{Cluster: reservation.Cluster, Id: reservation.Id, Ttl: durationpb.New(ttl)}
	return whileRenewing(ctx, ttl, work, func(ctx context.Context) error {
		_, err := c.RenewReservation(ctx, request)
		return err
	})
}

func whileRenewing(ctx context.Context, ttl time.Duration, work, renew func(context.Context) error) error {
	// The ttl counts from before each call, to err on the safe side.
	renewed := time.Now()
	if err := renew(ctx); hasReason(err, "RESERVATION_ENDED", "RESERVATION_NOT_FOUND") {
		return fmt.Errorf("%w: %w", ErrLost, err)
	} else if err != nil {
		return fmt.Errorf("renewing the reservation: %w", err)
	}

	var renewer sync.WaitGroup
	defer renewer.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	renewer.Go(func() {
		// Renewing after a third of the ttl leaves the rest for riding out an outage.
		for sleep(ctx, time.Until(renewed.Add(ttl/3))) {
			held, stop := context.WithDeadline(ctx, renewed.Add(ttl))
			renewed = time.Now()
			if err := renew(held); err != nil && !hasEnded(ctx) {
				cancel(fmt.Errorf("%w: %w", ErrLost, err))
			}
			stop()
		}
	})

	err := work(ctx)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, ErrLost) && !errors.Is(err, ErrLost) {
		return errors.Join(cause, err)
	}
	return err
}
