package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newDiffCommand(std streams) *cobra.Command {
	o := &checkOptions{streams: std, output: outputFlags{failOn: "error", isDiff: true}}
	cmd := &cobra.Command{
		Use:   "diff PATH...",
		Short: "Show what each cluster gains, changes and loses",
		Long: `Diff compares the objects that the given files and folders come to with those of --base, or with
the live ones of --context. Defaults and the order of keys give no difference, and Secrets are masked.
Only --base can tell what is removed. Differences do not change the exit code.`,
		Example: `  fleetvet diff --base origin/main .
  fleetvet diff --context prod -o markdown overlays/prod`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if o.base == "" && !o.cluster.given() {
				return errors.New("say what to compare with: give --base or --context")
			}
			return o.run(cmd.Context(), paths)
		},
	}
	o.config.register(cmd)
	o.input.register(cmd)
	o.target.registerForFiles(cmd)
	o.scope.register(cmd)
	o.registerBase(cmd)
	o.output.registerFormat(cmd)
	o.cluster.register(cmd)
	return cmd
}
