// Package admission runs a server's default admission plugins on an object, and on what controllers make of it.
// The plugins go by the objects of a scope. What is not in view there is never guessed.
package admission

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A Request is an object of a kind that a target serves.
type Request struct {
	Scope  *scope.Scope
	Target scope.Target
	Kind   *schemas.Kind
	// Old is nil in a create; else a live object, the base's as it is written, or Object itself if that has not changed.
	Object, Old *object.Object
	// Stored says that the server holds the object, so that only what is made of it is admitted.
	Stored bool
	// Findings and Outcome are those of the steps before. Outcome may be nil.
	Findings []finding.Finding
	Outcome  *apiserver.Outcome
	// IsFaultless says that the imported rules have nothing against the object.
	IsFaultless bool
	// HasBlanks says that some values could not be validated, because a tool fills them in later.
	HasBlanks bool
	// Ignores picks the findings that do not stop the object.
	Ignores apiserver.Ignores
	// Strategy returns nil for a kind that has none.
	Strategy func(*schemas.Kind) *apiserver.Strategy
}

// A Result is a request's findings, with those of admission.
type Result struct {
	Findings []finding.Finding
	finding.Gaps
	// Charges are what the object and its children take of each quota, for a [Ledger] to add up.
	Charges []Charge
}

// A Chain remembers each policy that it has compiled. Its zero value is ready, and it is safe for concurrent use.
type Chain struct {
	compiled memo.Map[uint64, *program]
}

// Admit takes a request through the plugins.
func (chain *Chain) Admit(ctx context.Context, r Request) Result {
	c := &check{Request: r, ctx: ctx, view: chain.viewOf(r)}
	doc := r.Object.Content
	if r.Outcome != nil {
		doc = r.Outcome.Document()
	}
	err := c.run(doc)
	// An apply keeps what others have set on the live object, and that may be what a rule asks for.
	if err == nil && len(c.added) > 0 && r.Old != nil && r.Old.Source == nil && !r.Stored &&
		r.Scope.Way != scope.Replace {
		merged := &check{Request: r, ctx: ctx, view: c.view, isMerged: true}
		err = merged.run(overLive(doc, r.Old.Content))
		c.added = slices.DeleteFunc(c.added, func(found finding.Finding) bool {
			return !slices.ContainsFunc(merged.added, func(other finding.Finding) bool {
				return other.Rule == found.Rule && slices.Equal(other.Path, found.Path)
			})
		})
	}
	if err != nil {
		gap := finding.Gap{Source: r.Object.Ref.String(), Reason: "admission could not be run: " + err.Error()}
		return Result{Findings: r.Findings, Gaps: finding.Gaps{Incomplete: []finding.Gap{gap}}}
	}
	return Result{Findings: c.withAdded(), Gaps: c.gaps, Charges: c.charges}
}

// A check is the work on one request.
type check struct {
	Request
	*view
	ctx context.Context
	// namespace is nil for an object that has none.
	namespace *namespace
	root      *subject
	// isMerged says that the object is the live one with the written one laid over it.
	isMerged bool

	added   []finding.Finding
	gaps    finding.Gaps
	charges []Charge
}

var (
	podKind   = schema.GroupKind{Kind: "Pod"}
	claimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}
)

func (c *check) run(doc object.Document) (err error) {
	defer apiserver.Survive(&err)
	if c.Kind.Namespaced {
		c.namespace = c.namespaceNamed(c.ctx, cmp.Or(c.Object.Ref.Namespace, c.Scope.DefaultNamespace, "default"))
	}
	s := &subject{check: c, kind: c.Kind, doc: doc}
	c.root = s
	makesPods := controller.Makes(s.groupKind()) && !c.Scope.IsControlPlane && !controller.IsRetired(doc)
	if !c.Stored {
		s.checkLifecycle()
	}
	if !s.hasRules() && (!makesPods || c.isRefused() || s.hasQuietPods()) {
		return nil
	}
	if s.strategy = c.Strategy(c.Kind); s.strategy == nil || c.Outcome == nil && !c.Stored {
		s.skipPolicies("only a schema is known of the kind")
		return nil
	}
	if !s.strategy.IsStored() {
		return nil
	}
	if c.Stored || c.isMerged || s.isMutable() {
		if s.obj, err = s.strategy.Decode(doc, s.namespaceName()); err != nil {
			return err
		}
	} else {
		s.obj, s.isPrepared = c.Outcome.Object(), true
	}
	if c.Stored {
		s.encoded = map[string]object.Document{c.Kind.APIVersion: doc}
		err = s.charge()
	} else {
		err = s.admitWritten()
	}
	if err != nil || !makesPods && (c.Stored || c.Old != nil || !s.hasEphemeralClaims()) || c.isRefused() {
		return err
	}
	return s.admitChildren()
}

func (c *check) isRefused() bool {
	return !c.Stored && c.Ignores.LeavesError(c.Findings)
}

// hasRules reports whether any plugin has a say on the subject itself.
func (s *subject) hasRules() bool {
	if s.namespace != nil && s.namespace.hasQuotaOn(s.kind) {
		return true
	}
	return !s.Stored && (s.policiesInView().any() || hasPlugins[s.groupKind()])
}

// hasQuietPods reports whether nothing can refuse a workload's children, which spares making them.
func (s *subject) hasQuietPods() bool {
	spec, _ := object.PodSpecPath(s.kind.Kind).Get(s.doc)
	return s.IsFaultless && !s.namespaceRules().any() && !s.policiesInView().any() && controller.IsPlain(s.doc) &&
		s.namesNothingAmiss(object.Field[object.Document](spec))
}

// admitWritten is for the object of the request, which has been validated as it is written.
func (s *subject) admitWritten() (err error) {
	if s.isRefused() && !s.mayBeMutated() {
		return nil
	}
	if s.Old != nil {
		if s.old, err = s.oldSubject(); err != nil {
			return err
		}
	}
	if s.Old == s.Object && s.Scope.Way != scope.ServerSide && s.Scope.Way != scope.Helm4 {
		s.doubt = "once it is changed, or applied server-side"
	}
	return s.admit()
}

// hasEphemeralClaims reports whether the subject is a pod that a controller makes claims for.
func (s *subject) hasEphemeralClaims() bool {
	pod, isPod := s.obj.(*core.Pod)
	return isPod && !s.Scope.IsControlPlane &&
		slices.ContainsFunc(pod.Spec.Volumes, func(volume core.Volume) bool { return volume.Ephemeral != nil })
}

func (s *subject) admitChildren() error {
	var err error
	if s.parent != nil && s.kind.Kind == "ReplicaSet" && !s.isChanged {
		// It has its Deployment's defaults, and the server adds nothing else.
		s.stored = object.NewPath("metadata", "uid").Set(s.doc, object.Field[any](s.parent.stored, "metadata", "uid"))
	} else if s.stored, err = s.current(); err != nil {
		return err
	}
	doubt := s.doubt
	if s.parent == nil {
		doubt = s.whenPodsAreMade()
	}
	for _, made := range controller.Children(s.stored, s.release()) {
		ref := object.RefOf(made.Doc)
		child := &subject{check: s.check, doc: made.Doc, parent: s, made: made, doubt: doubt, mutator: s.mutator}
		if child.kind, err = s.set.Lookup(ref.APIVersion, ref.Kind); child.kind == nil {
			return err // a snapshot may lack it
		}
		if child.isStatefulClaim() && !child.countClaims() {
			continue
		}
		child.strategy = s.Strategy(child.kind)
		if child.obj, err = child.strategy.Decode(made.Doc, s.namespaceName()); err != nil {
			return err
		}
		if err = child.admit(); err == nil && (controller.Makes(ref.GroupKind()) || child.hasEphemeralClaims()) {
			err = child.admitChildren()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// whenPodsAreMade is empty if the rollout itself asks for the workload's pods.
func (s *subject) whenPodsAreMade() string {
	hook := object.Field[string](s.doc, "metadata", "annotations", object.HelmHook)
	switch {
	case hook != "" && !strings.Contains(hook, "install") && !strings.Contains(hook, "upgrade"):
		return "once Helm runs this " + finding.Quote(hook) + " hook"
	case s.kind.Kind == "Job" && s.Old != nil:
		return "if the Job, which exists already, runs again"
	}
	return controller.Idle(s.doc)
}

// admit goes in the server's order: mutating plugins, the kind's strategy, validating plugins, and quota last.
func (s *subject) admit() error {
	if s.parent == nil && s.groupKind() == podKind {
		s.doubt = cmp.Or(s.doubt, s.whenPodsAreMade())
	}
	if !s.isPrepared {
		if err := s.mutate(); err != nil {
			return err
		}
	}
	s.findWebhook()
	if err := s.validate(); err != nil || s.isRefused() {
		return err
	}
	if !s.isPrepared && (!s.isMerged || s.parent != nil) {
		s.strategy.Prepare(s.obj)
		s.encoded = nil
	}
	for _, step := range []func() error{s.validateByPlugins, s.validateByPolicies, s.charge} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// validate runs the kind's strategy where that can say what it has not said of the written object.
func (s *subject) validate() error {
	isCovered := s.parent == nil || s.IsFaultless && !s.parent.isChanged &&
		!s.root.isChanged && controller.IsPlain(s.root.doc)
	if s.parent == nil && s.groupKind() == podKind && s.mutator != "" && s.old == nil && !s.HasBlanks {
		for _, found := range s.Outcome.Errors(s.release(), s.Ignores) {
			s.withdraw(found)
		}
		isCovered = false
	}
	if isCovered && !s.isChanged || s.HasBlanks || s.old != nil ||
		isCovered && s.parent != nil && !s.isPatched && hasValidResources(s.obj.(*core.Pod)) {
		return nil
	}
	doc, err := s.current()
	if err != nil {
		return err
	}
	outcome, err := s.strategy.Create(doc)
	if err != nil {
		return err
	}
	findings := outcome.Findings(s.release(), nil)
	for _, written := range s.writtenErrors() {
		if !slices.ContainsFunc(findings, func(found finding.Finding) bool {
			return found.IsError() && slices.Equal(s.written(found.Path), written.Path)
		}) {
			s.withdraw(written) // a mutation has mended it
		}
	}
	for _, found := range findings {
		if found.IsError() {
			s.refuseInvalid(found)
		}
	}
	if s.hasLongName() && !slices.ContainsFunc(s.added, func(found finding.Finding) bool {
		return slices.Equal(found.Path, namePath)
	}) {
		r := s.longName()
		r.doubt = "once a change gives the template a longer hash, as most do"
		s.refuse(r)
	}
	return nil
}

func (s *subject) writtenErrors() []finding.Finding {
	if s.parent != nil {
		return nil
	}
	return s.Outcome.Errors(s.release(), s.Ignores)
}

// withdraw takes out an error of the object as it is written.
func (c *check) withdraw(written finding.Finding) {
	c.Findings = slices.DeleteFunc(slices.Clone(c.Findings), func(found finding.Finding) bool {
		return found.Rule == written.Rule && slices.Equal(found.Path, written.Path)
	})
}

// withAdded returns the request's findings and admission's, whose errors replace mere warnings of the same fault.
func (c *check) withAdded() []finding.Finding {
	if len(c.added) == 0 {
		return c.Findings
	}
	return append(slices.DeleteFunc(slices.Clone(c.Findings), func(found finding.Finding) bool {
		return (found.Rule == finding.ToleratedFault || found.Rule == finding.RatchetedValue) &&
			slices.ContainsFunc(c.added, func(other finding.Finding) bool {
				return other.Detail != "" && slices.Equal(other.Path, found.Path)
			})
	}), c.added...)
}
