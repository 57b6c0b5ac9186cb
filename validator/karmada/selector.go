package karmada

import (
	"cmp"
	"maps"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Selector is one of a policy's resourceSelectors.
type Selector struct {
	policyv1alpha1.ResourceSelector
	// At is the selector's place in its policy.
	At object.Path

	part
	labels    labels.Selector
	malformed error
}

// specificity is what Karmada calls implicit priority.
type specificity int

const (
	byKind specificity = iota + 1
	byLabel
	byName
)

func (p *Policy) newSelector(written policyv1alpha1.ResourceSelector, at object.Path) *Selector {
	s := &Selector{ResourceSelector: written, At: at, part: p.newPart()}
	s.Namespace = cmp.Or(s.Namespace, p.ref.Namespace)
	if s.specificity() == byLabel {
		s.labels, s.malformed = metav1.LabelSelectorAsSelector(s.LabelSelector)
	}
	return s
}

// Wanted returns the object that the selector asks for. What it leaves open is empty.
func (s *Selector) Wanted() object.Ref {
	return object.Ref{APIVersion: s.APIVersion, Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
}

func (s *Selector) specificity() specificity {
	switch {
	case s.Name != "":
		return byName
	case s.LabelSelector != nil:
		return byLabel
	}
	return byKind
}

func (s *Selector) matches(ref object.Ref, doc object.Document) bool {
	return s.APIVersion == ref.APIVersion && s.Kind == ref.Kind && s.malformed == nil &&
		(s.Namespace == "" || s.Namespace == ref.Namespace) && (s.Name == "" || s.Name == ref.Name) &&
		(s.labels == nil || s.labels.Matches(labelMap(fields(doc, "metadata", "labels"))))
}

// An index finds the policies that select an object. Its keys hold the namespace of the policy
// and the kind and name that a selector asks for; all that a policy leaves open is empty.
type index map[object.Ref][]indexed

type indexed struct {
	policy *Policy
	// selector is nil for a policy that has none.
	selector *Selector
}

type match struct {
	policy *Policy
	specificity
}

// indexed yields the policy's entries in an index, each with its key.
func (p *Policy) indexed(yield func(object.Ref, indexed) bool) {
	if len(p.Selectors) == 0 && p.propagation == nil {
		yield(object.Ref{Namespace: p.ref.Namespace}, indexed{policy: p})
	}
	for _, s := range p.Selectors {
		key := object.Ref{APIVersion: s.APIVersion, Kind: s.Kind, Namespace: p.ref.Namespace, Name: s.Name}
		if !yield(key, indexed{p, s}) {
			return
		}
	}
}

func (x index) add(p *Policy) {
	for key, entry := range p.indexed {
		x[key] = append(x[key], entry)
	}
}

// replacing returns a copy with one policy in place of another, which may be nil.
func (x index) replacing(was, now *Policy) index {
	changed := maps.Clone(x)
	if was != nil {
		for key := range was.indexed {
			changed[key] = slices.DeleteFunc(slices.Clone(changed[key]), func(e indexed) bool { return e.policy == was })
			if len(changed[key]) == 0 {
				delete(changed, key)
			}
		}
	}
	for key, entry := range now.indexed {
		changed[key] = append(slices.Clip(changed[key]), entry)
	}
	return changed
}

// keysFor returns the keys of the policies of a namespace that may select an object.
func keysFor(namespace string, ref object.Ref) [3]object.Ref {
	return [...]object.Ref{
		{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: namespace, Name: ref.Name},
		{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: namespace},
		{Namespace: namespace},
	}
}

// matching returns the policies of the namespace, or the cluster-wide ones for "", that select doc.
func (x index) matching(namespace string, doc object.Document, coverage *Coverage) (matches []match) {
	ref := object.RefOf(doc)
	for _, key := range keysFor(namespace, ref) {
		for _, entry := range x[key] {
			found := match{entry.policy, byKind}
			if entry.selector != nil {
				if !entry.selector.matches(ref, doc) {
					continue
				}
				coverage.use(entry.selector.part)
				found.specificity = entry.selector.specificity()
			}
			coverage.use(part{policy: entry.policy.Object})
			if i := slices.IndexFunc(matches, func(m match) bool { return m.policy == entry.policy }); i >= 0 {
				matches[i].specificity = max(matches[i].specificity, found.specificity)
			} else {
				matches = append(matches, found)
			}
		}
	}
	return matches
}
