package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/schemas"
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

func completeReleases(cmd *cobra.Command, flag string) {
	var releases []string
	for release := schemas.Oldest; release <= schemas.Newest; release++ {
		releases = append(releases, release.String())
	}
	completeFrom(cmd, flag, releases)
}
