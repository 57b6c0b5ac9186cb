package survey

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

func (s *Survey) storedVersions(crd *object.Object) {
	versions := object.Field[[]any](crd.Content, "spec", "versions")
	for i, stored := range stringsAt(crd.Content, "status", "storedVersions") {
		// The storage version need not be served, and is not to be migrated from.
		if slices.ContainsFunc(versions, func(version any) bool {
			return object.Field[string](version, "name") == stored &&
				(object.Field[bool](version, "served") || object.Field[bool](version, "storage"))
		}) {
			continue
		}
		s.add(crd, s.today.Release, finding.UnservedStoredVersion.At(object.NewPath("status", "storedVersions").Item(i),
			"objects may still be stored as %s, which the CRD no longer serves", stored).
			WithHint("write each object again, then take %s out of status.storedVersions: until then, "+
				"an update of the CRD that drops the version is refused", stored))
	}
}
