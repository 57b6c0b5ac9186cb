package validator

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// definitions are the CRDs that have yet to be applied. The kinds of one that the server would refuse cannot
// be checked.
type definitions struct {
	mu sync.RWMutex
	// byName holds one definition for all the CRDs that are alike, as those of many overlays are.
	byName     map[string][]*definition
	byPosition map[object.InputPosition]*definition
	byKind     map[*schemas.Kind]*definition
}

// A definition is validated once, for itself and for its resources: compiling its CEL rules is slow.
type definition struct {
	crd      *object.Object
	kinds    schemas.Provider
	refused  memo.Map[schemas.Release, bool]
	outcomes memo.Map[*apiserver.Strategy, *apiserver.Outcome]
}

// Define returns the kinds of CRDs that no server has accepted yet. A CRD gives the very same kinds each time.
func (v *Validator) Define(crds []*object.Object) []schemas.Provider {
	if len(crds) == 0 {
		return nil
	}
	d, all := &v.definitions, definedKinds{}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byName == nil {
		d.byName = map[string][]*definition{}
		d.byPosition, d.byKind = map[object.InputPosition]*definition{}, map[*schemas.Kind]*definition{}
	}
	for _, crd := range crds {
		defined := d.byPosition[crd.Position()]
		if defined == nil {
			defined = d.define(crd)
			d.byPosition[crd.Position()] = defined
		}
		for kind := range defined.kinds.Kinds() {
			all[schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)], d.byKind[kind] = kind, defined
		}
	}
	return []schemas.Provider{all}
}

// of returns nil unless the object is one that was given to Define.
func (d *definitions) of(obj *object.Object) *definition {
	if obj.Source == nil || !schemas.IsCRD(obj.Content) {
		return nil
	}
	d.mu.RLock()
	defined := d.byPosition[obj.Position()]
	d.mu.RUnlock()
	// A delivery of the CRD, or an earlier revision, may be at the same position.
	if defined == nil || !defined.is(obj) {
		return nil
	}
	return defined
}

func (d *definitions) define(crd *object.Object) *definition {
	namesakes := d.byName[crd.Ref.Name]
	i := slices.IndexFunc(namesakes, func(other *definition) bool { return other.is(crd) })
	if i < 0 {
		i, namesakes = len(namesakes), append(namesakes, &definition{crd: crd, kinds: schemas.FromCRDs(crd.Content)})
	}
	d.byName[crd.Ref.Name] = namesakes
	return namesakes[i]
}

// is looks first where the CRDs of two overlays mostly differ.
func (d *definition) is(crd *object.Object) bool {
	return object.Equal(d.crd.Content["metadata"], crd.Content["metadata"]) &&
		object.Equal(d.crd.Content, crd.Content)
}

// note takes the response to a create of the CRD itself.
func (d *definition) note(v *validation, set *schemas.Set, response Response) {
	if d != nil && !v.isForResources {
		d.refused.Get(set.Release, func() bool { return v.isRefusal(d.crd, response) })
	}
}

// release lets the outcomes go, which are large, once the CRD has been validated for itself.
func (d *definition) release(r Request) {
	if d != nil && !r.isForResources {
		d.outcomes.Clear()
	}
}

func (v *Validator) isRefusal(crd *object.Object, response Response) bool {
	return v.IsRefused(crd, response) || response.Incomplete != nil
}

func (v *validation) hasRefusedCRD(set *schemas.Set, kind *schemas.Kind) bool {
	if kind == nil || kind.Custom == nil {
		return false
	}
	v.definitions.mu.RLock()
	defined := v.definitions.byKind[kind]
	v.definitions.mu.RUnlock()
	return defined != nil && defined.refused.Get(set.Release, func() bool {
		return v.isRefusal(defined.crd, v.ValidateOn(v.ctx, set, Request{Object: defined.crd, isForResources: true}))
	})
}

type definedKinds map[schema.GroupVersionKind]*schemas.Kind

func (d definedKinds) Lookup(apiVersion, kind string) (*schemas.Kind, error) {
	return d[schema.FromAPIVersionAndKind(apiVersion, kind)], nil
}

func (d definedKinds) Kinds() iter.Seq[*schemas.Kind] { return maps.Values(d) }
