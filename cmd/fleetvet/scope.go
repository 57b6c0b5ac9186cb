package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetvet/fleetvet/validator/scope"
)

// scopeFlags say where the input goes, and how.
type scopeFlags struct{ cluster, namespace, way string }

func (f *scopeFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.cluster, "cluster", "",
		"only this `scope`: an entry of the settings file's clusters, or the path of an overlay or a folder")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "",
		"the `namespace` of objects that name none (default: the context's, or else default)")
	cmd.Flags().StringVar(&f.way, "apply", "",
		"the `way` in which objects are applied: "+strings.Join(wayNames(), ", ")+" (default: any)")
	completeFrom(cmd, "apply", wayNames())
}

func wayNames() (names []string) {
	for _, way := range scope.Ways {
		names = append(names, string(way))
	}
	return names
}

func (f *scopeFlags) validate() error {
	if f.namespace != "" && validation.IsDNS1123Label(f.namespace) != nil {
		return fmt.Errorf("-n %s: that cannot be the name of a namespace", f.namespace)
	}
	if f.way != "" && !slices.Contains(wayNames(), f.way) {
		return fmt.Errorf("--apply %s: use one of %s", f.way, strings.Join(wayNames(), ", "))
	}
	return nil
}
