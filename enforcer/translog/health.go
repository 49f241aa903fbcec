package translog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/bailiff/bailiff/receipt"
)

// maxStall is how long entries may wait for a checkpoint before the server calls itself unhealthy.
const maxStall = time.Minute

// progress notices a checkpoint that stands still while entries wait, as when witnesses are down.
type progress struct {
	mu        sync.Mutex
	published uint64
	since     time.Time
}

func (p *progress) stalledFor(published, sequenced uint64, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if published >= sequenced {
		p.since = time.Time{}
		return 0
	}
	if published != p.published || p.since.IsZero() {
		p.published, p.since = published, now
	}
	return now.Sub(p.since)
}

func (s *server) publishedSize(ctx context.Context) (uint64, error) {
	head, err := s.latest(ctx)
	return head.Size, err
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	if err := s.admit(receipt.PublicKey{}); errors.Is(err, errNoAnchors) {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	sequenced, err := s.store.sizes.NextIndex(ctx)
	if err != nil {
		unavailable(w, err)
		return
	}
	published, err := s.publishedSize(ctx)
	if s.store.absent(err) {
		http.Error(w, "the log has no checkpoint yet", http.StatusServiceUnavailable)
	} else if err != nil {
		unavailable(w, err)
	} else if stall := s.progress.stalledFor(published, sequenced, time.Now()); stall > maxStall {
		http.Error(w, fmt.Sprintf("no new checkpoint for %s; check the witnesses", stall.Round(time.Second)), http.StatusServiceUnavailable)
	} else {
		fmt.Fprintln(w, "ok")
	}
}

type metrics struct {
	registry  *prometheus.Registry
	accepted  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(s *server) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		accepted: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "bailiff_log_entries_accepted_total", Help: "Entries that this server acknowledged.",
		}, []string{"kind"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "bailiff_log_request_duration_seconds", Help: "Time to answer a request.",
		}, []string{"route", "code"}),
	}
	m.registry.MustRegister(m.accepted, m.durations,
		sizeGauge("bailiff_log_checkpoint_size", "Entries that the published checkpoint covers.", s.publishedSize),
		sizeGauge("bailiff_log_sequenced_size", "Entries that have an index.", s.store.sizes.NextIndex),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "bailiff_log_pending_requests", Help: "Submissions waiting on the store.",
		}, func() float64 { return float64(len(s.pending)) }),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func sizeGauge(name, help string, read func(context.Context) (uint64, error)) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), healthTimeout)
		defer cancel()
		size, err := read(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(size)
	})
}

func (m *metrics) observe(route string, handler http.HandlerFunc) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.durations.MustCurryWith(prometheus.Labels{"route": route}), handler)
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}
