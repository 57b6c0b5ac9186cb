// Package apiserver gives the API server's own verdict on creating or updating an object. It runs
// Kubernetes' defaulting and validation, and corrects them for older releases.
package apiserver

import (
	"cmp"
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
	rest              restStrategy // nil for a kind that is not stored
	fieldManager      func() (*FieldManager, error)
	// keepingNulls is set for a custom kind.
	keepingNulls func() *Strategy
	// withoutCEL is set for a custom kind, and returns its strategy less the rules in CEL.
	withoutCEL func() *Strategy
	// cel is nil unless the kind is a custom one whose CEL rules are run.
	cel   *celRuleSet
	skews [later + 1]atomic.Pointer[skew]

	unsettled func() *tree[func(site) bool]
}

type restStrategy = rest.RESTCreateUpdateStrategy

// A stage is one step of a request, after decoding. old is nil in a create.
type stage func(ctx context.Context, obj, old runtime.Object) field.ErrorList

func newStrategy(kind schema.GroupVersionKind, strategy restStrategy) *Strategy {
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{
		IsResourceRequest: true, Verb: "create", APIGroup: kind.Group, APIVersion: kind.Version,
	})
	ctx = request.WithUser(ctx, &user.DefaultInfo{Name: "fleetvet", Groups: []string{user.SystemPrivilegedGroup}})
	s := &Strategy{kind: kind, rest: strategy, request: ctx, unsettled: unsettledIn(kind)}
	s.prepare, s.validate = s.prepareByStrategy, s.validateByStrategy
	return s
}

func (s *Strategy) isCustom() bool { return s.withoutCEL != nil }

// Create runs the rules on a document, which it does not modify.
// The error says that they could not be run, and is no verdict.
func (s *Strategy) Create(doc object.Document) (_ *Outcome, err error) {
	defer Survive(&err)
	o := &Outcome{strategy: s, doc: doc}
	if o.obj, o.unread, err = s.decode(doc); err != nil {
		return nil, err
	}
	ctx := s.request
	if s.rest != nil {
		ctx = s.receive(o.obj)
	}
	if o.errs, err = s.runStages(ctx, o.obj, nil); err != nil {
		return nil, err
	}
	if s.rest != nil && len(o.errs) == 0 {
		o.warnings = s.rest.WarningsOnCreate(ctx, o.obj)
	}
	return o, nil
}

func (s *Strategy) runStages(ctx context.Context, obj, old runtime.Object) (errs field.ErrorList, _ error) {
	if errs = s.prepare(ctx, obj, old); len(errs) == 0 {
		errs = s.validate(ctx, obj, old)
	}
	if len(errs) == 0 {
		return nil, nil
	}
	// These are faults of the rules, not of the object, unless a fault of the object is there to cause them.
	first := errs[0]
	if errs = slices.DeleteFunc(errs, isInternal); len(errs) == 0 {
		return nil, fmt.Errorf("the server's rules could not be run: %s", first.Detail)
	}
	return errs, nil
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

func (s *Strategy) prepareByStrategy(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	if old != nil {
		s.rest.PrepareForUpdate(ctx, obj, old)
	} else if s.rest != nil {
		s.rest.PrepareForCreate(ctx, obj)
	}
	return nil
}

func (s *Strategy) validateByStrategy(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	return validateBy(ctx, s.rest, obj, old)
}

func validateBy(ctx context.Context, strategy restStrategy, obj, old runtime.Object) field.ErrorList {
	if old != nil {
		return rest.ValidateUpdate(ctx, obj, old, strategy)
	}
	if declarative, is := strategy.(declarativeStrategy); is {
		return rest.ValidateCreate(ctx, obj, withoutCopy{declarative})
	}
	return rest.ValidateCreate(ctx, obj, strategy)
}

// receive fills in an object's metadata, and returns the context of its request.
func (s *Strategy) receive(obj runtime.Object) context.Context {
	return request.WithNamespace(s.request, fillMetadata(obj, s.rest.NamespaceScoped()))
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

// encode writes a decoded object, which it may modify, as a document.
func (s *Strategy) encode(obj runtime.Object, apiVersion string) (_ object.Document, err error) {
	if _, isCustom := obj.(runtime.Unstructured); !isCustom {
		version := schema.FromAPIVersionAndKind(cmp.Or(renamedVersions[apiVersion], apiVersion), "").GroupVersion()
		obj, err = Scheme().UnsafeConvertToVersion(obj, version)
		if err != nil {
			return nil, err
		}
		Scheme().Default(obj) // as when it is read back from storage
	}
	doc, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err == nil {
		doc["apiVersion"] = apiVersion
	}
	return doc, err
}
