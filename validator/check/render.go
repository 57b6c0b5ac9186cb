package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// A Render gathers the text of what one member gets or, with no member, of what is applied.
type Render struct {
	Member string
	// CreateMissingParents makes a plaintext add create the maps on its way, which Karmada does not.
	CreateMissingParents bool
	// HasNoFiles asks for all that a running control plane sends to the member.
	HasNoFiles bool
	// Encode writes one delivery. It is called concurrently, as deliveries are made, so that only text is kept.
	Encode func(template object.Ref, delivery karmada.Delivery) (string, error)
	// EncodeApplied does the same for an object of a scope. Where a scope has several targets, releases are those that
	// get the object, unless all do.
	EncodeApplied func(obj *object.Object, scope string, releases []string) (string, error)

	mu       sync.Mutex
	rendered []rendering
	err      error
}

type rendering struct {
	scope    string
	order    int
	template object.InputPosition
	text     string
}

// Texts returns, in the order of the input, the text of each delivery whose overrides can be applied.
func (r *Render) Texts() (texts []string, err error) {
	slices.SortFunc(r.rendered, func(a, b rendering) int {
		return cmp.Or(cmp.Compare(a.scope, b.scope), cmp.Compare(a.order, b.order), a.template.Compare(b.template))
	})
	for _, each := range r.rendered {
		texts = append(texts, each.text)
	}
	return texts, r.err
}

func (r *Render) member() string {
	if r == nil {
		return ""
	}
	return r.Member
}

func (r *Render) isOfStored() bool { return r != nil && r.HasNoFiles }

func (r *Render) createsMissingParents() bool { return r != nil && r.CreateMissingParents }

func (r *Render) keep(plane *fleet.ControlPlane, template *object.Object, deliveries []karmada.Delivery) {
	for _, delivery := range deliveries {
		if r != nil && delivery.Failure == nil && plane.InFocus(delivery.Members) {
			text, err := r.Encode(template.Ref, delivery)
			r.add(rendering{template: template.Position(), text: text}, err)
		}
	}
}

func (r *Render) keepApplied(in *groupScope, obj *object.Object) {
	if r == nil || r.Member != "" {
		return
	}
	var releases []string
	if own := source.ScopeFor(obj, &in.Scope).Targets; len(own) < len(in.Targets) {
		for _, target := range own {
			releases = append(releases, target.Schemas.Release.String())
		}
	}
	text, err := r.EncodeApplied(obj, in.Name, releases)
	r.add(rendering{in.Name, source.OrderInUnit(obj), obj.Position(), text}, err)
}

func (r *Render) add(made rendering, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rendered, r.err = append(r.rendered, made), cmp.Or(r.err, err)
}

func (r *Render) checkMember(fleets []*fleetState) error {
	names := map[string]bool{}
	for _, f := range fleets {
		for _, member := range f.Members() {
			names[member.Name] = true
		}
	}
	switch known := strings.Join(slices.Sorted(maps.Keys(names)), ", "); {
	case known == "":
		return errors.New("the input describes no fleet: add Karmada's Clusters or policies to it")
	case !names[r.Member]:
		return fmt.Errorf("the fleet has no member %q: use one of %s", r.Member, known)
	}
	return nil
}
