package webhook

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// The outcomes of a review.
const (
	admitted  = "admitted"
	warned    = "warned"
	wouldDeny = "would_deny"
	denied    = "denied"
	unchecked = "unchecked"
)

// The reasons for a review to go unchecked.
const (
	notReady = "not_ready"
	busy     = "busy"
	timedOut = "timeout"
	failed   = "error"
)

type metrics struct {
	registry                     *prometheus.Registry
	reviews, unchecked, rejected *prometheus.CounterVec
	mutated                      prometheus.Counter
	duration                     prometheus.Histogram
	cached, failing, members     *prometheus.GaugeVec
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	const prefix = "fleetvet_webhook_"
	factory := promauto.With(m.registry)
	// A series that starts at zero lets an alert see its first increase.
	counter := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vector := factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, []string{label})
		for _, value := range values {
			vector.WithLabelValues(value)
		}
		return vector
	}
	gauge := func(name, help, label string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, []string{label})
	}
	m.reviews = counter("reviews_total", "Reviews answered.", "outcome", admitted, warned, wouldDeny, denied, unchecked)
	m.unchecked = counter("unchecked_total", "Reviews admitted without a check.", "reason", notReady, busy, timedOut,
		failed)
	m.rejected = counter("rejected_requests_total", "Requests answered with an HTTP error.", "code", "400", "401", "413",
		"415", "429")
	m.duration = factory.NewHistogram(prometheus.HistogramOpts{Name: prefix + "review_duration_seconds",
		Help: "Time to answer a review."})
	m.mutated = factory.NewCounter(prometheus.CounterOpts{Name: prefix + "mutated_total",
		Help: "Templates that were given a map which an override needs."})
	m.cached = gauge("cached_objects", "Objects in the cache.", "resource")
	m.failing = gauge("watch_failing", "1 while a resource cannot be listed or watched.", "resource")
	m.members = gauge("members", "Members, by the schemas that they are validated against.", "schemas")
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}
