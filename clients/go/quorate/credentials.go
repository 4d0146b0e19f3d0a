package quorate

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

func transportCredentials(options Options) (credentials.TransportCredentials, error) {
	if options.Token != "" && options.TokenFile != "" {
		return nil, errors.New("give Token or TokenFile, and not both")
	}
	if options.TLS == nil && options.CAFile == "" {
		hasToken := options.Token != "" || options.TokenFile != ""
		if hasToken && slices.ContainsFunc(options.Addresses, isRemote) {
			return nil, errors.New("a token is sent to another machine only over TLS; set TLS or CAFile")
		}
		return insecure.NewCredentials(), nil
	}

	config := cmp.Or(options.TLS.Clone(), &tls.Config{})
	if options.CAFile != "" {
		pem, err := os.ReadFile(options.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading the authorities: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s has no certificate in PEM", options.CAFile)
		}
	}
	return credentials.NewTLS(config), nil
}

func isRemote(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host != "localhost" && !net.ParseIP(host).IsLoopback()
}

// token is no PerRPCCredentials, because gRPC would report an unreadable file as the service's refusal.
type token struct{ text, file string }

func (t token) addTo(ctx context.Context) (context.Context, error) {
	if t == (token{}) {
		return ctx, nil
	}
	if t.file != "" {
		content, err := os.ReadFile(t.file)
		if err != nil {
			return nil, fmt.Errorf("reading the token: %w", err)
		}
		t.text = string(content)
	}
	text := strings.TrimSpace(t.text)
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' }) {
		return nil, fmt.Errorf("%s is empty, or is more than a token", cmp.Or(t.file, "the token"))
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+text), nil
}
