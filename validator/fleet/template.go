package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A ResourceTemplate is an object on a control plane, with where it came from.
type ResourceTemplate struct {
	// Object is where findings about the template itself are reported.
	Object *object.Object
	// Template needs no Lacking, which the control plane works out.
	karmada.Template
	// CreateMissingParents makes a plaintext add create the maps on its way, which Karmada does not.
	CreateMissingParents bool
	// Was is nil for a new template, and for one with a Binding that is checked as it runs.
	Was *Predecessor
	// Holdings may be nil.
	Holdings *Holdings

	// own holds what the control plane has said of the template, which members need not repeat.
	own       []finding.Finding
	isRefused bool
	// lacksDefaults is set if the kind has no strategy to fill them in.
	lacksDefaults bool
}

// StoredTemplate returns an object that is in its stored form already, with no placement.
func StoredTemplate(obj *object.Object) ResourceTemplate {
	template := karmada.Template{Stored: obj.Content, ClusterScoped: obj.Ref.Namespace == ""}
	return ResourceTemplate{Object: obj, Template: template}
}

func (t ResourceTemplate) withLacking(p *ControlPlane) karmada.Template {
	t.Lacking = p.supportOf(t.Ref()).lacking
	return t.Template
}

// Replacing returns the template as the successor of a stored one, which its binding, if it has any, has placed.
func (t ResourceTemplate) Replacing(before *ControlPlane, old ResourceTemplate, binding object.Document,
) ResourceTemplate {
	if old.Binding = binding; binding == nil {
		old.Binding = object.Document{}
	}
	t.Was = &Predecessor{Plane: before, ResourceTemplate: old}
	return t
}

// Succeeding returns the template as the successor of one that only files tell of.
func (t ResourceTemplate) Succeeding(before *ControlPlane, old ResourceTemplate) ResourceTemplate {
	t.Template = before.Succeeding(old.withLacking(before), t.Template)
	t.Was = &Predecessor{Plane: before, ResourceTemplate: old}
	return t
}

// NeverOverriddenBy returns the template as if the policy had not run on what the members have got so far.
func (t ResourceTemplate) NeverOverriddenBy(policy *object.Object) ResourceTemplate {
	if t.Was != nil {
		was := *t.Was
		was.Plane = was.Plane.Without(policy)
		t.Was = &was
	}
	return t
}

// ErrRefused says that an object is too wrong to have a stored form.
var ErrRefused = errors.New("the control plane refuses it")

// Store returns an object as the control plane would keep it, given its response. With an error, it is as written.
func (p *ControlPlane) Store(obj *object.Object, response validator.Response) (ResourceTemplate, error) {
	t := ResourceTemplate{
		Object: obj, Template: karmada.Template{Written: obj.Content, Stored: obj.Content},
		own:       slices.Concat(response.Findings, response.Excused),
		isRefused: p.validator.IsRefused(obj, response), lacksDefaults: response.Outcome == nil,
	}
	kind, _ := p.Target.Schemas.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
	if kind != nil && kind.Resource != "" {
		t.ClusterScoped = !kind.Namespaced
	} else {
		t.ClusterScoped = obj.Ref.Namespace == "" && strings.HasPrefix(obj.Ref.Kind, "Cluster")
	}
	stored, err := p.validator.StoredForm(obj.Content, response)
	if version := object.Field[string](stored, "apiVersion"); err == nil && version != obj.Ref.APIVersion &&
		kind.Custom != nil && object.Field[string](kind.Custom.CRD, "spec", "conversion", "strategy") == "Webhook" {
		err = errors.New("a webhook converts it to " + version + ", the version that Karmada delivers")
	}
	switch {
	case finding.HasError(response.Findings) && (err != nil || response.Outcome == nil):
		return t, ErrRefused
	case err != nil:
		return t, err
	case response.Outcome != nil:
		t.Allocated = response.Outcome.Allocated()
	}
	t.Stored = stored
	return t, nil
}

// InPreferredVersion returns an object that the control plane has accepted as Karmada will see it.
func (p *ControlPlane) InPreferredVersion(ctx context.Context, obj *object.Object) (ResourceTemplate, error) {
	preferred := p.Target.Schemas.Preferred(obj.Ref.Group(), obj.Ref.Kind)
	if preferred == nil || preferred.APIVersion == obj.Ref.APIVersion {
		return StoredTemplate(obj), nil
	}
	return p.Store(obj, p.validator.ValidateOn(ctx, p.Target.Schemas, validator.Request{Object: obj}))
}

// IsGuessed reports whether the stored form is a guess at what was meant, fit only to look for more faults in.
func (t ResourceTemplate) IsGuessed() bool { return slices.ContainsFunc(t.own, isStructural) }

// isStructural reports whether a finding is about a value that the stored form cannot hold as it was written.
func isStructural(found finding.Finding) bool {
	return found.IsError() &&
		(found.Rule == finding.WrongType || found.Rule == finding.UnknownField || found.Rule == finding.RemovedField)
}

// Dependencies returns what follows a template by propagateDeps, and why anything does not.
func (p *ControlPlane) Dependencies(t ResourceTemplate) (required karmada.Requirements, report Report) {
	required, notes := p.Fleet.Dependencies(t.withLacking(p))
	p.addTemplateNotes(&report, t, notes...)
	return required, report
}

// A PackedTemplate is a stored template as text, which takes a tenth of the memory and none of the collector's time.
type PackedTemplate struct {
	Ref object.Ref
	// Outline has all that a selector reads.
	Outline object.Document
	text    []byte
}

// Pack keeps all of an object but its managedFields.
func Pack(content object.Document) (*PackedTemplate, error) {
	ref, labels := object.RefOf(content), object.Field[any](content, "metadata", "labels")
	metadata := object.Document{"name": ref.Name, "namespace": ref.Namespace, "labels": labels}
	outline := object.Document{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": metadata}
	text, err := json.Marshal(object.NewPath("metadata", "managedFields").Delete(content))
	return &PackedTemplate{ref, outline, text}, err
}

// Unpack returns the template with no placement.
func (p *PackedTemplate) Unpack() (ResourceTemplate, error) {
	content, err := cluster.Decode(p.text)
	return StoredTemplate(object.New(content)), err
}
