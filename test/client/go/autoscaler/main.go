// An autoscaler in a module of its own. It reserves, renews, judges quotas and watches until it is
// interrupted, and prints a line for all that it sees.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
	"quorate.invalid/client/quorate"
)

const ttl = 45 * time.Second

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := quorate.New(quorate.Options{Addresses: os.Args[1:], Timeout: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	var loops sync.WaitGroup
	for _, loop := range []func(context.Context, *quorate.Client) error{launch, judge, watch} {
		loops.Go(func() {
			if err := loop(ctx, client); err != nil {
				log.Fatal(err)
			}
		})
	}
	loops.Wait()
}

func launch(ctx context.Context, client *quorate.Client) error {
	node := &quoratev1.NodeShape{Capacity: map[string]string{"cpu": "2"}}
	answer, err := client.Reserve(ctx, &quoratev1.ReserveRequest{
		Cluster:    "local",
		Id:         "launch",
		Autoscaler: "outside",
		Asks:       []*quoratev1.Ask{{Node: node, Count: 2}},
		Ttl:        durationpb.New(ttl),
	})
	if err != nil {
		return err
	}
	return client.WhileRenewing(ctx, answer.Reservation, ttl, func(launching context.Context) error {
		fmt.Println("launching", answer.Allowances[0].Count)
		<-launching.Done()
		if ctx.Err() != nil {
			return nil
		}
		return context.Cause(launching)
	})
}

func judge(ctx context.Context, client *quorate.Client) error {
	return client.RunValidator(ctx, quorate.Validator{
		Name:    "outside",
		Cluster: "local",
		Judge: func(_ context.Context, review *quoratev1.Review) (quorate.Judgement, error) {
			if review.Spec.GetLimits().GetResources()["nodes"] == "999" {
				return quorate.Judgement{Message: "my node groups stop at 50"}, nil
			}
			return quorate.Judgement{Valid: true}, nil
		},
	})
}

func watch(ctx context.Context, client *quorate.Client) error {
	for update, err := range client.Watch(ctx, &quoratev1.WatchRequest{Cluster: "local"}) {
		if err != nil {
			return err
		}
		if len(update.Changes) > 0 {
			fmt.Println("update", update.Cursor, len(update.Changes), update.Reset)
		}
	}
	return nil
}
