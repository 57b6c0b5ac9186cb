package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// membersAtOnce is how many members are asked for one object at a time.
const membersAtOnce = 32

// Holdings tell what the members hold besides the template at hand. They serve one run or review, and remember
// what they have read. Each field may be unset. They are safe for concurrent use.
type Holdings struct {
	// Rules are the members' rules of admission. Unset, they are the live ones alone.
	Rules *Rulebook
	// Locate returns the members that another object goes to, and whether it is known to be on the control plane.
	Locate func(context.Context, object.Ref) (karmada.MemberSet, bool)
	// Deadline is for a reader in a hurry: objects are fetched one by one, and what is late is taken to be unknown.
	Deadline time.Time

	// sameMembers, if set, has the listers.
	sameMembers *Holdings
	listers     memo.Map[string, scope.Lister]
	located     memo.Map[object.Ref, location]
}

type location struct {
	members karmada.MemberSet
	isKnown bool
}

func (h *Holdings) locate(ctx context.Context, ref object.Ref) location {
	return h.located.Get(ref, func() (at location) {
		at.members, at.isKnown = h.Locate(ctx, ref)
		return at
	})
}

// listerOf returns nil for a member that cannot be read.
func (h *Holdings) listerOf(p *ControlPlane, member *karmada.Member) scope.Lister {
	running := p.running[member.Name]
	if running == nil {
		return nil
	}
	return cmp.Or(h.sameMembers, h).listers.Get(member.Name, func() scope.Lister {
		if h.Deadline.IsZero() {
			return running.connection.Lister()
		}
		return running.connection.Getter()
	})
}

func (h *Holdings) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if h.Deadline.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, h.Deadline)
}

// heldBy returns what each of the members has of that name, which may be nil. One that cannot tell is left out.
func (d *dispatch) heldBy(members karmada.MemberSet, ref object.Ref) map[*karmada.Member]*object.Object {
	if len(d.running) == 0 || members == karmada.NoMembers {
		return nil
	}
	ctx, cancel := d.holdings.bounded(d.ctx)
	defer cancel()
	type answer struct {
		obj *object.Object
		err error
	}
	answers := map[*karmada.Member]*answer{}
	var reads errgroup.Group
	reads.SetLimit(membersAtOnce)
	for member := range d.In(members) {
		if lister := d.holdings.listerOf(d.ControlPlane, member); lister != nil {
			a := &answer{}
			answers[member] = a
			reads.Go(func() error {
				a.obj, a.err = lister.Get(ctx, ref)
				return nil
			})
		}
	}
	_ = reads.Wait() // each member has its own error
	held := map[*karmada.Member]*object.Object{}
	for member, a := range answers {
		if a.err == nil {
			held[member] = a.obj
		} else {
			d.unread(&d.report, member.Name, ref.Kind, a.err)
		}
	}
	return held
}

// unread is silent in a review, where it would be said of every change.
func (p *ControlPlane) unread(to *Report, member, kind string, err error) {
	const what = "what depends on the member's own objects: "
	switch source := "member " + member + ": " + kind; {
	case p.IsBeingApplied:
	case errors.Is(err, scope.ErrForbidden):
		to.skip(source, what+"they may not be read")
	default:
		to.incomplete(source, what+err.Error())
	}
}
