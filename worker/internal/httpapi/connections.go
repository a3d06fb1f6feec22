package httpapi

import (
	"net"
	"net/http"
	"slices"
	"sync"
)

// connections keeps a place free for the next client, by closing the connection
// that has gone longest without a request.
type connections struct {
	limit int

	mu   sync.Mutex
	open int
	idle []net.Conn // The longest idle first.
}

// changed is an [http.Server.ConnState].
func (c *connections) changed(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(other net.Conn) bool { return other == conn })
	switch state {
	case http.StateNew:
		c.open++
	case http.StateClosed, http.StateHijacked:
		c.open--
		return
	case http.StateActive:
		return
	}
	c.idle = append(c.idle, conn)
	// A new connection is spared until it has had its answer.
	if c.open > c.limit && (len(c.idle) > 1 || state == http.StateIdle) {
		_ = c.idle[0].Close()
		c.idle = slices.Delete(c.idle, 0, 1)
	}
}
