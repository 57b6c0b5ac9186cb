// Package webhook serves a Karmada control plane as an admission webhook. It caches what the
// control plane stores, has the validator try each change on that, and words the response for the requester.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	authorizationv1 "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
)

// longestTimeout is the most that Kubernetes lets a webhook take.
const longestTimeout = 30 * time.Second

// Options configure an AdmissionServer.
type Options struct {
	ControlPlane *cluster.Cluster
	Store        *schemas.Store
	// Karmada is the minor version of Karmada, or zero to read it from the control plane.
	Karmada int
	// CertFile and KeyFile are read again when they change, as is ClientCAFile.
	CertFile, KeyFile string
	// ClientCAFile, if set, limits reviews to clients with a certificate that it signed. Without it,
	// a reply tells of stored objects only if both its caller and the control plane are on loopback.
	ClientCAFile string
	// WarnOnly turns denials into warnings.
	WarnOnly bool
	// ConcurrentChecks bounds the reviews that are worked on at once. It must be positive.
	ConcurrentChecks int
	// ShutdownDelay is how long a server that is told to stop goes on taking requests, while it is not ready.
	ShutdownDelay time.Duration
	// Word writes a finding as one line with no control characters.
	Word func(finding.Finding) string
	Log  *slog.Logger
}

// An AdmissionServer answers admission reviews.
type AdmissionServer struct {
	options      Options
	certificates *certificates
	cache        *controlPlaneCache
	metrics      *metrics
	access       authorizationv1.SubjectAccessReviewInterface
	// sharesLoopback says that the control plane's API server is at a loopback address.
	sharesLoopback bool
	// bodies bounds the bytes of the requests in flight, and checks the reviews that are worked on.
	bodies, checks *semaphore.Weighted
	draining       atomic.Bool
}

// New reads the certificates. It makes no connection.
func New(options Options) (*AdmissionServer, error) {
	s := &AdmissionServer{
		options: options, bodies: semaphore.NewWeighted(bytesInFlight),
		checks: semaphore.NewWeighted(int64(options.ConcurrentChecks)),
	}
	var err error
	if s.certificates, err = loadCertificates(options); err != nil {
		return nil, err
	}
	authorizer, err := authorizationv1.NewForConfig(options.ControlPlane.Credentials())
	if err != nil {
		return nil, err
	}
	s.access, s.metrics = authorizer.SubjectAccessReviews(), newMetrics()
	s.sharesLoopback = isLoopback(authorizer.RESTClient().Get().URL())
	s.cache = newCache(options, s.metrics)
	return s, nil
}

// Serve answers on the listener until ctx ends, and then finishes the requests that it has taken. Call it once.
func (s *AdmissionServer) Serve(ctx context.Context, listener net.Listener) error {
	var following sync.WaitGroup
	defer following.Wait()
	whileServing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	following.Go(func() { s.cache.run(whileServing) })

	server := &http.Server{
		Handler:           s.routes(),
		TLSConfig:         s.certificates.follow(whileServing, s.options.Log),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       longestTimeout,
		WriteTimeout:      2 * longestTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(listener, "", "") }()
	s.options.Log.Info("listening", "address", listener.Addr().String(), "verified_callers", s.verifiedCallers())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.draining.Store(true)
	s.options.Log.Info("draining")
	// A Service takes a moment to stop sending requests to a pod that is going.
	server.SetKeepAlivesEnabled(false)
	time.Sleep(s.options.ShutdownDelay)
	grace, cancel := context.WithTimeout(whileServing, longestTimeout)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return errors.Join(fmt.Errorf("finish the last requests: %w", err), server.Close())
	}
	return nil
}

func (s *AdmissionServer) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /validate", func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, s.decide) })
	mux.HandleFunc("POST /mutate", func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, s.addMaps) })
	mux.Handle("GET /metrics", s.metrics.handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case s.draining.Load():
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
		case !s.cache.ready.Load():
			http.Error(w, "the caches are not full yet", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}
