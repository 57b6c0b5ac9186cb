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

// A Strategy is what the server does when it is asked to store one version of one kind. It is safe for concurrent use.
type Strategy struct {
	kind    schema.GroupVersionKind
	request context.Context
	// decode returns the object that validation sees, with defaults, and the faults that it had to leave out.
	decode func(object.Document) (runtime.Object, []finding.Finding, error)
	// prepare completes the object, and validate follows it unless it has returned errors.
	prepare, validate stage
	strategy          rest.RESTCreateStrategy // nil for a kind that is not stored
	// withoutCEL is set for a custom kind, and returns its strategy less the rules in CEL.
	withoutCEL func() *Strategy
	// cel is nil unless the kind is a custom one whose CEL rules are run.
	cel   *celRuleSet
	skews [later + 1]atomic.Pointer[skew]
}

// A stage is one step of a request, after decoding.
type stage func(ctx context.Context, obj runtime.Object) field.ErrorList

func newStrategy(kind schema.GroupVersionKind, strategy rest.RESTCreateStrategy) *Strategy {
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{
		IsResourceRequest: true, Verb: "create", APIGroup: kind.Group, APIVersion: kind.Version,
	})
	ctx = request.WithUser(ctx, &user.DefaultInfo{Name: "fleetvet", Groups: []string{user.SystemPrivilegedGroup}})
	r := &Strategy{kind: kind, strategy: strategy, request: ctx}
	r.prepare, r.validate = r.prepareByStrategy, r.validateByStrategy
	return r
}

// An Outcome is the answer of the imported rules, from which that of any release follows.
type Outcome struct {
	rules    *Strategy
	doc      object.Document
	obj      runtime.Object
	unread   []finding.Finding
	errs     field.ErrorList
	warnings []string
}

// Create runs the rules on a document, which it does not modify.
// The error says that they could not be run, and is no verdict.
func (r *Strategy) Create(doc object.Document) (_ *Outcome, err error) {
	defer Survive(&err)
	o := &Outcome{rules: r, doc: doc}
	if o.obj, o.unread, err = r.decode(doc); err != nil {
		return nil, err
	}
	ctx := r.request
	if r.strategy != nil {
		ctx = request.WithNamespace(ctx, fillMetadata(o.obj, r.strategy.NamespaceScoped()))
	}
	if o.errs = r.prepare(ctx, o.obj); len(o.errs) == 0 {
		o.errs = r.validate(ctx, o.obj)
	}
	if len(o.errs) == 0 {
		if r.strategy != nil {
			o.warnings = r.strategy.WarningsOnCreate(ctx, o.obj)
		}
		return o, nil
	}
	// These are faults of the rules, not of the object, unless a fault of the object is there to cause them.
	first := o.errs[0]
	if o.errs = slices.DeleteFunc(o.errs, isInternal); len(o.errs) == 0 {
		return nil, fmt.Errorf("the server's rules could not be run: %s", first.Detail)
	}
	return o, nil
}

func isInternal(err *field.Error) bool {
	return err.Type == field.ErrorTypeInternal || strings.Contains(err.Detail, "rule compile")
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

func (r *Strategy) prepareByStrategy(ctx context.Context, obj runtime.Object) field.ErrorList {
	if r.strategy != nil {
		r.strategy.PrepareForCreate(ctx, obj)
	}
	return nil
}

func (r *Strategy) validateByStrategy(ctx context.Context, obj runtime.Object) field.ErrorList {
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
			if !slices.ContainsFunc(distinct, func(earlier metav1.OwnerReference) bool {
				return reflect.DeepEqual(earlier, owner)
			}) {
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
	skew := o.rules.skew(release)
	obj := o.in(skew).obj.DeepCopyObject()
	if err := addDefaultTolerations(obj); err != nil {
		return nil, err
	}
	if o.rules.strategy != nil {
		o.rules.strategy.Canonicalize(obj)
	}
	if _, isCustom := obj.(runtime.Unstructured); !isCustom {
		version := schema.GroupVersion{Group: o.rules.kind.Group,
			Version: apiVersion[strings.LastIndexByte(apiVersion, '/')+1:]}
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
	return object.NewPath("metadata", "resourceVersion").Set(skew.withoutNewDefaults(stored, o.doc), "1"), nil
}
