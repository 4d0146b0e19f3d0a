// Example asks whether a quota is valid, and then reserves room for some nodes.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

var (
	server  = flag.String("server", "127.0.0.1:7420", "the service's gRPC address")
	useTLS  = flag.Bool("tls", false, "speak TLS, and trust the system's authorities")
	ca      = flag.String("ca", "", "speak TLS, and trust the authorities in this PEM file")
	token   = flag.String("token-file", "", "send the token in this file; needs TLS")
	cluster = flag.String("cluster", "local", "the cluster to add nodes to")
	quota   = flag.String("quota", "c5-large", "the quota to ask about")
	id      = flag.String("id", "go-example", "the reservation's id; the same one gets the same grant")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	conn, err := dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()

	if err := validate(ctx, quoratev1.NewQuotaServiceClient(conn)); err != nil {
		return err
	}
	// An invalid edit is no reason to stop: the last valid generation stays enforced.
	return reserve(ctx, quoratev1.NewCapacityServiceClient(conn))
}

func validate(ctx context.Context, quotas quoratev1.QuotaServiceClient) error {
	answer, err := quotas.ValidateQuota(ctx, &quoratev1.ValidateQuotaRequest{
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

func reserve(ctx context.Context, capacity quoratev1.CapacityServiceClient) error {
	node := &quoratev1.NodeShape{
		Labels:   map[string]string{"node.kubernetes.io/instance-type": "c5.large"},
		Capacity: map[string]string{"cpu": "2", "memory": "4Gi"},
	}
	fewest := int32(1)
	answer, err := capacity.Reserve(ctx, &quoratev1.ReserveRequest{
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
		fmt.Printf("add %d nodes, annotated quorate.dev/reservation=%s\n", allowance.Count, *id)
	} else {
		fmt.Println("add no nodes")
	}
	for _, shortfall := range allowance.Shortfalls {
		fmt.Printf("  %s had room for %s %s\n", shortfall.Quota, shortfall.Headroom, shortfall.Resource)
	}
	return nil
}

func dial() (*grpc.ClientConn, error) {
	options := []grpc.DialOption{grpc.WithInsecure()}
	if *ca != "" {
		trusted, err := credentials.NewClientTLSFromFile(*ca, "")
		if err != nil {
			return nil, fmt.Errorf("-ca: %w", err)
		}
		options[0] = grpc.WithTransportCredentials(trusted)
	} else if *useTLS {
		options[0] = grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{}))
	}
	if *token != "" {
		options = append(options, grpc.WithPerRPCCredentials(tokenFile(*token)))
	}
	return grpc.Dial(*server, options...)
}

// tokenFile is read for every call, because the kubelet rotates a pod's token.
type tokenFile string

func (path tokenFile) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	content, err := os.ReadFile(string(path))
	if err != nil {
		return nil, err
	}
	return map[string]string{"authorization": "Bearer " + strings.TrimSpace(string(content))}, nil
}

func (tokenFile) RequireTransportSecurity() bool { return true }
