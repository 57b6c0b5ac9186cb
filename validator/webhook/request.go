package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	// largestReview has room for two objects of the 3 MiB that the API server accepts.
	largestReview = 7 << 20
	bytesInFlight = 32 << 20
	// leastCharge bounds the number of small requests, too.
	leastCharge = 64 << 10
	// usualTimeout is Kubernetes' default. The API server names the real one in the query.
	usualTimeout = 10 * time.Second
)

// A request is an admission request with its objects decoded. Either may be nil.
type request struct {
	*admissionv1.AdmissionRequest
	obj, old *object.Object
	// isVerified says that UserInfo can be believed.
	isVerified bool
}

// A decider answers a request, with a check that ends by the deadline.
type decider func(ctx context.Context, req request, deadline time.Time) *admissionv1.AdmissionResponse

func (s *AdmissionServer) answer(w http.ResponseWriter, r *http.Request, decide decider) {
	start := time.Now()
	reject := func(code int, why string) {
		s.metrics.rejected.WithLabelValues(strconv.Itoa(code)).Inc()
		http.Error(w, why, code)
	}
	const tooLarge = "a review may have at most 7 MiB"
	charge := max(r.ContentLength, leastCharge)
	if r.ContentLength < 0 {
		charge = largestReview
	}
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case s.options.ClientCAFile != "" && len(r.TLS.VerifiedChains) == 0:
		reject(http.StatusUnauthorized, "a client certificate is required")
		return
	case charge > largestReview:
		reject(http.StatusRequestEntityTooLarge, tooLarge)
		return
	case mediaType != "application/json":
		reject(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
		return
	case !s.bodies.TryAcquire(charge):
		w.Header().Set("Retry-After", "1")
		reject(http.StatusTooManyRequests, "too many requests are in flight")
		return
	}
	defer s.bodies.Release(charge)
	review, req, err := readReview(http.MaxBytesReader(w, r.Body, largestReview))
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		reject(http.StatusRequestEntityTooLarge, tooLarge)
		return
	} else if err != nil {
		reject(http.StatusBadRequest, err.Error())
		return
	}
	req.isVerified = s.isVerified(r)
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = usualTimeout
	}
	// The check ends first, which leaves time to ask what the requester may read, and then to send the reply.
	timeout = min(timeout, longestTimeout)
	ctx, cancel := context.WithDeadline(r.Context(), start.Add(timeout*8/10))
	defer cancel()
	review.Request, review.Response = nil, decide(ctx, req, start.Add(timeout*7/10))
	review.Response.UID = req.UID
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // it fails only for a client that has gone
	s.metrics.duration.Observe(time.Since(start).Seconds())
}

// readReview's errors quote nothing of the body.
func readReview(body io.Reader) (review admissionv1.AdmissionReview, req request, err error) {
	text, err := io.ReadAll(body)
	switch {
	case err != nil:
		return review, req, fmt.Errorf("read the body: %w", err)
	case json.Unmarshal(text, &review) != nil:
		return review, req, errors.New("the body is not an AdmissionReview in JSON")
	case review.GroupVersionKind() != admissionv1.SchemeGroupVersion.WithKind("AdmissionReview"):
		return review, req, errors.New("the body must be an admission.k8s.io/v1 AdmissionReview")
	case review.Request == nil || review.Request.UID == "" || review.Request.Operation == "":
		return review, req, errors.New("the review has no request with a uid and an operation")
	}
	req.AdmissionRequest = review.Request
	if req.Operation != admissionv1.Create && req.Operation != admissionv1.Update {
		return review, req, nil
	}
	if req.obj, err = req.decode(req.Object.Raw); err != nil {
		return review, req, fmt.Errorf("request.object: %w", err)
	}
	if req.Operation == admissionv1.Update {
		if req.old, err = req.decode(req.OldObject.Raw); err != nil {
			return review, req, fmt.Errorf("request.oldObject: %w", err)
		}
	}
	return review, req, nil
}

func (r request) decode(text []byte) (*object.Object, error) {
	content, err := cluster.Decode(text)
	if err != nil {
		return nil, err
	}
	ref := object.RefOf(content)
	if ref.APIVersion == "" || ref.Kind == "" {
		return nil, errors.New("it has no apiVersion or no kind")
	}
	// The request for a Namespace names that as its namespace.
	if namespace := cmp.Or(ref.Namespace, r.Namespace); namespace != ref.Namespace && ref.Kind != "Namespace" {
		content = object.NewPath("metadata", "namespace").Set(content, namespace)
	}
	return object.New(content), nil
}
