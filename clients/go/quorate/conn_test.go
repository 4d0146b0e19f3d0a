package quorate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

func TestBadOptionsNameTheirCause(t *testing.T) {
	for complaint, options := range map[string]Options{
		`"quorate" is not HOST:PORT`:    {Addresses: []string{"quorate"}},
		"only over TLS":                 {Addresses: []string{DefaultAddress, "quorate.invalid:7420"}, Token: "t"},
		"is negative":                   {Timeout: -time.Second},
		"not both":                      {Token: "t", TokenFile: "token"},
		"reading the authorities":       {CAFile: "missing.pem"},
		"client.go has no certificate ": {CAFile: "client.go"},
	} {
		if _, err := New(options); !strings.Contains(fmt.Sprint(err), complaint) {
			t.Errorf("got %v, want %q", err, complaint)
		}
	}
}

func TestARefusalHasItsCodeAndReason(t *testing.T) {
	_, err := aClient(t, Options{}).GetReservation(t.Context(), &quoratev1.GetReservationRequest{Cluster: "local", Id: "none"})
	expect(t, "code", status.Code(err), codes.NotFound)
	expect(t, "reason", Reason(fmt.Errorf("wrapped: %w", err)), "RESERVATION_NOT_FOUND")
}

func TestWhichFailuresAreRepeatedAndWhere(t *testing.T) {
	for _, each := range []struct {
		failure           error
		repeated, movesOn bool
	}{
		{aRefusal(codes.ResourceExhausted, "LEDGER_BUSY"), true, false},
		{aRefusal(codes.Unavailable, "CLUSTER_NOT_CURRENT"), true, false},
		{aRefusal(codes.Unavailable, "STORE_UNAVAILABLE"), true, true},
		{status.Error(codes.Internal, "stream terminated by RST_STREAM"), true, true},
		{aRefusal(codes.ResourceExhausted, "TOO_MANY"), false, false},
		{status.Error(codes.ResourceExhausted, "message too large"), false, false},
		{aRefusal(codes.Internal, "INTERNAL"), false, false},
	} {
		t.Run(Reason(each.failure), func(t *testing.T) {
			first, second, failed := aProxy(t), aProxy(t), false
			client := aClient(t, Options{
				Addresses: []string{first.address, second.address},
				DialOptions: intercepting(func(_ context.Context, _ any, send func() error) error {
					if failed {
						return send()
					}
					failed = true
					return each.failure
				}),
			})
			_, err := client.GetCluster(t.Context(), local)
			expect(t, "repeated", err == nil, each.repeated)
			expect(t, "moved on", second.connections.Load() > 0, each.movesOn)
		})
	}
}

func TestARequestThatCannotBeEncodedIsNotRepeated(t *testing.T) {
	_, err := aClient(t, Options{}).GetCluster(t.Context(), &quoratev1.GetClusterRequest{Cluster: "\xff"})
	expect(t, "code", status.Code(err), codes.Internal)
	expect(t, "transient", IsTransient(err), false)
}

func TestACallLeavesAReplicaThatHangs(t *testing.T) {
	t.Parallel()
	hanging := aProxy(t)
	hanging.hangs.Store(true)
	must(aClient(t, Options{Addresses: []string{hanging.address, setting(t, "TEST_SERVER")}}).GetCluster(t.Context(), local))
}

func TestACallEndsAtItsDeadlineOrWithTheClient(t *testing.T) {
	hanging := aProxy(t)
	hanging.hangs.Store(true)
	client := aClient(t, Options{Addresses: []string{hanging.address}})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := client.GetCluster(ctx, local)
	expect(t, "past its deadline", errors.Is(err, context.DeadlineExceeded), true)
	expect(t, "names the address", strings.Contains(err.Error(), hanging.address), true)

	time.AfterFunc(10*time.Millisecond, client.Close)
	_, err = client.GetCluster(t.Context(), local)
	expect(t, "error", err, ErrClosed)
}

func TestAReadIsNoOlderThanTheLastAnswer(t *testing.T) {
	var sent []string
	client := aClient(t, Options{DialOptions: intercepting(func(_ context.Context, request any, send func() error) error {
		if read, ok := request.(*quoratev1.GetClusterRequest); ok {
			sent = append(sent, read.AtLeast)
		}
		return send()
	})})
	written := must(client.Reserve(t.Context(), someNodes(t, ""))).Cursor
	// An answer without a cursor makes it forget nothing.
	must(grpc_health_v1.NewHealthClient(client.Conn()).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}))
	must(client.GetCluster(t.Context(), local))
	expect(t, "at_least", sent[0], written)
	expect(t, "the caller's request", local.AtLeast, "")

	// As after a restart that has forgotten everything.
	client.conn.freshness.set(anotherHistory(t))
	must(client.GetCluster(t.Context(), local))
	expect(t, "at_least in a new history", sent[len(sent)-1], "")
}

func TestARetryDoesNotStartAWaitOver(t *testing.T) {
	var waits []time.Duration
	client := aClient(t, Options{DialOptions: intercepting(func(_ context.Context, request any, send func() error) error {
		if waits = append(waits, waitOf(request)); len(waits) == 1 {
			return status.Error(codes.Unavailable, "the connection broke")
		}
		return send()
	})})
	must(client.ValidateQuota(t.Context(), &quoratev1.ValidateQuotaRequest{Cluster: "local", Name: "gpus", Wait: durationpb.New(time.Minute)}))
	expect(t, "shorter", 0 < waits[1] && waits[1] < waits[0], true)
}

func TestATokenFileIsReadForEveryCallOverTLS(t *testing.T) {
	file, sent := filepath.Join(t.TempDir(), "token"), ""
	client := aClient(t, Options{
		Addresses: []string{setting(t, "TEST_TLS_SERVER")}, CAFile: setting(t, "TEST_CA"), TokenFile: file,
		DialOptions: intercepting(func(ctx context.Context, _ any, send func() error) error {
			headers, _ := metadata.FromOutgoingContext(ctx)
			sent = strings.Join(headers["authorization"], ",")
			return send()
		}),
	})
	callWith := func(token string) error {
		if err := os.WriteFile(file, []byte(token), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := client.GetCluster(t.Context(), local)
		return err
	}
	_, err := client.GetCluster(t.Context(), local)
	expect(t, "no file", errors.Is(err, os.ErrNotExist), true)
	for _, token := range []string{"first", "rotated"} {
		expect(t, "error", callWith(token+"\n"), nil)
		expect(t, "header", sent, "Bearer "+token)
	}
	for _, content := range []string{"", "token: secret", "\xef\xbb\xbfsecret"} {
		expect(t, "error", fmt.Sprint(callWith(content)), file+" is empty, or is more than a token")
	}
}

func TestAnUnknownAuthorityIsNotTrusted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var failure error
	client := aClient(t, Options{
		Addresses: []string{setting(t, "TEST_TLS_SERVER")}, TLS: &tls.Config{},
		DialOptions: intercepting(func(_ context.Context, _ any, send func() error) error {
			if failure = send(); status.Code(failure) != codes.DeadlineExceeded {
				cancel()
			}
			return failure
		}),
	})
	client.GetCluster(ctx, local)
	expect(t, fmt.Sprint(failure), strings.Contains(fmt.Sprint(failure), "unknown authority"), true)
}
