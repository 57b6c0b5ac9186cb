package apiserver

import (
	"fmt"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
)

func TestASoftenedErrorSaysWhyItIsAWarning(t *testing.T) {
	const stored = "this release stores the object, but it cannot work"
	for _, c := range []struct {
		effect     *finding.Rule
		since      int
		hint, want string
	}{
		{finding.ToleratedFault, 30, `did you mean "web"?`, `did you mean "web"? (` + stored + ")"},
		{finding.ToleratedFault, 30, "", "mend it all the same: " + stored},
		{finding.RatchetedValue, 30, "", "mend it before Kubernetes 1.30, which refuses it"},
		{finding.ToleratedFault, later, "", fmt.Sprintf("Kubernetes 1.%d refuses it while a feature gate is off, "+
			"and fleetvet does not know this release's gates", Release)},
	} {
		refusal := finding.Finding{Message: "it is 100% wrong", Hint: c.hint}
		got := soften(refusal, &dated[tightening]{change: tightening{effect: c.effect}, since: c.since})
		if got.Rule != c.effect || got.Message != refusal.Message || got.Hint != c.want {
			t.Errorf("got %s %q with the hint %q, want the hint %q", got.Rule.ID, got.Message, got.Hint, c.want)
		}
	}
}
