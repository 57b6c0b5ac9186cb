package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A subject is one object on its way through the plugins: that of the request, or one that a controller makes.
type subject struct {
	*check
	kind     *schemas.Kind
	strategy *apiserver.Strategy
	// doc is what is sent, and obj what the plugins have made of it. encoded holds obj by apiVersion.
	doc     object.Document
	obj     runtime.Object
	encoded map[string]object.Document
	// stored is what the controller sees, and input what validating policies do.
	stored object.Document
	input  *admission.VersionedAttributes
	// isPrepared says that obj is the outcome's, isChanged that a plugin may have made it invalid,
	// and isPatched that this was a policy.
	isPrepared, isChanged, isPatched bool
	// old is nil in a create.
	old *subject
	// parent and made are nil for the object of the request.
	parent *subject
	made   *controller.Child
	// claims counts those that a StatefulSet has yet to make of one template.
	claims int64

	// doubt says when a refusal would come, if that is not for certain now. mutator names what may change the
	// object unseen, and defaulter what has given it resources.
	doubt, mutator, defaulter string
	// unknown names the fields whose values are stand-ins, each with what is not in view.
	unknown []unknownField
}

type unknownField struct {
	path    object.Path
	lacking string
}

func (s *subject) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: s.kind.Group(), Kind: s.kind.Kind}
}

func (s *subject) namespaceName() string {
	if s.namespace == nil {
		return ""
	}
	return s.namespace.name
}

// current returns the object as it stands.
func (s *subject) current() (object.Document, error) { return s.in(s.kind.APIVersion) }

func (s *subject) in(apiVersion string) (doc object.Document, err error) {
	if doc = s.encoded[apiVersion]; doc != nil {
		return doc, nil
	}
	if doc, err = s.strategy.Encode(s.obj, apiVersion, s.doc, s.release()); err == nil {
		if s.encoded == nil {
			s.encoded = map[string]object.Document{}
		}
		s.encoded[apiVersion] = doc
	}
	return doc, err
}

func (s *subject) attributes() admission.Attributes {
	if s.input != nil {
		return s.input.Attributes
	}
	obj, name := s.obj, object.RefOf(s.doc).Name
	if obj == nil {
		obj = &unstructured.Unstructured{Object: s.doc}
	} else if metadata, err := meta.Accessor(obj); err == nil {
		name = metadata.GetName()
	}
	kind := s.kind.GroupVersionKind()
	var old, options runtime.Object = nil, &metav1.CreateOptions{}
	operation := admission.Create
	if s.old != nil {
		old, options, operation = s.old.obj, &metav1.UpdateOptions{}, admission.Update
	} else if s.obj == nil && s.Old != nil {
		operation = admission.Update
	}
	return admission.NewAttributesRecord(obj, old, kind, s.namespaceName(), name,
		kind.GroupVersion().WithResource(s.kind.Resource), "", operation, options, false, &user.DefaultInfo{})
}

// oldSubject returns what the object replaces. The base's is as a create leaves it.
func (s *subject) oldSubject() (old *subject, err error) {
	old = &subject{check: s.check, kind: s.kind, strategy: s.strategy, doc: s.Old.Content}
	if kind, _ := s.set.Lookup(s.Old.Ref.APIVersion, s.Old.Ref.Kind); kind != nil && s.Strategy(kind) != nil {
		old.kind, old.strategy = kind, s.Strategy(kind)
	}
	if old.obj, err = old.strategy.Decode(old.doc, s.namespaceName()); err == nil && s.Old.Source != nil {
		old.strategy.Prepare(old.obj)
	}
	return old, err
}

// written returns the field of the request's object that a field of this one comes from.
func (s *subject) written(path object.Path) object.Path {
	var doc object.Document // without it, items keep their places
	if slices.ContainsFunc(path, func(step object.PathStep) bool { return step.IsIndex }) {
		doc, _ = s.current()
	}
	if s.parent == nil {
		return byName(path, doc, s.Object.Content)
	}
	origin := s.made.Origin(path)
	if origin == nil {
		template, _ := s.made.Template.Get(s.parent.stored)
		origin = s.made.Template.Join(byName(path, doc, template))
	}
	return s.parent.written(origin)
}

// byName turns a path in one document into that in another, whose lists may have their named items in other places.
// It ends at a list that lacks the item.
func byName(path object.Path, from, to any) object.Path {
	path = slices.Clone(path)
	for i := range path {
		from, _ = path[i : i+1].Get(from)
		if name := object.Field[string](from, "name"); path[i].IsIndex && name != "" {
			same, _ := path[i : i+1].Get(to)
			if object.Field[string](same, "name") != name {
				path[i].Index = indexNamed(to, name)
			}
			if path[i].Index < 0 {
				return path[:i]
			}
		}
		to, _ = path[i : i+1].Get(to)
	}
	return path
}

func (c *check) note(gaps finding.Gaps) {
	if hasGaps(gaps) {
		c.gaps = c.gaps.Join(gaps)
	}
}

func (c *check) skip(source, reason string) {
	c.note(finding.Gaps{Skipped: []finding.Gap{{Source: source, Reason: reason}}})
}
