//go:build bench

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

var hasDependencies = regexp.MustCompile(`(?m)^dependencies:\s*\n\s*-`)

// BenchmarkCharts races on those of the charts in $CHARTS that have no dependencies.
func BenchmarkCharts(b *testing.B) {
	declarations, err := filepath.Glob(filepath.Join(os.Getenv("CHARTS"), "*", "Chart.yaml"))
	if must(b, err); os.Getenv("CHARTS") == "" || declarations == nil {
		b.Skip("CHARTS names no folder of charts")
	}
	var charts []string
	var alone, withTests bytes.Buffer
	for _, file := range declarations {
		text, err := os.ReadFile(file)
		if must(b, err); hasDependencies.Match(text) {
			continue
		}
		chart := filepath.Dir(file)
		charts = append(charts, chart)
		fmt.Fprintln(&alone, chart)
		fmt.Fprintln(&withTests, chart)
		tests, err := filepath.Glob(filepath.Join(chart, "ci", "*-values.yaml"))
		must(b, err)
		for _, values := range tests {
			fmt.Fprintln(&withTests, chart, "-f", values)
		}
	}
	kubeconform := newPeer(b)
	race := func(work, renderings string, flags ...string) {
		ours := fleetvet(append(append([]string{"check", "--ignore-missing-schemas"}, flags...), charts...)...)
		theirs := kubeconform.behind(b, testenv.Helm4(b)+` template "$@"`, renderings)
		ours.exit = -1
		m := sideBySide(b, 5, ours, theirs)
		printRow(fmt.Sprintf(work, len(charts)), m[0], "helm | kubeconform", m[1])
	}
	race("%d charts", alone.String(), "-i", "/ci/")
	race("%d charts, and their values in ci/", withTests.String())
}
