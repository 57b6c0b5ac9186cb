package report

import (
	"os"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
)

func TestLook(t *testing.T) {
	var c finding.Collector
	f := finding.InvalidSyntax.At(finding.NewPath("spec", "template"), "env must be a list, but the override sets a map, and this message is long enough to wrap").WithHint("do it")
	f.Location = &finding.Location{File: "a/b.yaml", Line: 3, Column: 4}
	f.Object = finding.Object{Kind: "Pod", Name: "x"}
	c.Add(f)
	c.Skip("chart", "a chart")
	c.Deliver(finding.Target{Cluster: "ap", Version: "1.29"}, 3)
	for _, w := range []int{0, 80, 160} {
		_ = Write(os.Stdout, "table", c.Result(), Options{Width: w})
	}
}
