package quorate

// These tests call real services, which "npm run test:go" starts with the example fleet. Only faults are faked.

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf(`%s is not set; run "npm run test:go", which starts the services`, name)
	}
	return value
}

// aClient calls the plaintext service, unless the options have addresses.
func aClient(t *testing.T, options Options) *Client {
	t.Helper()
	if options.Addresses == nil {
		options.Addresses = []string{setting(t, "TEST_SERVER")}
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	options.Timeout = time.Minute
	client := must(New(options))
	client.conn.replicas.index = 0
	t.Cleanup(client.Close)
	return client
}

// anotherHistory gives a cursor that the plaintext service has never heard of.
func anotherHistory(t *testing.T) string {
	client := aClient(t, Options{Addresses: []string{setting(t, "TEST_TLS_SERVER")}, CAFile: setting(t, "TEST_CA")})
	return must(client.GetCluster(t.Context(), local)).Cursor
}

var local = &quoratev1.GetClusterRequest{Cluster: "local"}

// someNodes are so small that no test takes another's room.
func someNodes(t *testing.T, id string) *quoratev1.ReserveRequest {
	node := &quoratev1.NodeShape{Capacity: map[string]string{"cpu": "1m"}}
	return &quoratev1.ReserveRequest{Cluster: "local", Id: id, Autoscaler: t.Name(), Asks: []*quoratev1.Ask{{Node: node, Count: 1}}}
}

// intercepting calls intercept for each attempt, which send carries out.
func intercepting(intercept func(ctx context.Context, request any, send func() error) error) []grpc.DialOption {
	return []grpc.DialOption{grpc.WithUnaryInterceptor(
		func(ctx context.Context, method string, request, answer any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
			return intercept(ctx, request, func() error { return invoke(ctx, method, request, answer, conn, options...) })
		})}
}

func aRefusal(code codes.Code, reason string) error {
	return must(status.New(code, "refused").WithDetails(&errdetails.ErrorInfo{Reason: reason})).Err()
}

// A proxy passes bytes on to the plaintext service. Once it hangs, it is like a stopped process.
type proxy struct {
	address     string
	hangs       atomic.Bool
	connections atomic.Int32
}

func aProxy(t *testing.T) *proxy {
	target := setting(t, "TEST_SERVER")
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	p := &proxy{address: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			p.connections.Add(1)
			far := must(net.Dial("tcp", target))
			go p.pass(near, far)
			go p.pass(far, near)
		}
	}()
	return p
}

func (p *proxy) pass(from, to net.Conn) {
	defer to.Close()
	io.Copy(writerFunc(func(bytes []byte) (int, error) {
		if p.hangs.Load() {
			return len(bytes), nil
		}
		return to.Write(bytes)
	}), from)
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(bytes []byte) (int, error) { return write(bytes) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
