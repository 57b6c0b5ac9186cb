package fleet

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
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

// isAsCreated reports whether bare servers of the members' releases have no error for a document that an update might
// let pass.
func (d *dispatch) isAsCreated(members karmada.MemberSet, sent *variant) bool {
	settings := settingsOf(d.bare(members))
	d.validate(sent, settings...)
	return !slices.ContainsFunc(settings, func(in setting) bool {
		return slices.ContainsFunc(sent.findings[in], func(found finding.Finding) bool {
			return found.IsError() && found.Rule != finding.WrongType
		})
	})
}
