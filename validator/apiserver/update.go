package apiserver

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// IsStored reports whether the kind has objects that can be updated. A review has none.
func (s *Strategy) IsStored() bool { return s.rest != nil }

// Update returns a release's errors on replacing the stored object old with doc, in which their paths are.
// The error says that the rules could not be run.
func (s *Strategy) Update(doc, old object.Document, release int) (_ []finding.Finding, err error) {
	defer Survive(&err)
	u := update{s, s.skew(release), doc, old}
	if u.skew.withoutCEL {
		u.Strategy = s.withoutCEL()
	}
	errs, err := u.run()
	if err != nil || len(errs) == 0 && len(u.skew.frozen) == 0 && !u.skew.withoutRatcheting {
		return nil, err
	}
	// What a create of the same object is told too is a fault of its content, and not of a change.
	created, err := u.Create(doc)
	if err != nil {
		return nil, err
	}
	var ofContent field.ErrorList
	var changeFaults []fault
	for _, err := range errs {
		if slices.ContainsFunc(created.errs, func(other *field.Error) bool { return isLike(other, err) }) {
			ofContent = append(ofContent, err)
		} else {
			changeFaults = append(changeFaults, locate(doc, err))
		}
	}
	if u.skew.withoutRatcheting {
		ofContent = created.errs
	}
	contentFaults, _ := u.skew.sift(doc, ofContent)
	findings, err := u.wordChanges(changeFaults)
	return append(findings, wordFaults(doc, contentFaults)...), err
}

func isLike(a, b *field.Error) bool {
	return a.Field == b.Field && a.Type == b.Type && a.Detail == b.Detail
}

// An update is one stored object and what is to replace it, on one release.
type update struct {
	*Strategy
	skew     *skew
	doc, old object.Document
}

func (u update) run() (field.ErrorList, error) {
	obj, _, err := u.decode(u.doc)
	if err != nil {
		return nil, err
	}
	old, _, err := u.decode(u.old)
	if err != nil {
		return nil, err
	}
	if err := addDefaultTolerations(obj); err != nil {
		return nil, err
	}
	return u.replace(obj, old)
}

// replace takes two decoded objects through the stages. It modifies both.
func (s *Strategy) replace(obj, old runtime.Object) (field.ErrorList, error) {
	ctx := s.receive(obj)
	fillMetadata(old, s.rest.NamespaceScoped())
	metadata, err := meta.Accessor(obj)
	if err != nil {
		return nil, err
	}
	// The server keeps these across updates.
	stored, _ := meta.Accessor(old) // it is of the same type
	stored.SetResourceVersion("1")
	metadata.SetResourceVersion("1")
	metadata.SetUID(stored.GetUID())
	metadata.SetGeneration(stored.GetGeneration())
	stored.SetNamespace(metadata.GetNamespace())
	return s.runStages(ctx, obj, old)
}

// Replaces reports whether the object would be accepted in place of the one that a create of written leaves.
// It is far quicker than a merge and an Update, and gives the same answer where no merge keeps any of the old object.
func (o *Outcome) Replaces(
	written object.Document, changes []object.FieldChange, release int,
) (replaces bool, err error) {
	defer Survive(&err)
	for _, row := range o.strategy.skew(release).frozen {
		if slices.ContainsFunc(changes, func(change object.FieldChange) bool { return row.steps.covers(change.Path) }) {
			return false, nil
		}
	}
	old, _, err := o.strategy.decode(written)
	if err != nil {
		return false, err
	}
	if len(o.strategy.prepare(o.strategy.receive(old), old, nil)) > 0 {
		return false, nil
	}
	errs, err := o.strategy.replace(o.obj.DeepCopyObject(), old)
	return len(errs) == 0 && err == nil, err
}

// Convert returns a stored object of a built-in kind in another version.
func (s *Strategy) Convert(stored object.Document, apiVersion string) (_ object.Document, err error) {
	defer Survive(&err)
	obj, _, err := s.decode(stored)
	if err != nil {
		return nil, err
	}
	return s.encode(obj, apiVersion)
}

// Updated returns what a release would store on replacing old with doc, whether its rules allow that or not.
func (s *Strategy) Updated(doc, old object.Document, release int) (_ object.Document, err error) {
	defer Survive(&err)
	obj, _, err := s.decode(doc)
	if err != nil {
		return nil, err
	}
	stored, _, err := s.decode(old)
	if err != nil {
		return nil, err
	}
	if _, err := s.replace(obj, stored); err != nil {
		return nil, err
	}
	updated, err := s.encode(obj, object.RefOf(doc).APIVersion)
	return s.skew(release).withoutNewDefaults(updated, doc), err
}
