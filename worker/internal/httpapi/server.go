// Package httpapi serves a worker's classification, health and metrics over HTTP.
//
// Open an address with [Listen] and give it to [Server.Serve].
package httpapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"

	"github.com/fiedlerdb/fiedler/storage"
)

// The bounds on clients.
const (
	maxConnections = 1024
	headerTimeout  = 5 * time.Second
	requestTimeout = 30 * time.Second
	idleTimeout    = time.Minute
	stopTimeout    = 2 * time.Second
)

// Server answers HTTP requests.
type Server struct {
	Store    *storage.Store
	Token    string                      // Empty means none, for loopback only.
	Memory   int64                       // Bytes that loaded models may take.
	Ready    func(context.Context) error // Why the worker cannot take jobs, or nil.
	Registry *prometheus.Registry        // Is served, and takes the server's own metrics.
	Logger   *slog.Logger
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout + headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    64 << 10,
		ConnState:         (&connections{limit: maxConnections}).changed,
		ErrorLog:          slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections+1)) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve HTTP: %w", err)
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}

func (s Server) handler() http.Handler {
	seconds := promauto.With(s.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "fiedler_http_classify_seconds",
		Help:    "Time taken to answer classification requests, by status code.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 16),
	}, []string{"code"})

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET /readyz", s.answer(s.ready))
	mux.Handle("GET /metrics", s.guard(promhttp.HandlerFor(s.Registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, // The process's own metrics matter most while Postgres is away.
	})))
	mux.Handle("POST /v1/models/{model}/classify",
		promhttp.InstrumentHandlerDuration(seconds, s.guard(s.answer(newClassifier(s.Store, s.Memory).serve))))
	return mux
}

func (s Server) ready(w http.ResponseWriter, r *http.Request) error {
	if err := s.Ready(r.Context()); err != nil {
		return refuse(http.StatusServiceUnavailable, "%v", err)
	}
	fmt.Fprintln(w, "ok")
	return nil
}

// guard checks the token. With none, it checks that the request names
// loopback: a web page can point a name of its own at 127.0.0.1.
func (s Server) guard(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(s.Token))
	return s.answer(func(w http.ResponseWriter, r *http.Request) error {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(token)))
		switch {
		case s.Token == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			return refuse(http.StatusForbidden, "with no token, only requests for localhost are served: start the worker with FIEDLER_TOKEN set")
		case s.Token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			return refuse(http.StatusUnauthorized, "the token is missing or wrong: send the header Authorization: Bearer TOKEN")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// statusError is an error that the client may read.
type statusError struct {
	status  int
	Message string `json:"error"`
}

func (e *statusError) Error() string { return e.Message }

func refuse(status int, format string, args ...any) *statusError {
	return &statusError{status: status, Message: fmt.Sprintf(format, args...)}
}

// answer sends a handler's error as JSON. An unforeseen one goes to the log
// instead, since it may name hosts and roles.
func (s Server) answer(handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := handle(w, r)
		if err == nil || r.Context().Err() != nil {
			return
		}
		refusal, ok := errors.AsType[*statusError](err)
		if !ok {
			s.Logger.Error("request failed", "path", r.URL.Path, "error", err)
			refusal = refuse(http.StatusServiceUnavailable, "the request failed for a reason that is in the worker's log: try again")
		}
		writeJSON(w, refusal.status, refusal)
	})
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has left.
}
