package fleet

import (
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	scheduledPath   = object.NewPath("spec", "clusters")
	requiredByPath  = object.NewPath("spec", "requiredBy")
	divisionPath    = object.NewPath("spec", "placement", "replicaScheduling", "replicaSchedulingType")
	unscheduledPath = object.NewPath("status", "unscheduled")
	failuresPath    = object.NewPath("status", "failures")
)

// BindingOf returns the template of a ResourceBinding or ClusterResourceBinding,
// and the parts of the binding that say where it goes, why it goes nowhere, and which members refuse it.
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
	for _, status := range object.Field[[]any](binding, "status", "aggregatedStatus") {
		message := object.Field[string](status, "appliedMessage")
		if message != "" && !object.Field[bool](status, "applied") {
			placement = failuresPath.Child(object.Field[string](status, "clusterName")).Set(placement, message)
		}
	}
	of := func(key string) string { return object.Field[string](binding, "spec", "resource", key) }
	template = object.Ref{APIVersion: of("apiVersion"), Kind: of("kind"), Namespace: of("namespace"), Name: of("name")}
	return template, placement
}

// failuresIn returns, by member, why a binding's template is not applied there.
func failuresIn(binding object.Document) object.Document {
	return object.Field[object.Document](binding, failuresPath.Keys()...)
}

// AsBound returns a stored template where its binding, which may be nil, puts it. One that the scheduler
// has yet to see is placed by the policies, since they are often applied moments before an override.
func (p *ControlPlane) AsBound(t ResourceTemplate, binding object.Document) ResourceTemplate {
	_, isScheduled := scheduledPath.Get(binding)
	_, isUnscheduled := unscheduledPath.Get(binding)
	if !isScheduled && !isUnscheduled && p.Claims(t.Template) {
		return p.Rescheduled(t, binding, nil)
	}
	if t.Binding = binding; binding == nil {
		t.Binding = object.Document{}
	}
	return t
}

// Rescheduled leaves a template's placement to the policies, but for the parents that it follows. followers may be nil.
func (p *ControlPlane) Rescheduled(t ResourceTemplate, binding object.Document, followers *Followers) ResourceTemplate {
	t.RequiredOn = followers.On(p, t.Ref(), t.Stored, binding)
	t.Binding, t.Outdated = nil, binding
	return t
}
