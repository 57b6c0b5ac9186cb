package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/source/helm"
)

// helmFlags say how to render the charts of the input.
type helmFlags struct {
	files, sets []string
	options     helm.Options
}

func (f *helmFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVarP(&f.files, "values", "f", nil,
		"a values `file` for the input's charts, in place of those in their ci/; repeatable")
	cmd.Flags().StringArrayVar(&f.sets, "set", nil, "a `key=value` for the input's charts, as in Helm; repeatable")
	cmd.Flags().StringVar(&f.options.ReleaseName, "release-name", "",
		"the `name` of each chart's release (default: the chart's)")
}

// read reads the files once, since one may be a pipe.
func (f *helmFlags) read(stdin io.Reader) (helm.Options, error) {
	if name := f.options.ReleaseName; name != "" && chartutil.ValidateReleaseName(name) != nil {
		return f.options, fmt.Errorf("--release-name %s: use at most 53 lower-case letters, digits, dashes and dots", name)
	}
	for _, name := range f.files {
		var text []byte
		var err error
		if name == "-" {
			name = manifest.StdinName
			text, err = limits.ReadStream(name, stdin, manifest.MaxObjectSize)
		} else {
			text, err = limits.ReadArgument(name, manifest.MaxObjectSize)
		}
		if err != nil {
			return f.options, fmt.Errorf("--values: %s %s", name, manifest.Unreadable(err))
		}
		f.options.Values = append(f.options.Values, helm.ParseValues(name, text)...)
	}
	for _, text := range f.sets {
		layer, err := helm.Set(text, false)
		if err != nil {
			return f.options, fmt.Errorf("--set: %w", err)
		}
		f.options.Values = append(f.options.Values, layer)
	}
	f.files, f.sets = nil, nil
	return f.options, nil
}
