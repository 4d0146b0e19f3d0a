// Package quorate is a client of Quorate, with deadlines, retries and failover between replicas.
//
// Requests and answers are the messages of the package quoratev1. A denial or an invalid quota is an
// answer. A failure is a gRPC status error, whose cause [Reason] gives.
package quorate

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"time"

	"google.golang.org/grpc"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

// DefaultAddress is where "quorate serve" listens unless it is told otherwise.
const DefaultAddress = "127.0.0.1:7420"

// ServiceAccountTokenFile is where the kubelet puts a pod's token.
const ServiceAccountTokenFile = "/var/run/secrets/kubernetes.io/serviceaccount/token"

// Options configure a [Client]. The zero value calls [DefaultAddress] in plaintext.
type Options struct {
	// Addresses has HOST:PORT of the service's gRPC port, or of each of its replicas.
	Addresses []string

	// TLS turns TLS on. An empty configuration trusts the system's authorities.
	TLS *tls.Config
	// CAFile turns TLS on, and trusts only the authorities in this PEM file.
	CAFile string

	// Token is for a service with access control. It goes to another machine only over TLS.
	Token string
	// TokenFile has the token instead. It is read for every call, so it may rotate.
	TokenFile string

	// Timeout bounds a call with all its retries, if its context has no deadline. It defaults to 10 seconds.
	Timeout time.Duration
	// Logger is told of the failures that a watch or a validator goes on after. It defaults to [slog.Default].
	Logger *slog.Logger
	// DialOptions apply to every connection. An interceptor among them sees each attempt.
	DialOptions []grpc.DialOption
}

// Client has the calls of the generated stubs, and is safe for concurrent use.
//
// A call is repeated until its deadline while the service is away or busy, on the next replica if one
// fails. Among calls that do not overlap, a read is never older than the answers before it.
type Client struct {
	quoratev1.CapacityServiceClient
	quoratev1.InventoryServiceClient
	quoratev1.QuotaServiceClient
	quoratev1.ValidatorServiceClient

	conn *conn
	log  *slog.Logger
}

// New checks the options. It does not connect until the first call.
func New(options Options) (*Client, error) {
	if len(options.Addresses) == 0 {
		options.Addresses = []string{DefaultAddress}
	}
	if options.Timeout < 0 {
		return nil, fmt.Errorf("the Timeout %v is negative", options.Timeout)
	}
	replicas, err := newReplicas(options)
	if err != nil {
		return nil, err
	}
	conn := &conn{
		replicas: replicas,
		token:    token{text: options.Token, file: options.TokenFile},
		timeout:  cmp.Or(options.Timeout, 10*time.Second),
		silence:  longestSilence,
	}
	return &Client{
		CapacityServiceClient:  quoratev1.NewCapacityServiceClient(conn),
		InventoryServiceClient: quoratev1.NewInventoryServiceClient(conn),
		QuotaServiceClient:     quoratev1.NewQuotaServiceClient(conn),
		ValidatorServiceClient: quoratev1.NewValidatorServiceClient(conn),
		conn:                   conn,
		log:                    cmp.Or(options.Logger, slog.Default()),
	}, nil
}

// Conn is for the other generated stubs, such as AdminService's. Their calls get this client's credentials
// and failover, and all but streams get its retries.
func (c *Client) Conn() grpc.ClientConnInterface {
	return c.conn
}

// Close ends all calls, watches and validators with [ErrClosed].
func (c *Client) Close() {
	c.conn.replicas.close()
}
