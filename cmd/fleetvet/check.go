package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/cmd/fleetvet/memory"
	"github.com/fleetvet/fleetvet/validator/check"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
)

type checkOptions struct {
	streams
	config  config
	input   inputFlags
	target  targetFlags
	scope   scopeFlags
	output  outputFlags
	cluster clusterFlags
	base    string
	onlyNew bool
	// reportsUnusedIgnores is not for the commands that look for less than check does.
	reportsUnusedIgnores bool
}

func newCheckCommand(std streams) *cobra.Command {
	o := &checkOptions{streams: std, reportsUnusedIgnores: true}
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Check files, folders or standard input",
		Long: `Check says whether what the given files and folders hold will roll out, or what standard input
holds for "-". It renders Kustomize overlays and Helm charts, follows Flux and Argo CD to each
cluster and Karmada's policies to each member, and takes every object through the API server's
rules and admission, with the pods that it stands for.`,
		Example: `  fleetvet check manifests/
  fleetvet check -t 1.29,1.34 -o json deploy.yaml
  fleetvet check --base origin/main --only-new .
  fleetvet check --context prod manifests/
  fleetvet check -f prod.yaml charts/shop`,
		RunE: func(cmd *cobra.Command, paths []string) error { return o.run(cmd.Context(), paths) },
	}
	o.config.register(cmd)
	o.input.register(cmd)
	o.target.registerForFiles(cmd)
	o.scope.register(cmd)
	o.registerBase(cmd)
	cmd.Flags().BoolVar(&o.onlyNew, "only-new", false,
		"with --base, leave out the findings and gaps that the base has too")
	o.output.register(cmd)
	o.cluster.register(cmd)
	return cmd
}

func (o *checkOptions) registerBase(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.base, "base", "",
		"what runs today: a file or folder if that `path` exists, or else the merge base of that git revision and HEAD")
}

func (o *checkOptions) run(ctx context.Context, paths []string) error {
	if o.onlyNew && o.base == "" {
		return errors.New("--only-new needs --base, to tell what is new")
	}
	options, err := o.options(ctx)
	if err != nil {
		return err
	}
	_, result, err := o.check(ctx, paths, options, nil)
	if err != nil {
		return err
	}
	return o.output.finish(o.streams, result)
}

// options returns what the flags and the settings file say to check against.
func (o *checkOptions) options(ctx context.Context) (options check.Options, err error) {
	if err := cmp.Or(o.output.validate(), o.scope.validate()); err != nil {
		return options, err
	}
	options.Namespace, options.Way = o.scope.namespace, scope.Way(o.scope.way)
	if options.Releases, err = o.target.choose(ctx, o.streams); err != nil {
		return options, err
	}
	options.Clusters = map[string]check.Settings{}
	for _, entry := range o.config.clusters {
		if o.scope.cluster != "" && o.scope.cluster != entry.name {
			continue
		}
		if options.Clusters[entry.name], err = o.settingsOf(ctx, entry, options.Settings); err != nil {
			return options, fmt.Errorf("cluster %s: %w", entry.name, err)
		}
	}
	if o.cluster.given() {
		if entry, isEntry := options.Clusters[o.scope.cluster]; isEntry {
			options.Settings = entry
		}
		if options.Live, err = o.cluster.connect(ctx, options.Releases.Store.Cache); err != nil {
			return options, err
		}
		options.Namespace = cmp.Or(options.Namespace, options.Live.Namespace)
	}
	return options, nil
}

// settingsOf lays an entry of the settings file over its top-level keys. The command line wins over both.
func (o *checkOptions) settingsOf(ctx context.Context, entry clusterSettings, general check.Settings) (
	settings check.Settings, err error,
) {
	settings, flags := general, o.target
	if !o.config.flags.Changed("namespace") {
		settings.Namespace = cmp.Or(entry.namespace, general.Namespace)
	}
	if !o.config.flags.Changed("apply") {
		settings.Way = cmp.Or(entry.apply, general.Way)
	}
	if entry.releases != nil && !o.config.flags.Changed("target-kubernetes-version") {
		flags.releases = entry.releases
	}
	flags.locations = entry.locations
	if settings.Releases, err = flags.choose(ctx, o.streams); err == nil {
		store := settings.Releases.Store
		store.Locations = append(store.Locations, general.Releases.Store.Locations...)
	}
	return settings, err
}

// check checks the files as they would be with the edited texts in place of some.
func (o *checkOptions) check(ctx context.Context, paths []string, options check.Options, edited map[string][]byte) (
	*source.Input, finding.Result, error,
) {
	reading := source.Options{
		Stdin: o.in, Edited: edited, Only: o.scope.cluster, Base: o.base, BetweenTasks: memory.Collect,
	}
	for _, entry := range o.config.clusters {
		reading.Clusters = append(reading.Clusters, source.ClusterEntry{Name: entry.name, Paths: entry.paths})
	}
	if chosen := options.Releases.Chosen; chosen != nil {
		reading.Release = chosen[0]
	}
	if options.Live != nil {
		reading.Live = options.Live.Name
	}
	var err error
	if reading.Fetcher, err = o.input.remote.open(o.streams); err != nil {
		return nil, finding.Result{}, err
	}
	defer o.input.remote.reportMissing(o.streams)
	if reading.Helm, err = o.input.helm.read(o.in); err != nil {
		return nil, finding.Result{}, err
	}
	// The values of a chart's tests are for no live cluster, and are not what would be applied.
	reading.Helm.OnlyDefaults = options.Live != nil || options.Render != nil && reading.Only == ""
	collector := o.output.collector(o.config.ignores)
	if !o.input.remote.mayFetch { // which has lines of its own
		defer showProgress(o.err, collector)()
	}
	input, err := o.input.open(paths, reading)
	if err != nil {
		return nil, finding.Result{}, err
	}
	o.output.excerpt = input.Excerpts()
	if options.Diff = o.output.isDiff; o.base != "" {
		if options.Base, err = source.OpenBase(ctx, o.base, input); err != nil {
			return nil, finding.Result{}, fmt.Errorf("--base: %w", err)
		}
		defer options.Base.Close()
		options.IsNarrowed = o.onlyNew && options.Base.Narrow(ctx)
	}
	v := o.target.validator(collector)
	if v.CRDCatalog, err = o.input.remote.crdCatalog(ctx); err != nil {
		return nil, finding.Result{}, err
	}
	if err = check.Run(ctx, v, input, options, collector); err == nil && o.onlyNew {
		err = check.DropKnown(ctx, v, options, collector)
	}
	if o.reportsUnusedIgnores && o.scope.cluster == "" {
		collector.Add(o.config.ignores.unused(paths)...)
	}
	return input, collector.Result(), err
}
