package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/karmada"
)

// completeFrom makes the shell offer a flag's choices, after a comma too.
func completeFrom(cmd *cobra.Command, flag string, choices []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag,
		func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
			earlier := typed[:strings.LastIndexByte(typed, ',')+1]
			for _, choice := range choices {
				offers = append(offers, earlier+choice)
			}
			return offers, cobra.ShellCompDirectiveNoFileComp
		}))
}

// completeReleases offers those of Kubernetes or of Karmada.
func completeReleases[R schemas.Release | karmada.Release](cmd *cobra.Command, flag string, oldest, newest R) {
	var releases []string
	for release := oldest; release <= newest; release++ {
		releases = append(releases, fmt.Sprint(release))
	}
	completeFrom(cmd, flag, releases)
}
