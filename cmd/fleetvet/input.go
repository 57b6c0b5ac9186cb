package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/validator/source"
)

// inputFlags say which files to read.
type inputFlags struct {
	ignoredPaths []string
	remote       remoteFlags
	helm         helmFlags
}

func (f *inputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.ignoredPaths, "ignored-path-patterns", "i", nil,
		"leave out files and folders whose path matches this `regexp`; repeatable, or a list with commas")
	f.remote.register(cmd)
	f.helm.register(cmd)
	cmd.Args = func(_ *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New(`name the files or folders to read, "." for this one, or "-" for standard input`)
		}
		return nil
	}
}

// listedPattern is one pattern of a list, in which a comma within braces or brackets separates nothing.
var listedPattern = regexp.MustCompile(`(\\.|\{[^}]*\}|\[[^\]]*\]|[^,])+`)

func (f *inputFlags) open(paths []string, options source.Options) (*source.Input, error) {
	for _, list := range f.ignoredPaths {
		for _, text := range listedPattern.FindAllString(list, -1) {
			pattern, err := regexp.Compile(text)
			if err != nil {
				return nil, fmt.Errorf("--ignored-path-patterns: %w", err)
			}
			options.IgnoredPaths = append(options.IgnoredPaths, pattern)
		}
	}
	return source.Open(paths, options)
}
