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
)

// A Render gathers the text of what one member gets.
type Render struct {
	Member string
	// CreateMissingParents makes a plaintext add create the maps on its way, which Karmada does not.
	CreateMissingParents bool
	// Encode writes one delivery. It is called concurrently, as deliveries are made, so that only text is kept.
	Encode func(template object.Ref, delivery karmada.Delivery) (string, error)

	mu       sync.Mutex
	rendered []rendering
	err      error
}

type rendering struct {
	template object.Position
	text     string
}

// Texts returns, in the order of the input, the text of each delivery whose overrides can be applied.
func (r *Render) Texts() (texts []string, err error) {
	slices.SortFunc(r.rendered, func(a, b rendering) int { return a.template.Compare(b.template) })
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

func (r *Render) createsMissingParents() bool { return r != nil && r.CreateMissingParents }

func (r *Render) keep(plane *fleet.ControlPlane, template *object.Object, deliveries []karmada.Delivery) {
	for _, delivery := range deliveries {
		if r != nil && delivery.Failure == nil && plane.InFocus(delivery.Members) {
			text, err := r.Encode(template.Ref, delivery)
			r.mu.Lock()
			r.rendered, r.err = append(r.rendered, rendering{template.Position(), text}), cmp.Or(r.err, err)
			r.mu.Unlock()
		}
	}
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
