package fix

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// annotations returns the changes after which one plaintext add of an annotation or a label works
// on every template: none adds the whole map first, and each template has the map.
func annotations(now *state) (changes []change) {
	var lacking []finding.Finding
	var names []string
	for _, found := range now.result.Findings {
		if found.Override == nil || found.Location == nil ||
			found.Rule != finding.OverrideWipes && found.Rule != finding.MissingParent {
			continue
		}
		step := changeFor(found)
		switch {
		case !isMetadataMap(found.Path):
			step.edit = declined("any entry in %s has an effect, so none can be added just to keep it: write it in each "+
				"template, or split the policy", found.Path.Name())
		case found.Rule == finding.OverrideWipes && namesUnseenTemplate(now, found.Override):
			step.edit = declined("the policy names a template that is not among the files, and may need it: " +
				"give fix that one too")
		case found.Rule == finding.OverrideWipes:
			step.edit, step.confirm = dropEmptyAdd, func(later *state) error { return stillLacking(later, found) }
			step.within = plaintextStep(step.path).Parent()
			step.note = "any other template that this policy selects needs an entry in " + found.Path.String()
		default:
			lacking, names = append(lacking, found), append(names, found.Object.Kind)
			continue
		}
		changes = append(changes, step)
	}
	templates := now.objects(func(obj *object.Object) bool {
		return slices.ContainsFunc(lacking, func(found finding.Finding) bool { return isAbout(found, obj) })
	}, names...)
	for _, template := range templates {
		for _, found := range lacking {
			if isAbout(found, template) && len(object.Field[object.Document](template.Content, found.Path.Keys()...)) == 0 {
				changes = append(changes, keepMap(template, found.Path))
			}
		}
	}
	return changes
}

func isMetadataMap(path object.Path) bool {
	return path.Parent().Last().Key == "metadata" && (path.Last().Key == "annotations" || path.Last().Key == "labels")
}

// isAbout allows for the namespace and the version that a control plane gives to a template.
func isAbout(found finding.Finding, obj *object.Object) bool {
	a, b := found.Object, obj.Ref
	return a.Kind == b.Kind && a.Name == b.Name && a.Group() == b.Group() &&
		(a.Namespace == b.Namespace || b.Namespace == "" && a.Namespace == "default")
}

func namesUnseenTemplate(now *state, step *finding.Override) bool {
	return slices.ContainsFunc(now.result.Findings, func(found finding.Finding) bool {
		policy := found.Object
		return found.Rule == finding.UnmatchedSelector && found.Path.Last().Key == "name" &&
			policy.Kind == step.Kind && policy.Name == step.Name &&
			(policy.Namespace == step.Namespace || policy.Namespace == "")
	})
}

// plaintextStep returns the item of a plaintext list that holds path, or else the root.
func plaintextStep(path object.Path) object.Path {
	for len(path) > 0 && path.Parent().Last().Key != "plaintext" {
		path = path.Parent()
	}
	return path
}

func dropEmptyAdd(e *editor, path object.Path) {
	path = plaintextStep(path)
	value, isMap := e.get(path.Child("value")).(object.Document)
	switch {
	case len(path) == 0:
		e.leave(errGenerated)
	case !isMap || len(value) > 0:
		e.leave(errors.New("it may be meant to replace the map: add each key by its own path, or use operator: replace"))
	default:
		e.remove(path)
	}
}

func stillLacking(later *state, dropped finding.Finding) error {
	for _, found := range later.result.Findings {
		if found.Rule == finding.MissingParent && slices.Equal(found.Path, dropped.Path) && found.Override != nil &&
			!slices.ContainsFunc(later.first.Findings, func(old finding.Finding) bool {
				return old.Rule == found.Rule && old.Object == found.Object
			}) {
			return fmt.Errorf("%s needs it, and cannot be given an entry in %s", found.Object, found.Path.Name())
		}
	}
	return nil
}

func keepMap(template *object.Object, path object.Path) change {
	c := objectChange(template, fieldName(template.Ref, path),
		func(e *editor) { e.set("true", path.Child(karmada.KeepKey)) })
	c.note = fmt.Sprintf("%s gets the inert entry %s, since an empty map is not stored", template.Ref,
		karmada.KeepKey)
	switch {
	case path[0].Key == "metadata":
	case template.Ref.Kind == "Job":
		c.note += "; a Job that exists must be deleted first, as its pod template cannot change"
	case template.Ref.Kind != "CronJob":
		c.note += "; applying this restarts its pods once"
	}
	return c
}

var kindPath = object.NewPath("kind")

// objectChange returns a change to the text of an object, wherever in a document that is.
func objectChange(obj *object.Object, subject string, edit func(*editor)) change {
	return fieldChange(obj, kindPath, subject, func(e *editor, path object.Path) {
		if e.obj = path.Parent(); path.Last().Key != "kind" || e.get(kindPath) != obj.Ref.Kind {
			e.leave(errGenerated)
			return
		}
		edit(e)
	})
}
