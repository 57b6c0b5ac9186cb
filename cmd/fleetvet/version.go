package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/schemas"
)

// version is set by the linker in a release build.
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, known := debug.ReadBuildInfo(); known && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func newVersionCommand(std streams) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the build, and the releases that it knows",
		Example: "  fleetvet version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(std.out, "fleetvet %s (%s, %s/%s)\nKubernetes %s to %s, Karmada %s\n",
				buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH, schemas.Oldest, schemas.Newest,
				schemas.KarmadaRelease)
			return err
		},
	}
}
