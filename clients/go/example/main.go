// Example asks whether a quota is valid, and then reserves room for some nodes.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
	"quorate.invalid/client/quorate"
)

var (
	server  = flag.String("server", quorate.DefaultAddress, "the service's gRPC address, or several with commas between")
	useTLS  = flag.Bool("tls", false, "speak TLS, and trust the system's authorities")
	ca      = flag.String("ca", "", "speak TLS, and trust the authorities in this PEM file")
	token   = flag.String("token-file", "", "send the token in this file")
	cluster = flag.String("cluster", "local", "the cluster to add nodes to")
	quota   = flag.String("quota", "c5-large", "the quota to ask about")
	id      = flag.String("id", "go-example", "the reservation's id; the same one gets the same grant")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	options := quorate.Options{Addresses: strings.Split(*server, ","), CAFile: *ca, TokenFile: *token}
	if *useTLS {
		options.TLS = &tls.Config{}
	}
	client, err := quorate.New(options)
	if err != nil {
		return err
	}
	defer client.Close()

	if err := validate(ctx, client); err != nil {
		return err
	}
	// An invalid edit is no reason to stop: the last valid generation stays enforced.
	return reserve(ctx, client)
}

func validate(ctx context.Context, client *quorate.Client) error {
	answer, err := client.ValidateQuota(ctx, &quoratev1.ValidateQuotaRequest{
		Cluster: *cluster,
		Name:    *quota,
		Wait:    durationpb.New(2 * time.Second),
	})
	if err != nil {
		return fmt.Errorf("validating: %w", err)
	}
	generation := answer.GetGeneration()
	fmt.Printf("generation %d of %s: %s\n", generation.GetNumber(), *quota, generation.GetValidity())
	for _, verdict := range generation.GetVerdicts() {
		if verdict.Validity == quoratev1.Validity_VALIDITY_INVALID {
			fmt.Printf("  %s: %s\n", verdict.Validator, verdict.Message)
		}
	}
	return nil
}

func reserve(ctx context.Context, client *quorate.Client) error {
	node := &quoratev1.NodeShape{
		Labels:   map[string]string{"node.kubernetes.io/instance-type": "c5.large"},
		Capacity: map[string]string{"cpu": "2", "memory": "4Gi"},
	}
	fewest := int32(1)
	answer, err := client.Reserve(ctx, &quoratev1.ReserveRequest{
		Cluster:    *cluster,
		Id:         *id,
		Autoscaler: "go-example",
		Asks:       []*quoratev1.Ask{{Node: node, Count: 8, MinCount: &fewest}},
	})
	if err != nil {
		return fmt.Errorf("reserving: %w", err)
	}
	allowance := answer.Allowances[0]
	if answer.Granted {
		fmt.Printf("add %d nodes, annotated %s=%s\n", allowance.Count, quorate.ReservationAnnotation, *id)
	} else {
		fmt.Println("add no nodes")
	}
	for _, shortfall := range allowance.Shortfalls {
		fmt.Printf("  %s had room for %s %s\n", shortfall.Quota, shortfall.Headroom, shortfall.Resource)
	}
	return nil
}
