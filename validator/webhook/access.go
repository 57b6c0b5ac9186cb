package webhook

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A requester is the user behind a request, and what the control plane has said during this request that they may read.
type requester struct {
	server *AdmissionServer
	user   authenticationv1.UserInfo
	// isVerified is unset if nothing shows that they are that user. They may then read nothing.
	isVerified bool
	// own is the object that they sent.
	own     object.Ref
	answers map[object.Ref]bool
}

func (s *AdmissionServer) newRequester(req request) *requester {
	return &requester{s, req.UserInfo, req.isVerified, req.obj.Ref, map[object.Ref]bool{}}
}

// may asks whether they may get the object or, if it has no name, list its kind. No answer means no.
func (r *requester) may(ctx context.Context, obj object.Ref) bool {
	allowed, isKnown := r.answers[obj]
	resource, isServed := r.server.cache.resource(obj)
	if isKnown || !isServed || !r.isVerified {
		return allowed
	}
	wanted := &authorizationv1.ResourceAttributes{
		Verb: "get", Group: resource.Group, Version: resource.Version, Resource: resource.Resource, Namespace: obj.Namespace,
		Name: obj.Name,
	}
	if obj.Name == "" {
		wanted.Verb = "list"
	}
	question := authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: wanted, User: r.user.Username, UID: r.user.UID, Groups: r.user.Groups,
		Extra: map[string]authorizationv1.ExtraValue{},
	}
	for key, values := range r.user.Extra {
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	answer, err := r.server.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question},
		metav1.CreateOptions{})
	if err != nil {
		r.server.options.Log.Warn("withholding details, since the SubjectAccessReview failed", "error", err)
	}
	r.answers[obj] = err == nil && answer.Status.Allowed
	return r.answers[obj]
}
