package karmada

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Without returns the fleet in which the policy of that name has no effect.
func (f *Fleet) Without(policy *object.Object) *Fleet {
	ref := policyRef(policy)
	if f.policies[ref] == nil {
		return f
	}
	return f.With(&object.Object{Ref: ref})
}

// Claims reports whether any propagation policy selects the template.
func (f *Fleet) Claims(t Template) bool { return f.claimant(t.Ref(), t.content(), nil) != nil }

// GoesEverywhere reports whether an object of that name would be sent to every member, whatever its labels are.
func (f *Fleet) GoesEverywhere(ref object.Ref) bool {
	for _, namespace := range []string{"", ref.Namespace} {
		for _, key := range keysFor(namespace, ref) {
			if slices.ContainsFunc(f.propagation[key], func(e indexed) bool { return e.selector.specificity() == byLabel }) {
				return false
			}
		}
	}
	bare := object.Document{"apiVersion": ref.APIVersion, "kind": ref.Kind,
		"metadata": object.Document{"name": ref.Name, "namespace": ref.Namespace}}
	return !isNamespace(ref) && f.Placed(Template{Stored: bare}) == f.all
}

// MayOverride reports whether any override policy selects the object, given the right labels.
// For a ref with no name, that may be any of its kind.
func (f *Fleet) MayOverride(ref object.Ref) bool {
	if ref.Name == "" {
		for key := range f.overrides {
			if key.Kind == ref.Kind {
				return true
			}
		}
	}
	return slices.ContainsFunc([]string{"", ref.Namespace}, func(namespace string) bool {
		keys := keysFor(namespace, ref)
		return slices.ContainsFunc(keys[:], func(key object.Ref) bool { return len(f.overrides[key]) > 0 })
	})
}

// Overridden returns the keys to each field of a template that some member's plaintext or labels overrider may write.
// The other overriders change only images, commands, annotations and the text within a string.
func (f *Fleet) Overridden(obj *object.Object) (fields [][]string) {
	doc := Template{Stored: obj.Content}.content()
	for _, tier := range []string{"", text(doc, "metadata", "namespace")} {
		for _, m := range f.overrides.matching(tier, doc, nil) {
			for _, step := range m.policy.steps {
				if _, isMetadata := step.overrider.(metadataOverrider); isMetadata {
					fields = append(fields, labelsPath.Keys())
				} else if step.Patch != nil {
					fields = append(fields, step.Patch.Tokens())
				}
			}
		}
	}
	return fields
}

// Relabels reports whether a cluster-wide override may change which templates the policy
// selects, by writing a label that one of its selectors reads.
func (f *Fleet) Relabels(p *Policy) bool {
	if p.ref.Namespace == "" || p.propagation != nil {
		return false // those are matched before any override has run
	}
	var read []object.Path
	for _, s := range p.Selectors {
		if s.labels != nil {
			requirements, _ := s.labels.Requirements()
			for _, requirement := range requirements {
				read = append(read, labelsPath.Child(requirement.Key()))
			}
		}
	}
	for _, other := range f.policies {
		if other.ref.Namespace == "" && slices.ContainsFunc(read, other.writes) {
			return true
		}
	}
	return false
}

func (p *Policy) writes(label object.Path) bool {
	return slices.ContainsFunc(p.steps, func(step *OverrideStep) bool {
		if metadata, isMetadata := step.overrider.(metadataOverrider); isMetadata {
			return label.Within(metadata.path)
		}
		return step.Patch != nil && label.Within(object.NewPath(step.Patch.Tokens()...))
	})
}

// AlsoRuns returns the members for which the policy has an overrider just like the one of other at that path.
func (p *Policy) AlsoRuns(other *Policy, at object.Path) (members MemberSet) {
	wanted, _ := at.Get(other.Object.Content)
	for _, step := range p.steps {
		if own, _ := step.At.Get(p.Object.Content); step.At.Parent().Last() == at.Parent().Last() &&
			object.Equal(own, wanted) {
			members = members.Or(step.target.members)
		}
	}
	return members
}
