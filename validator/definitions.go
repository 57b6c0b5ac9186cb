package validator

import (
	"iter"
	"maps"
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
	// byContent holds one definition for all the CRDs that are alike, as those of many overlays are.
	byContent map[uint64]*definition
	byKind    map[*schemas.Kind]*definition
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
	if d.byContent == nil {
		d.byContent, d.byKind = map[uint64]*definition{}, map[*schemas.Kind]*definition{}
	}
	for _, crd := range crds {
		digest := object.DigestOf(crd.Content)
		defined := d.byContent[digest]
		if defined == nil {
			defined = &definition{crd: crd, kinds: schemas.FromCRDs(crd.Content)}
			d.byContent[digest] = defined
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
	digest := object.DigestOf(obj.Content)
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byContent[digest]
}

func (v *validation) hasRefusedCRD(set *schemas.Set, kind *schemas.Kind) bool {
	if kind == nil || kind.Custom == nil {
		return false
	}
	v.definitions.mu.RLock()
	defined := v.definitions.byKind[kind]
	v.definitions.mu.RUnlock()
	return defined != nil && defined.refused.Get(set.Release, func() bool {
		response := v.ValidateOn(v.ctx, set, Request{Object: defined.crd})
		return v.IsRefused(defined.crd, response) || response.Incomplete != nil
	})
}

type definedKinds map[schema.GroupVersionKind]*schemas.Kind

func (d definedKinds) Lookup(apiVersion, kind string) (*schemas.Kind, error) {
	return d[schema.FromAPIVersionAndKind(apiVersion, kind)], nil
}

func (d definedKinds) Kinds() iter.Seq[*schemas.Kind] { return maps.Values(d) }
