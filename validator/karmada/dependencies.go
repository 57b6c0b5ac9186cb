package karmada

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetvet/fleetvet/validator/karmada/interpreter"
	"github.com/fleetvet/fleetvet/validator/object"
)

// MayHaveDependencies reports whether [Fleet.Dependencies] can return anything for such an object.
func (f *Fleet) MayHaveDependencies(ref object.Ref) bool {
	// A built-in kind may be written in another version than the one that Karmada sees.
	return f.dependencies &&
		(isBuiltInWorkload(ref) || ref.Kind == "Ingress" || f.interpreters.Answers(ref, interpreter.GetDependencies))
}

// ParentWords returns some words of which the text of any object with dependencies holds one.
// It returns none unless a policy sets propagateDeps.
func (f *Fleet) ParentWords() []string {
	if !f.dependencies {
		return nil
	}
	return append(f.interpreters.ScriptedWords(), "containers", "Ingress", "ServiceImport")
}

// Dependencies returns what follows the template by propagateDeps, and why anything does not.
func (f *Fleet) Dependencies(t Template) (required Requirements, notes []Note) {
	doc := t.content()
	if policy := f.claimant(t.Ref(), doc, nil); policy == nil || !policy.spec.PropagateDeps || t.ClusterScoped {
		return required, nil
	}
	placed := f.place(t, doc, nil)
	members := placed.members()
	if members == NoMembers {
		return required, nil
	}
	dependencies, failure := f.interpreters.Dependencies(placed.doc)
	if failure != nil {
		return required, []Note{placed.unanswered(failure, interpreter.GetDependencies)}
	}
	for _, each := range dependencies {
		like := object.Ref{APIVersion: each.APIVersion, Kind: each.Kind, Namespace: each.Namespace, Name: each.Name}
		selector := labels.Everything()
		if each.Name == "" {
			selector, _ = metav1.LabelSelectorAsSelector(each.LabelSelector) // the interpreter has validated it
		}
		required.add(like, requirement{selector, members})
	}
	return required, nil
}

// Requirements hold the members that objects follow others to. The zero value holds none.
type Requirements struct {
	// wanted is keyed by kind, namespace and, unless a selector picks the objects, name; and then by that selector.
	wanted map[object.Ref]map[string]requirement
}

type requirement struct {
	selector labels.Selector
	members  MemberSet
}

func (r *Requirements) add(like object.Ref, added requirement) {
	if r.wanted == nil {
		r.wanted = map[object.Ref]map[string]requirement{}
	}
	if r.wanted[like] == nil {
		r.wanted[like] = map[string]requirement{}
	}
	key := added.selector.String()
	r.wanted[like][key] = requirement{added.selector, added.members.Or(r.wanted[like][key].members)}
}

// Add takes in other requirements.
func (r *Requirements) Add(other Requirements) {
	for like, each := range other.wanted {
		for _, added := range each {
			r.add(like, added)
		}
	}
}

// In returns the requirements in terms of another fleet than the one that they are from.
func (r Requirements) In(to, from *Fleet) (same Requirements) {
	for like, each := range r.wanted {
		for _, added := range each {
			same.add(like, requirement{added.selector, to.Counterparts(from, added.members)})
		}
	}
	return same
}

// Sought returns, in order, the objects that are required. One with no name stands for some of its kind and namespace.
func (r Requirements) Sought() []object.Ref {
	return slices.SortedFunc(maps.Keys(r.wanted), object.Ref.Compare)
}

// On returns the members that the object of that name is required on, for its [Template.RequiredOn].
// The document gives its labels, and may be nil.
func (r Requirements) On(ref object.Ref, doc object.Document) (members MemberSet) {
	for _, ref.Name = range []string{ref.Name, ""} {
		for _, each := range r.wanted[ref] {
			if each.selector.Matches(labelMap(fields(doc, "metadata", "labels"))) {
				members = members.Or(each.members)
			}
		}
	}
	return members
}
