// Package apiserver gives the API server's own verdict on creating an object. It runs
// Kubernetes' defaulting and validation, and corrects them for older releases.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	goruntime "runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Release is the minor release of the imported rules.
const Release = 37

// What the server would make up is fixed here, so that a run's output is too.
const (
	standInUID        = "00000000-0000-4000-8000-000000000000"
	standInNameSuffix = "xxxxx"
)

var standInTime = metav1.NewTime(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC))

// Strategy are what the server does when it is asked to create one version of one kind.
// They are safe for concurrent use.
type Strategy struct {
	kind    schema.GroupVersionKind
	request context.Context
	// decode returns the object that validation sees, with defaults, and the faults that it had to leave out.
	decode func(object.Document) (runtime.Object, []finding.Finding, error)
	// admit completes and validates the object.
	admit    func(context.Context, runtime.Object) field.ErrorList
	strategy rest.RESTCreateStrategy // nil for a kind that is not stored
	// withoutCEL is set for a custom kind, and returns its rules less those in CEL.
	withoutCEL func() *Strategy
	// cel is nil unless the kind is a custom one whose CEL rules are run.
	cel  *celRuleSet
	eras [later + 1]atomic.Pointer[era]
}

func newRules(kind schema.GroupVersionKind, strategy rest.RESTCreateStrategy) *Strategy {
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{
		IsResourceRequest: true, Verb: "create", APIGroup: kind.Group, APIVersion: kind.Version,
	})
	rules := &Strategy{kind: kind, strategy: strategy}
	rules.request = request.WithUser(ctx, &user.DefaultInfo{Name: "fleetvet", Groups: []string{user.SystemPrivilegedGroup}})
	rules.admit = rules.beforeCreate
	return rules
}

// An Outcome is the answer of the imported rules, from which that of any release follows.
type Outcome struct {
	rules    *Strategy
	doc      object.Document
	obj      runtime.Object
	unread   []finding.Finding
	refusals field.ErrorList
	warnings []string
}

// Create runs the rules on a document, which it does not modify.
// The error says that they could not be run, and is no verdict.
func (r *Strategy) Create(doc object.Document) (_ *Outcome, err error) {
	defer Survive(&err)
	outcome := &Outcome{rules: r, doc: doc}
	if outcome.obj, outcome.unread, err = r.decode(doc); err != nil {
		return nil, err
	}
	ctx := r.request
	if r.strategy != nil {
		ctx = request.WithNamespace(ctx, fillMetadata(outcome.obj, r.strategy.NamespaceScoped()))
	}
	outcome.refusals = r.admit(ctx, outcome.obj)
	// These are faults of the rules, not of the object, unless a fault of the object is there to cause them.
	if len(outcome.refusals) > 0 {
		first := outcome.refusals[0]
		if outcome.refusals = slices.DeleteFunc(outcome.refusals, func(refusal *field.Error) bool {
			return refusal.Type == field.ErrorTypeInternal || strings.Contains(refusal.Detail, "rule compile")
		}); len(outcome.refusals) == 0 {
			return nil, fmt.Errorf("the server's rules could not be run: %s", first.Detail)
		}
	}
	if r.strategy != nil && len(outcome.refusals) == 0 {
		outcome.warnings = r.strategy.WarningsOnCreate(ctx, outcome.obj)
	}
	return outcome, nil
}

// Survive is deferred to make a panic in Kubernetes' code the error of one object, not the end of the run.
func Survive(err *error) {
	switch cause := recover().(type) {
	case nil:
	case goruntime.Error:
		*err = fmt.Errorf("the server's own validation crashed on it, as a real server's may: %w", cause)
	default: // its text may hold a Secret's value
		*err = errors.New("the server's own validation crashed on it, as a real server's may")
	}
}

// beforeCreate is rest.BeforeCreate up to its verdict, which it keeps as a list.
func (r *Strategy) beforeCreate(ctx context.Context, obj runtime.Object) field.ErrorList {
	r.strategy.PrepareForCreate(ctx, obj)
	return rest.ValidateCreate(ctx, obj, r.strategy)
}

// fillMetadata does what kubectl and the server's handler do to metadata, and returns the namespace.
// A dumped object keeps its UID, from which a Job's selector was made.
func fillMetadata(obj runtime.Object, namespaced bool) string {
	metadata, err := meta.Accessor(obj)
	if err != nil {
		return ""
	}
	uid := metadata.GetUID()
	rest.WipeObjectMetaSystemFields(metadata)
	if uid == "" {
		uid = standInUID
	}
	metadata.SetUID(uid)
	metadata.SetCreationTimestamp(standInTime)
	metadata.SetManagedFields(nil)
	if owners := metadata.GetOwnerReferences(); len(owners) > 1 {
		var distinct []metav1.OwnerReference
		for _, owner := range owners {
			if !slices.ContainsFunc(distinct, func(earlier metav1.OwnerReference) bool { return reflect.DeepEqual(earlier, owner) }) {
				distinct = append(distinct, owner)
			}
		}
		metadata.SetOwnerReferences(distinct)
	}
	if prefix := metadata.GetGenerateName(); prefix != "" && metadata.GetName() == "" {
		metadata.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + standInNameSuffix)
	}
	switch {
	case !namespaced:
		metadata.SetNamespace("")
	case metadata.GetNamespace() == "":
		metadata.SetNamespace(metav1.NamespaceDefault)
	}
	return metadata.GetNamespace()
}

// Stored returns the object as a release would hand it back in apiVersion, which
// must be of the same group. For a custom resource only the apiVersion itself is converted.
func (o *Outcome) Stored(apiVersion string, release int) (object.Document, error) {
	era := o.rules.era(release)
	obj := o.in(era).obj.DeepCopyObject()
	if err := addDefaultTolerations(obj); err != nil {
		return nil, err
	}
	if o.rules.strategy != nil {
		o.rules.strategy.Canonicalize(obj)
	}
	if _, isCustom := obj.(runtime.Unstructured); !isCustom {
		version := schema.GroupVersion{Group: o.rules.kind.Group, Version: apiVersion[strings.LastIndexByte(apiVersion, '/')+1:]}
		var err error
		if obj, err = scheme().UnsafeConvertToVersion(obj, version); err != nil {
			return nil, err
		}
		scheme().Default(obj) // as when it is read back from storage
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	stored["apiVersion"] = apiVersion
	return object.NewPath("metadata", "resourceVersion").Set(era.withoutNewDefaults(stored, o.doc), "1"), nil
}
