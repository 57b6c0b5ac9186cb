package scan

import (
	"fmt"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// withHelmHint says what a removed API in a release takes. An upgrade reads the old manifest as well as the new one,
// so a mended chart is enough only while the cluster still serves that API.
func withHelmHint(found finding.Finding, record *object.Object, today *schemas.Set) finding.Finding {
	removed := upgrade.LifecycleOf(record.Ref.APIVersion, record.Ref.Kind).Removed
	isHook := object.Field[string](record.Content, "metadata", "annotations", object.HelmHook) != "" // not read back
	if found.Origin.Type != finding.HelmRelease || isHook ||
		found.Rule != finding.RemovedAPI && (found.Rule != finding.DeprecatedAPI || removed == 0) {
		return found
	}
	namespace, name, _ := strings.Cut(found.Origin.Name, "/")
	advice := fmt.Sprintf("upgrade the release before the cluster moves to %s, after which Helm cannot", removed)
	if kind, _ := today.Lookup(record.Ref.APIVersion, record.Ref.Kind); kind == nil || !kind.Served() {
		advice = fmt.Sprintf("Helm cannot upgrade the release until the manifest in %s is rewritten, by "+
			"`helm mapkubeapis -n %s %s` or as fleetvet's docs/upgrades.md shows", found.Origin.Record, namespace, name)
	}
	if found.Hint == "" {
		return found.WithHint("%s", advice)
	}
	return found.WithHint("%s; in the chart, %s", advice, found.Hint)
}
