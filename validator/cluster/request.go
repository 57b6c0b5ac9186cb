package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/util/retry"

	"github.com/fleetvet/fleetvet/validator/scope"
)

const longestStatus = 64 << 10

// A statusError is an answer other than 200.
type statusError struct {
	code   int
	status metav1.Status
}

func (r *statusError) Error() string {
	if r.status.Message == "" {
		return fmt.Sprintf("%d %s", r.code, http.StatusText(r.code))
	}
	return fmt.Sprintf("%d %s: %s", r.code, http.StatusText(r.code), r.status.Message)
}

// Status lets Kubernetes' IsForbidden and the like read the error.
func (r *statusError) Status() metav1.Status {
	return metav1.Status{Code: int32(r.code), Message: r.status.Message}
}

// Is matches [scope.ErrForbidden].
func (r *statusError) Is(target error) bool {
	return target == scope.ErrForbidden && r.code == http.StatusForbidden
}

// get passes a 200 answer to read.
func (c *Cluster) get(ctx context.Context, path string, read func(*http.Response) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address+path, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		refused := &statusError{code: response.StatusCode}
		// A proxy on the way may answer with something else than a Status. Then the code says it all.
		_ = json.NewDecoder(io.LimitReader(response.Body, longestStatus)).Decode(&refused.status)
		return refused
	}
	if err := read(response); err != nil {
		return err
	}
	// Only a body that was read to its end leaves its connection fit for the next request.
	_, _ = io.CopyN(io.Discard, response.Body, longestStatus)
	return nil
}

// getWhole is get, again if the connection breaks within the answer.
func (c *Cluster) getWhole(ctx context.Context, path string, read func(*http.Response) error) error {
	isCut := func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsConnectionReset(err) }
	return retry.OnError(retry.DefaultBackoff, isCut, func() error { return c.get(ctx, path, read) })
}

func (c *Cluster) probe(ctx context.Context, path string) error {
	return c.get(ctx, path, func(*http.Response) error { return nil })
}

// withoutURL drops the request's address, with its long continue token, from an error.
func withoutURL(err error) error {
	if failed, isURLError := errors.AsType[*url.Error](err); isURLError {
		return failed.Err
	}
	return err
}
