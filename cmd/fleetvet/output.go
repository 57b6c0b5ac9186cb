package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/finding"
)

// outputFlags say how a result is reported, and what fails the run.
type outputFlags struct{ format, failOn string }

func (f *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.format, "output", "o", report.Formats[0], "report `format`: "+strings.Join(report.Formats, ", "))
	f.registerFailOn(cmd)
}

func (f *outputFlags) registerFailOn(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.failOn, "fail-on", "error", "the least `severity` that gives exit code 1: error, warning or never")
}

// collector checks the flags, and returns what a run reports to.
func (f *outputFlags) collector() (*finding.Collector, error) {
	if !slices.Contains(report.Formats, f.format) {
		return nil, fmt.Errorf("-o %s: use one of %s", f.format, strings.Join(report.Formats, ", "))
	}
	if !slices.Contains([]string{"error", "warning", "never"}, f.failOn) {
		return nil, fmt.Errorf("--fail-on %s: use error, warning or never", f.failOn)
	}
	return &finding.Collector{ListChecked: report.ListsChecked(f.format)}, nil
}

// finish writes the report, and returns the run's exit code as an error.
func (f *outputFlags) finish(std streams, result finding.Result) error {
	if err := report.Write(std.out, f.format, result, report.Options{Version: buildVersion()}); err != nil {
		return err
	}
	return f.verdict(result)
}

// verdict returns the run's exit code as an error.
func (f *outputFlags) verdict(result finding.Result) error {
	switch {
	case f.failOn != "never" && result.Summary.Errors > 0, f.failOn == "warning" && result.Summary.Warnings > 0:
		return exitFindings
	case len(result.Incomplete) > 0:
		return exitIncomplete
	}
	return nil
}
