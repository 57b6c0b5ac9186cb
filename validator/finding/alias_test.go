package finding

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestAHiddenNameIsInNoGapOrFinding(t *testing.T) {
	ref := object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "of-canary"}
	shown := ref
	shown.Name = Hidden
	var c Collector
	c.ShowAs(ref, shown)
	c.Skip(ref.String(), "it is left out")
	gap := Gap{Source: "policy", Reason: ref.String() + " is unknown"}
	c.AddGapsOf(&object.Object{Ref: ref}, Gaps{Incomplete: []Gap{gap}})
	found := MissingObject.At(nil, "ConfigMap %s in %s is missing", Quote(ref.Name), Quote(ref.Namespace))
	found.Object = ref
	c.Add(found)

	result := c.Result()
	all := fmt.Sprintf("%+v %+v %+v", result.Findings, result.Skipped, result.Incomplete)
	if strings.Contains(all, "canary") || strings.Count(all, Hidden) < 4 || !strings.Contains(all, `"shop"`) {
		t.Error(all)
	}
}
