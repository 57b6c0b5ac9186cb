package webhook

import (
	"context"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
)

const withheld = "the rest is withheld, since it tells of an object that you may not read"

// A reader is a requester, and what the control plane has said during this request that they may read.
type reader struct {
	server  *Server
	user    authenticationv1.UserInfo
	answers map[finding.Object]bool
}

func (s *Server) newReader(user authenticationv1.UserInfo) *reader {
	return &reader{s, user, map[finding.Object]bool{}}
}

// may asks whether they may get the object or, if it has no name, list its kind. No answer means no.
func (r *reader) may(ctx context.Context, object finding.Object) bool {
	allowed, isKnown := r.answers[object]
	resource, isServed := r.server.mirror.resource(object)
	if isKnown || !isServed {
		return allowed
	}
	wanted := &authorizationv1.ResourceAttributes{
		Verb: "get", Group: resource.Group, Version: resource.Version, Resource: resource.Resource, Namespace: object.Namespace, Name: object.Name,
	}
	if object.Name == "" {
		wanted.Verb = "list"
	}
	question := authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: wanted, User: r.user.Username, UID: r.user.UID, Groups: r.user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
	}
	for key, values := range r.user.Extra {
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	answer, err := r.server.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		r.server.options.Log.Warn("withholding details, since the SubjectAccessReview failed", "error", err)
	}
	r.answers[object] = err == nil && answer.Status.Allowed
	return r.answers[object]
}

func (r *reader) hidden(ctx context.Context, objects []finding.Object) []finding.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object finding.Object) bool { return r.may(ctx, object) })
}

// redact returns as much of a remark as they may read, and what to call its object.
func (r *reader) redact(ctx context.Context, remark validator.Remark) (_ validator.Remark, subject string) {
	subject = remark.Object.String()
	if hidden := r.hidden(ctx, remark.Quotes); len(hidden) > 0 {
		if slices.Contains(hidden, remark.Object) {
			subject = "a stored " + remark.Object.Kind
		}
		if step := remark.Override; step != nil && slices.ContainsFunc(hidden, func(policy finding.Object) bool {
			return policy.Kind == step.Kind && policy.Namespace == step.Namespace && policy.Name == step.Name
		}) {
			remark.Override = nil
		}
		if remark.Path, remark.Hint = nil, withheld; remark.Rule != nil {
			remark.Message = remark.Rule.Summary
		} else {
			remark.Unchecked = withheld
		}
	} else if remark.Hint != "" && len(r.hidden(ctx, remark.HintQuotes)) > 0 {
		remark.Hint = ""
	}
	if members := countMembers(remark.Targets); members > 0 && !r.mayKnowMembers(ctx, remark.Object) {
		remark.Targets = []finding.Target{{Cluster: finding.Count(members, "member")}}
	}
	return remark, subject
}

func countMembers(targets []finding.Target) (count int) {
	for _, target := range targets {
		if target.Cluster != "" {
			count++
		}
	}
	return count
}

// mayKnowMembers holds too for one who may list the bindings beside a template, which name its members.
func (r *reader) mayKnowMembers(ctx context.Context, template finding.Object) bool {
	return r.may(ctx, validator.Clusters) ||
		r.may(ctx, finding.Object{APIVersion: "work.karmada.io/v1alpha2", Kind: "ResourceBinding", Namespace: template.Namespace})
}
