package fleet

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/references"
)

// A portClaim is a delivery of a Service that takes node ports, or gives some up.
type portClaim struct {
	template *object.Object
	last     *karmada.Revision
	members  karmada.MemberSet
	// sent has no port that the control plane is yet to pick, and replaced, which may be nil, is what it replaces.
	sent, replaced *object.Object
}

// A portScope is the members of a fleet, with what they hold.
type portScope struct {
	plane    *ControlPlane
	holdings *Holdings
}

func nodePorts(service object.Document) (ports []int64) {
	for _, port := range object.Field[[]any](service, "spec", "ports") {
		ports = append(ports, object.Field[int64](port, "nodePort"))
	}
	ports = append(ports, object.Field[int64](service, "spec", "healthCheckNodePort"))
	return slices.DeleteFunc(ports, func(port int64) bool { return port == 0 })
}

// claimPorts leaves out the ports that a running member has been sent already.
func (d *dispatch) claimPorts(delivery karmada.Delivery, members karmada.MemberSet) {
	if d.tally == nil || d.ref.Kind != "Service" || d.ref.APIVersion != "v1" {
		return
	}
	sent := delivery.Predicted()
	claim := func(members karmada.MemberSet, replaced object.Document) {
		if members == karmada.NoMembers || len(nodePorts(sent))+len(nodePorts(replaced)) == 0 ||
			d.Target.Schemas.Live && slices.Equal(nodePorts(sent), nodePorts(replaced)) {
			return
		}
		template := d.template.Object
		c := portClaim{template: template, last: delivery.Last, members: members,
			sent: &object.Object{Ref: template.Ref, Content: sent, Source: template.Source, Unit: template.Unit}}
		if replaced != nil {
			c.replaced = &object.Object{Ref: template.Ref, Content: replaced}
		}
		d.tally.claim(portScope{d.ControlPlane, d.holdings}, c)
	}
	for _, was := range d.past {
		if both := members.And(was.Members); was.Failure == nil && both != karmada.NoMembers {
			claim(both, was.Predicted())
			members = members.Minus(both)
		}
	}
	claim(members, nil)
}

// clashes reports the node ports that are taken on a member, by another delivery or by a Service of its own.
func (s portScope) clashes(ctx context.Context, claims []portClaim) (report Report) {
	groups := []karmada.MemberSet{s.plane.focus}
	split := func(by karmada.MemberSet) {
		for i, group := range groups {
			if inside := group.And(by); inside != karmada.NoMembers && inside != group {
				groups = append(groups, group.Minus(by))
				groups[i] = inside
			}
		}
	}
	for _, c := range claims {
		split(c.members)
	}
	for name := range s.plane.running {
		split(s.plane.named(name))
	}
	ctx, cancel := s.holdings.bounded(ctx)
	defer cancel()
	reports := make([]Report, len(groups))
	var checks errgroup.Group
	checks.SetLimit(membersAtOnce)
	for i, group := range groups {
		checks.Go(func() error {
			reports[i] = s.clashesOn(ctx, group, claims)
			return nil
		})
	}
	_ = checks.Wait() // none fails
	for _, each := range reports {
		report.Add(each)
	}
	return report
}

// clashesOn takes members that get the same Services, or a single running one.
func (s portScope) clashesOn(ctx context.Context, group karmada.MemberSet, claims []portClaim) (report Report) {
	var index references.Index
	bySent := map[*object.Object]portClaim{}
	for _, c := range claims {
		if c.members.And(group) == karmada.NoMembers {
			continue
		}
		bySent[c.sent] = c
		if index.Add(references.Incoming{Object: c.sent}); c.replaced != nil {
			index.AddReplaced(c.replaced)
		}
	}
	if len(bySent) == 0 {
		return report
	}
	members := slices.Collect(s.plane.In(group))
	index.Check(ctx, references.Options{
		Live: s.holdings.listerOf(s.plane, members[0]), IsControlPlane: true,
		Unread: func(kind string, err error) { s.plane.unread(&report, members[0].Name, kind, err) },
		Report: func(sent *object.Object, findings ...finding.Finding) {
			for _, found := range findings {
				c, note := bySent[sent], karmada.Note{Finding: found, At: found.Path}
				if cause := c.last.LastChange(found.Path); cause.Step != nil {
					note = *cause.Blame(found)
				}
				if note.Members = members; found.Rule == finding.AlreadyAllocated {
					s.plane.addNotes(&report, c.template, note)
				}
			}
		},
	})
	return report
}
