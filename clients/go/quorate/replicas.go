package quorate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"slices"
	"sync"

	"google.golang.org/grpc"
)

// replicas has the service's addresses, and a connection to the one that is in use. gRPC's own balancers
// will not do, since they stay with a replica that is connected but hangs, or has lost its store.
type replicas struct {
	addresses []string
	options   []grpc.DialOption
	open      context.Context
	close     context.CancelFunc

	mu      sync.Mutex
	index   int
	current *replica
}

type replica struct {
	*grpc.ClientConn
	address string
	calls   sync.WaitGroup
	// disown keeps a connection that is closed already from being held until the client is.
	disown func() bool
}

func newReplicas(options Options) (*replicas, error) {
	for _, address := range options.Addresses {
		if host, port, _ := net.SplitHostPort(address); host == "" || port == "" {
			return nil, fmt.Errorf("the address %q is not HOST:PORT", address)
		}
	}
	credentials, err := transportCredentials(options)
	if err != nil {
		return nil, err
	}
	r := &replicas{
		addresses: slices.Clone(options.Addresses),
		options: append([]grpc.DialOption{
			grpc.WithTransportCredentials(credentials),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
			// Quorate publishes no service config in DNS, and the look-up can be slow.
			grpc.WithDisableServiceConfig(),
		}, options.DialOptions...),
		// So that clients with the same list spread over the replicas.
		index: rand.IntN(len(options.Addresses)),
	}
	r.open, r.close = context.WithCancel(context.Background())
	return r, nil
}

// acquire gives the replica that is in use. The caller must mark its call as done.
func (r *replicas) acquire() (*replica, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() != nil {
		return nil, ErrClosed
	}
	if r.current == nil {
		address := r.addresses[r.index]
		conn, err := grpc.NewClient("dns:///"+address, r.options...)
		if err != nil {
			return nil, err
		}
		r.current = &replica{ClientConn: conn, address: address, disown: context.AfterFunc(r.open, func() { conn.Close() })}
	}
	r.current.calls.Add(1)
	return r.current, nil
}

// moveOnFrom moves on only once for calls that fail together, and lets those under way finish. A single
// address gets a new connection too: the old one may be dead, and a load balancer may choose better next time.
func (r *replicas) moveOnFrom(failed *replica) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != failed {
		return
	}
	r.current, r.index = nil, (r.index+1)%len(r.addresses)
	go func() {
		failed.calls.Wait()
		failed.disown()
		failed.Close()
	}()
}
