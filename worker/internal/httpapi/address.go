package httpapi

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Listen opens an address that [Resolve] accepts.
func Listen(address, token string) (net.Listener, error) {
	address, err := Resolve(address, token)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: give --listen another address", err)
	}
	return listener, nil
}

// Resolve refuses an address that is malformed, or that other machines could
// reach with no token. A port alone means loopback.
func Resolve(address, token string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("--listen %q is not an address: give PORT or HOST:PORT, as in 127.0.0.1:8080", address)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if token == "" && !isLoopback(host) {
		return "", fmt.Errorf("--listen %s can be reached from other machines, so it needs a token: set FIEDLER_TOKEN, or listen on 127.0.0.1", address)
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
