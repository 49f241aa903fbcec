package translog

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/transparency-dev/tessera"
	"golang.org/x/net/netutil"
)

const (
	// maxPending bounds the submissions waiting on the store; more are told to retry.
	maxPending     = 4096
	maxConnections = 2 * maxPending
	requestTimeout = 30 * time.Second
	healthTimeout  = 5 * time.Second
)

type server struct {
	store   *Store
	admit   Admit
	metrics *metrics
	pending chan struct{}
	// published is the largest checkpoint size seen; tiles within it never change.
	published atomic.Uint64
	progress  progress
}

// Handler serves store: its tiles and checkpoint to anyone, and /add to those admitted.
func Handler(store *Store, admit Admit) http.Handler {
	s := &server{store: store, admit: admit, pending: make(chan struct{}, maxPending)}
	s.metrics = newMetrics(s)
	mux := http.NewServeMux()
	mux.Handle("POST /add", s.metrics.observe("add", s.add))
	mux.Handle("GET /checkpoint", s.metrics.observe("checkpoint", s.checkpoint))
	mux.Handle("GET /tile/{level}/{index...}", s.metrics.observe("tile", s.tile))
	mux.Handle("GET /healthz", s.metrics.observe("healthz", s.health))
	mux.Handle("GET /metrics", s.metrics.handler())
	return mux
}

// Serve answers on listener until ctx ends, then lets the requests under way finish.
// With a certificate it speaks TLS.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, certificate *tls.Certificate) error {
	web := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      requestTimeout + healthTimeout,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    16 << 10,
	}
	listener = netutil.LimitListener(listener, maxConnections)
	if certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*certificate}})
	}
	stopped := make(chan error, 1)
	go func() { stopped <- web.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return web.Shutdown(grace)
}

func (s *server) add(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSubmissionSize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("a request holds at most %d bytes", maxSubmissionSize), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusRequestTimeout)
		return
	}
	entries, err := parseSubmission(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// The look-up is cheaper than the signature, so strangers cost little.
	if err := s.admit(entries[0].By); errors.Is(err, errNoAnchors) {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	if err := checkSignature(body, r.Header.Get("Authorization"), entries[0].By); err != nil {
		w.Header().Set("WWW-Authenticate", authScheme)
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	select {
	case s.pending <- struct{}{}:
		defer func() { <-s.pending }()
	default:
		unavailable(w, tessera.ErrPushback)
		return
	}
	indexes, err := s.store.Append(r.Context(), entries)
	if err != nil {
		unavailable(w, err)
		return
	}
	var reply []byte
	for i, index := range indexes {
		reply = append(strconv.AppendUint(reply, index, 10), '\n')
		s.metrics.accepted.WithLabelValues(string(entries[i].Kind)).Inc()
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write(reply)
}

// unavailable keeps the store's own words, which may name hosts and paths, for the operator.
func unavailable(w http.ResponseWriter, cause error) {
	w.Header().Set("Retry-After", "1")
	if errors.Is(cause, tessera.ErrPushback) {
		http.Error(w, "the log is overloaded", http.StatusServiceUnavailable)
		return
	}
	if !errors.Is(cause, context.Canceled) {
		slog.Error("the log's store failed", "error", cause)
	}
	http.Error(w, "the log's store failed", http.StatusServiceUnavailable)
}
