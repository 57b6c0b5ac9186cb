package fleet

import (
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	scheduledPath   = object.NewPath("spec", "clusters")
	requiredByPath  = object.NewPath("spec", "requiredBy")
	divisionPath    = object.NewPath("spec", "placement", "replicaScheduling", "replicaSchedulingType")
	unscheduledPath = object.NewPath("status", "unscheduled")
)

// BindingOf returns the template of a ResourceBinding or ClusterResourceBinding,
// and the parts of the binding that say where it goes, or why it goes nowhere.
func BindingOf(binding object.Document) (template object.Ref, placement object.Document) {
	placement = object.Document{}
	for _, path := range []object.Path{scheduledPath, requiredByPath, divisionPath} {
		if value, isSet := path.Get(binding); isSet {
			placement = path.Set(placement, value)
		}
	}
	for _, condition := range object.Field[[]any](binding, "status", "conditions") {
		field := func(key string) string { return object.Field[string](condition, key) }
		if field("type") == "Scheduled" && field("status") == "False" {
			placement = unscheduledPath.Set(placement, field("message"))
		}
	}
	of := func(key string) string { return object.Field[string](binding, "spec", "resource", key) }
	template = object.Ref{APIVersion: of("apiVersion"), Kind: of("kind"), Namespace: of("namespace"), Name: of("name")}
	return template, placement
}

// Unscheduled returns why the scheduler has found no member for the template, if its binding says so.
func (t ResourceTemplate) Unscheduled() (reason string, isUnscheduled bool) {
	value, isUnscheduled := unscheduledPath.Get(t.Binding)
	return object.Field[string](value), isUnscheduled
}

// AsBound returns a stored template where its binding, which may be nil, puts it. One that the scheduler
// has yet to see is placed by the policies, since they are often applied moments before an override.
func (p *ControlPlane) AsBound(t ResourceTemplate, binding object.Document) ResourceTemplate {
	_, isScheduled := scheduledPath.Get(binding)
	_, isUnscheduled := unscheduledPath.Get(binding)
	if !isScheduled && !isUnscheduled && p.Claims(t.Template) {
		return p.Rescheduled(t, binding)
	}
	if t.Binding = binding; binding == nil {
		t.Binding = object.Document{}
	}
	return t
}

// Rescheduled leaves a template's placement to the policies, but for the parents that its binding makes it follow.
func (p *ControlPlane) Rescheduled(t ResourceTemplate, binding object.Document) ResourceTemplate {
	t.RequiredOn = t.RequiredOn.Or(p.RequiredOn(binding))
	t.Binding, t.Outdated = nil, binding
	return t
}

// RequiredOn returns the members that a binding's template follows others to, as their dependency.
func (p *ControlPlane) RequiredOn(binding object.Document) karmada.MemberSet {
	if parents, isRequired := requiredByPath.Get(binding); isRequired {
		return p.Bound(requiredByPath.Set(nil, parents))
	}
	return karmada.NoMembers
}
