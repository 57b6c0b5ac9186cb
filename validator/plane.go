package validator

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Plane is a Karmada control plane at one moment, on which changes are tried. It is immutable.
type Plane struct {
	// FromCatalog counts the members whose own schemas are unknown, and Unjudged those that have none at all.
	FromCatalog, Unjudged int

	store *schemas.Store
	judge *Judge
	// builtIn is whole with fewer views, which hold only the built-in kinds.
	whole, builtIn *Fleet
}

// With returns the plane in which the policy is added, or replaces the one of the same name. It is cheap.
func (p *Plane) With(policy *object.Object) *Plane { return p.having(p.whole.Fleet.With(policy)) }

// Without returns the plane in which the policy of that name has no effect. It is cheap.
func (p *Plane) Without(policy *object.Object) *Plane { return p.having(p.whole.Without(policy)) }

func (p *Plane) having(fleet *karmada.Fleet) *Plane {
	changed, whole, builtIn := *p, *p.whole, *p.builtIn
	whole.Fleet, builtIn.Fleet = fleet, fleet
	changed.whole, changed.builtIn = &whole, &builtIn
	return &changed
}

// Selected returns the apiVersions and kinds that the policies name, in a fixed order.
func (p *Plane) Selected() []object.Ref {
	return p.selected(func(*karmada.Policy) bool { return true })
}

func (p *Plane) selected(by func(*karmada.Policy) bool) []object.Ref {
	kinds := map[object.Ref]bool{}
	for _, policy := range p.whole.Policies() {
		for _, selector := range policy.Selectors {
			if by(policy) {
				kinds[object.Ref{APIVersion: selector.APIVersion, Kind: selector.Kind}] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(kinds), object.Ref.Compare)
}

// gather returns what a check reports.
func (p *Plane) gather(check func(*Validator)) finding.Result {
	v := &Validator{options: Options{Store: p.store}, judge: p.judge, to: &finding.Collector{}}
	check(v)
	return v.to.Result()
}

func (p *Plane) fleetFor(ref object.Ref) *Fleet {
	if schemas.IsBuiltInGroup(ref.Group()) {
		return p.builtIn
	}
	return p.whole
}

// check returns what the members say of a template. The tally may be nil.
func (p *Plane) check(t Template, tally *Tally) (result finding.Result, deliveries []karmada.Delivery) {
	result = p.gather(func(v *Validator) { deliveries = v.CheckTemplate(p.fleetFor(t.Object.Ref), t, tally) })
	return result, deliveries
}

// placed returns a stored template with its placement. One that the scheduler has yet
// to see is placed by the policies, since they are often applied moments before an override.
func (p *Plane) placed(t Template, binding object.Document) Template {
	_, isScheduled := scheduledPath.Get(binding)
	_, isStuck := unscheduledPath.Get(binding)
	switch {
	case !isScheduled && !isStuck && p.whole.Claims(t.Template):
		return p.predicted(t, binding)
	case binding == nil:
		t.Binding = object.Document{}
	default:
		t.Binding = binding
	}
	return t
}

// predicted leaves a template's placement to the policies, but for the parents that it follows.
func (p *Plane) predicted(t Template, binding object.Document) Template {
	if parents, isRequired := requiredByPath.Get(binding); isRequired {
		t.Binding = requiredByPath.Set(nil, parents)
		t.RequiredOn = p.whole.Placed(t.Template)
	}
	t.Binding, t.Outdated = nil, binding
	return t
}

// A Stock is what a control plane stores besides its Clusters and policies. It is safe for concurrent use.
type Stock interface {
	// Templates returns those of a kind, with the namespace and name of like if it has them.
	// The error says why they are not known.
	Templates(ctx context.Context, like object.Ref) ([]*Packed, error)
	// Binding returns the placement that BindingOf gave for a template, or nil.
	Binding(template object.Ref) object.Document
	// Bound returns the apiVersions and kinds of the templates that have bindings.
	Bound() []object.Ref
}

// A Packed is a stored template as text, which takes a tenth of the memory and none of the collector's time.
type Packed struct {
	Ref object.Ref
	// outline has all that a selector reads.
	outline object.Document
	text    []byte
}

// Pack keeps all of an object but its managedFields.
func Pack(content object.Document) (*Packed, error) {
	ref := object.RefOf(content)
	metadata := object.Document{"name": ref.Name, "namespace": ref.Namespace, "labels": object.Field[any](content, "metadata", "labels")}
	text, err := json.Marshal(object.NewPath("metadata", "managedFields").Delete(content))
	return &Packed{ref, object.Document{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": metadata}, text}, err
}

func (p *Packed) unpack() (t Template, err error) {
	t.Stored, err = cluster.Decode(p.text)
	t.Object, t.ClusterScoped = object.New(t.Stored), p.Ref.Namespace == ""
	return t, err
}

// FleetResources are the collections that describe a fleet.
type FleetResources struct {
	// Clusters is empty while the API that lists the members does not answer.
	Clusters, Policies, Interpreters, Bindings []cluster.Resource
}

// FleetResources returns those that the cluster serves.
func (l *Live) FleetResources() FleetResources {
	resources := func(kinds ...groupKind) (found []cluster.Resource) {
		for _, kind := range kinds {
			if resource, isServed := l.Resource(kind.group, kind.kind); isServed {
				found = append(found, resource)
			}
		}
		return found
	}
	return FleetResources{resources(groupKind{clusterGroup, "Cluster"}), resources(policyKinds...), resources(interpreterKinds...), resources(bindingKinds...)}
}
