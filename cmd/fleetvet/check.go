package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/source"
)

type checkOptions struct {
	streams
	config  config
	input   inputFlags
	target  targetFlags
	output  outputFlags
	cluster clusterFlags
}

func newCheckCommand(std streams) *cobra.Command {
	o := &checkOptions{streams: std}
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Check files, folders or standard input",
		Long: `Check says what the API server would say of each object in the given files and folders,
or on standard input for "-". Karmada Clusters and policies among them form a fleet,
and what each member would get is checked too.`,
		Example: `  fleetvet check manifests/
  fleetvet check -t 1.29,1.34 -o json deploy.yaml
  fleetvet check --context prod manifests/
  helm template shop ./chart | fleetvet check -`,
		RunE: func(cmd *cobra.Command, paths []string) error { return o.run(cmd.Context(), paths) },
	}
	o.config.register(cmd)
	o.input.register(cmd)
	o.target.registerForFiles(cmd)
	o.output.register(cmd)
	o.cluster.register(cmd)
	return cmd
}

func (o *checkOptions) run(ctx context.Context, paths []string) error {
	result, err := o.validate(ctx, paths, func(v *validator.Validator, input *source.Input, targets []validator.Target) error {
		return v.Check(ctx, input, targets)
	})
	if err != nil {
		return err
	}
	return o.output.finish(o.streams, result)
}

// A validation is what a command does with its files.
type validation func(*validator.Validator, *source.Input, []validator.Target) error

// validate runs work on the input and targets that the flags name, and returns what it found.
func (o *checkOptions) validate(ctx context.Context, paths []string, work validation) (finding.Result, error) {
	collector, err := o.output.collector(o.config.ignores)
	if err != nil {
		return finding.Result{}, err
	}
	options, err := o.target.options(ctx, o.streams)
	if err != nil {
		return finding.Result{}, err
	}
	v := validator.New(options, collector)
	targets, err := o.cluster.targets(ctx, v)
	if err != nil {
		return finding.Result{}, err
	}
	input, err := o.input.open(paths, source.Options{Stdin: o.in})
	if err != nil {
		return finding.Result{}, err
	}
	err = work(v, input, targets)
	return collector.Result(), err
}
