package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	requestsInFlight = 6
	// A server that names a time to come back gets more attempts than one that just fails.
	throttledAttempts = 10
	longestPause      = 30 * time.Second
)

// retries is copied by each request or list that may fail.
var retries = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 3}

var errTimeout = errors.New("no full answer in time")

// reader is the transport under every client of a cluster.
type reader struct {
	next    http.RoundTripper
	slots   chan struct{}
	timeout time.Duration
}

// RoundTrip sends a GET, and again while the server says that it is busy or unwell.
func (r *reader) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, fmt.Errorf("refusing to send %s: fleetvet only reads", request.Method)
	}
	for attempt, backoff := 1, retries; ; attempt++ {
		response, err := r.send(request)
		if err != nil {
			return nil, err
		}
		delay, worthIt := retryAfter(response, attempt, backoff.Step())
		if !worthIt {
			response.Header.Del("Retry-After") // or client-go would start over
			return response, nil
		}
		_ = response.Body.Close()
		if err := pause(request.Context(), delay); err != nil {
			return nil, err
		}
	}
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (r *reader) WrappedRoundTripper() http.RoundTripper { return r.next }

func retryAfter(response *http.Response, attempt int, backoff time.Duration) (delay time.Duration, worthIt bool) {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode < http.StatusInternalServerError {
		return 0, false
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		return min(time.Duration(seconds)*time.Second, longestPause), attempt < throttledAttempts
	}
	return backoff, attempt <= retries.Steps
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

// send holds a slot until the body is closed. Waiting for a slot does not count as the server's time.
func (r *reader) send(request *http.Request) (*http.Response, error) {
	select {
	case r.slots <- struct{}{}:
	case <-request.Context().Done():
		return nil, context.Cause(request.Context())
	}
	ctx, cancel := request.Context(), func() {}
	if r.timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, r.timeout,
			fmt.Errorf("%w (--request-timeout is %s)", errTimeout, r.timeout))
	}
	body := &heldBody{ctx: ctx, release: sync.OnceFunc(func() { cancel(); <-r.slots })}
	response, err := r.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.explain(err)
	}
	body.ReadCloser, response.Body = response.Body, body
	return response, nil
}

type heldBody struct {
	io.ReadCloser
	ctx     context.Context
	release func()
}

func (b *heldBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, b.explain(err)
}

func (b *heldBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *heldBody) explain(err error) error {
	if b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	return err
}
