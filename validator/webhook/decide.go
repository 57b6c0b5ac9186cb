package webhook

import (
	"context"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

var uncheckedReasons = map[string]string{
	notReady: "it is still reading the fleet",
	busy:     "it is too busy",
	timedOut: "the check ran out of time",
	failed:   "the check failed, and its log says why",
}

// decide denies nothing but an override policy that brings an error.
func (s *AdmissionServer) decide(
	ctx context.Context, req request, deadline time.Time,
) *admissionv1.AdmissionResponse {
	response, outcome := &admissionv1.AdmissionResponse{Allowed: true}, admitted
	defer func() { s.metrics.reviews.WithLabelValues(outcome).Inc() }()
	if !req.mayChangeDeliveries() {
		return response
	}
	subject := []any{"object", req.obj.Ref.String(), "user", req.UserInfo.Username}
	result, reason, err := s.check(ctx, req, deadline)
	if result == nil {
		s.options.Log.Warn("admitted without a check", append(subject, "reason", reason, "error", err)...)
		s.metrics.unchecked.WithLabelValues(reason).Inc()
		response.Warnings, outcome = []string{"fleetvet did not check this change: " + uncheckedReasons[reason]}, unchecked
		return response
	}
	isRefused := result.blocks() && karmada.IsOverridePolicy(req.obj.Ref)
	r := &reply{review: result, word: s.options.Word, requester: s.newRequester(req)}
	switch {
	case isRefused && !s.options.WarnOnly:
		response.Allowed, outcome = false, denied
		response.Result = &metav1.Status{Status: metav1.StatusFailure, Code: http.StatusForbidden,
			Reason: metav1.StatusReasonForbidden, Message: r.denial(ctx)}
		response.Warnings = r.warnings(ctx, "")
	case isRefused:
		response.Warnings, outcome = r.warnings(ctx, "would be denied: "), wouldDeny
	default:
		if response.Warnings = r.warnings(ctx, "will not reach members: "); len(response.Warnings) > 0 {
			outcome = warned
		}
	}
	if isRefused {
		s.options.Log.Info("an override brings an error", append(subject, "outcome", outcome)...)
	}
	return response
}

func (r request) mayChangeDeliveries() bool {
	switch {
	case r.obj == nil, r.SubResource != "", object.Field[string](r.obj.Content, "metadata", "deletionTimestamp") != "" &&
		!karmada.IsPolicy(r.obj.Ref):
		return false
	case karmada.IsPolicy(r.obj.Ref):
		return r.old == nil || !object.Equal(r.obj.Content["spec"], r.old.Content["spec"])
	}
	return !karmada.IsFleetConfig(r.obj.Ref)
}

// check returns by the deadline, with a review or else the reason why there is none.
// A check that goes on beyond the deadline keeps its turn until it ends.
func (s *AdmissionServer) check(ctx context.Context, req request, deadline time.Time) (
	result *review, reason string, err error,
) {
	if !s.cache.ready.Load() {
		return nil, notReady, nil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := s.checks.Acquire(ctx, 1); err != nil {
		return nil, busy, err
	}
	type answer struct {
		result *review
		err    error
	}
	done := make(chan answer, 1)
	go func() {
		defer s.checks.Release(1)
		result, err := s.review(ctx, req, time.Now().Add(time.Until(deadline)/2))
		done <- answer{result, err}
	}()
	select {
	case checked := <-done:
		if checked.err == nil {
			return checked.result, "", nil
		} else if ctx.Err() == nil {
			return nil, failed, checked.err
		}
	case <-ctx.Done():
	}
	return nil, timedOut, ctx.Err()
}

// review waits until syncDeadline for the templates of a kind that was not watched before.
func (s *AdmissionServer) review(ctx context.Context, req request, syncDeadline time.Time) (result *review, err error) {
	defer recoverAsError(&err)
	plane, lister := s.cache.current(), cacheLister{s.cache, syncDeadline}
	if !karmada.IsPolicy(req.obj.Ref) {
		return reviewTemplate(ctx, plane, lister, req.obj, req.old)
	}
	for wait := time.Until(syncDeadline); ; plane = s.cache.current() {
		if result, err = reviewPolicy(ctx, plane, lister, req.obj, req.old); err != nil {
			return nil, err
		}
		if !s.cache.askAgain(ctx, result, wait) || s.cache.current() == plane {
			break
		}
	}
	for _, resource := range s.cache.staleResources() {
		result.remarks = append(result.remarks,
			remark{unchecked: "the latest " + resource.String() + ", since they cannot be watched"})
	}
	return result, nil
}
