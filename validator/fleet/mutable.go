package fleet

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// Most overrides write labels, replicas or pods, which an update may change freely. Then a server says the same
// of a delivery as a create and as an update, and it is spared the latter, which takes several times as long.

// mutable holds the fields that may change, each with those below it that may, or with nil for all.
type mutable map[string]mutable

var (
	inAnyKind  = mutable{"metadata": {"labels": nil}}
	inWorkload = mutable{"metadata": {"labels": nil, "annotations": nil}, "spec": {"replicas": nil, "template": nil}}
)

// differsOnlyInMutableFields takes two deliveries of one template.
func differsOnlyInMutableFields(was, now object.Document) bool {
	if isAppsWorkload(object.RefOf(now)) {
		return inWorkload.covers(was, now)
	}
	return inAnyKind.covers(was, now)
}

func (m mutable) covers(was, now object.Document) bool {
	for _, fields := range []object.Document{was, now} {
		for key := range fields {
			below, isListed := m[key]
			if !isListed && !object.Equal(was[key], now[key]) ||
				below != nil && !below.covers(object.Field[object.Document](was, key), object.Field[object.Document](now, key)) {
				return false
			}
		}
	}
	return true
}

// isAsCreated reports whether bare servers of the members' releases say of a delivery as an update what they say of it
// as a create. An update lets a fault pass only if the older delivery has one too, or the member's value is retained.
func (d *dispatch) isAsCreated(members karmada.MemberSet, sent *variant, was karmada.Delivery) bool {
	if !differsOnlyInMutableFields(was.Content, sent.doc) {
		return false
	}
	settings := settingsOf(d.bare(members))
	if !d.hasFault(sent, settings) {
		return true
	}
	retained, failure := d.Retain(sent.doc, was.Content)
	return failure == nil && object.Equal(retained, sent.doc) && !d.template.Was.isPending &&
		!placeholder.Below(was.Content, nil) && !d.hasFault(d.variantOf(was.Content, was.Last), settings)
}

// hasFault reports whether a create has an error that an update might let pass.
func (d *dispatch) hasFault(sent *variant, settings []setting) bool {
	d.validate(sent, settings...)
	return slices.ContainsFunc(settings, func(in setting) bool {
		return slices.ContainsFunc(sent.findings[in], func(found finding.Finding) bool {
			return found.IsError() && found.Rule != finding.WrongType
		})
	})
}
