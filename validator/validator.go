// Package validator says what the API servers of a scope would answer to a request.
package validator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/admission"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// A Request is one object on its way to a cluster.
type Request struct {
	// Old is nil, the live object, or the base's as it is written; it is Object itself if that has not changed.
	Object, Old *object.Object
	structure.Options
	// Stored says that a server holds the object already, so that it need not pass the rules of a create.
	Stored bool
	// Webhook may be nil.
	Webhook Webhook
	// isForResources says that a CRD is validated only to see whether its kinds can be used.
	isForResources bool
}

// A Webhook returns the findings on a document once an admission webhook has had its say too.
type Webhook func(object.Document, []finding.Finding) []finding.Finding

// A Response is one target's answer. Its findings have no location yet.
type Response struct {
	Target   scope.Target
	Findings []finding.Finding
	// Excused holds the findings of the object as it is written, if a placeholder's value may fix some of them.
	Excused []finding.Finding
	finding.Gaps
	// Outcome is nil if the kind's strategy was not run.
	Outcome *apiserver.Outcome
	// Charges are what the object and its pods take of quotas, for an [admission.Ledger] to add up.
	Charges []admission.Charge

	// shape is kept for a stored object of a built-in kind, whose strategy is run only where it can find more.
	shape *structure.Shape
	// isSettled says that it cannot.
	isSettled bool
}

func (r Response) isFaultless() bool {
	return r.isSettled || r.Outcome != nil && r.Outcome.IsFaultless()
}

// A Validator remembers each kind's compiled rules. Its zero value is ready, and it is safe for concurrent use.
type Validator struct {
	// IgnoreMissingSchemas makes a kind with no schema skipped, not incomplete.
	IgnoreMissingSchemas bool
	// CRDCatalog, if set, is asked for the custom kinds that a target lacks. It may be out of date.
	CRDCatalog schemas.Provider
	// Ignores, if set, picks the findings that the user will not see, and that so may hide no others.
	Ignores func(*object.Object, finding.Finding) bool
	// Structure is the step for keys and types, which can also be asked of a part of an object.
	Structure structure.Checker

	builtIn      memo.Map[schema.GroupVersionKind, *apiserver.Strategy]
	custom       memo.Map[customKind, *apiserver.Strategy]
	base         memo.Map[baseKind, *apiserver.Strategy]
	deprecations memo.Map[kindOnRelease, []finding.Finding]
	definitions  definitions
	admission    admission.Chain
}

// Validate returns the response of each of the scope's targets, and does the work that they have in common once.
func (v *Validator) Validate(ctx context.Context, in *scope.Scope, request Request) []Response {
	shared := v.newValidation(ctx, in, request, request.Object.Content)
	shared.definition = v.definitions.of(request.Object)
	defer shared.definition.release(request)
	responses := make([]Response, len(in.Targets))
	for i, target := range in.Targets {
		served := shared.converted(target.Schemas)
		response := served.on(target.Schemas)
		if response.Target = target; len(response.Findings) > 0 {
			response = served.reconsider(response)
		}
		shared.definition.note(shared, target.Schemas, response)
		response = served.upgraded(target, served.applied(target.Schemas, response))
		if response = served.admittedOnce(target, response); len(response.Findings) > 0 {
			shared.label(response)
		}
		responses[i] = response
	}
	return responses
}

// ValidateOn is Validate for a create on a cluster of which nothing is known but its schemas.
func (v *Validator) ValidateOn(ctx context.Context, set *schemas.Set, request Request) Response {
	return v.Validate(ctx, &scope.Scope{Targets: []scope.Target{{Schemas: set}}, Way: scope.Create}, request)[0]
}

// IsRefused reports whether an object has an error that the user does not ignore.
func (v *Validator) IsRefused(obj *object.Object, response Response) bool {
	return slices.ContainsFunc(response.Findings, func(found finding.Finding) bool {
		return found.IsError() && (v.Ignores == nil || !v.Ignores(obj, found))
	})
}

// A validation takes one document, the request's or a variant of it, through the steps of a server.
type validation struct {
	*Validator
	Request
	ctx   context.Context
	scope *scope.Scope
	doc   object.Document
	ref   object.Ref
	// subject is doc, with what the schemas so far have said of it.
	subject schemas.Subject
	// definition is set if doc is a CRD of the input.
	definition *definition
	outcomes   []sharedOutcome
	// alike is what admission says on every release, if that is the same.
	alike *Response
	// settled is what the strategy says of a stored object, once it is asked.
	settled *bool
	// keepsCascading keeps the errors that follow from others, to list every field that must change.
	keepsCascading bool
}

func (v *Validator) newValidation(ctx context.Context, in *scope.Scope, r Request, doc object.Document) *validation {
	return &validation{
		Validator: v, Request: r, ctx: ctx, scope: in, doc: doc, ref: object.RefOf(doc), subject: schemas.Subject{Doc: doc},
	}
}

func (v *validation) of(doc object.Document) *validation {
	return v.newValidation(v.ctx, v.scope, v.Request, doc)
}

// on goes in the server's order: is the API served, are keys and types right, and what does its strategy say.
func (v *validation) on(set *schemas.Set) (response Response) {
	switch kind, err := set.Lookup(v.ref.APIVersion, v.ref.Kind); {
	case err != nil:
		return v.unchecked("its schema could not be read: %v", err)
	case v.hasRefusedCRD(set, kind):
		return v.unchecked("the server would refuse its CRD, %s: mend that first", object.RefOf(kind.Custom.CRD).Name)
	case kind == nil || !kind.Served():
		response = v.unserved(set, kind)
	default:
		response = v.withRemovedVolumes(set, kind, v.served(set, kind))
		response.Findings = append(response.Findings, v.deprecation(set, kind)...)
	}
	if v.Webhook != nil {
		response.Findings = v.Webhook(v.doc, response.Findings)
	}
	return response
}

// reconsider adds what ignored errors have held back, and takes out what a placeholder's value may fix.
func (v *validation) reconsider(response Response) Response {
	target, again := response.Target, v.of(v.doc)
	ignores := creator{v, target.Schemas}.Ignores
	if slices.ContainsFunc(response.Findings, func(found finding.Finding) bool {
		return found.IsError() && ignores(found)
	}) {
		again.Options.Ignores = ignores
		response = again.on(target.Schemas)
		response.Target = target
	}
	if v.Object.Source == nil || v.scope.HasNoPlaceholders {
		return response
	}
	standing, unchecked := placeholder.Excuse(v.doc, response.Findings, func(doc object.Document) []finding.Finding {
		return again.of(doc).on(target.Schemas).Findings
	})
	for _, path := range unchecked {
		response.Excused = response.Findings
		response.Gaps = response.Join(placeholder.Gaps(v.Object, path))
	}
	response.Findings = standing
	return response
}

// label gives each finding its object, its target and its onset there.
func (v *validation) label(response Response) {
	var today []finding.Finding
	if set := response.Target.Today; set != nil {
		today = v.admittedOnce(scope.Target{Schemas: set, Rules: response.Target.Rules}, v.applied(set, v.on(set))).Findings
	}
	from := v.schemaOrigin(response.Target.Schemas)
	for i := range response.Findings {
		found := &response.Findings[i]
		found.Schema = cmp.Or(found.Schema, from)
		found.Object, found.Targets = v.Object.Ref, []finding.TargetRef{response.Target.Ref()}
		switch {
		case response.Target.Today == nil:
		case slices.ContainsFunc(today, found.IsLike):
			found.Onset = finding.Already
		default:
			found.Onset = finding.OnUpgrade
		}
	}
}

func (v *validation) kindGap(format string, args ...any) []finding.Gap {
	return []finding.Gap{{Source: v.api().String(), Reason: fmt.Sprintf(format, args...)}}
}

func (v *validation) objectGap(format string, args ...any) []finding.Gap {
	return []finding.Gap{{Source: v.ref.String(), Reason: fmt.Sprintf(format, args...)}}
}

// unchecked is the response to a document for which there is no usable schema.
func (v *validation) unchecked(format string, args ...any) Response {
	return Response{Gaps: finding.Gaps{Incomplete: v.kindGap(format, args...), NoSchema: true}}
}
