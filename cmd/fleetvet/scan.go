package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/cmd/fleetvet/memory"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/scan"
)

type scanOptions struct {
	streams
	config  config
	target  targetFlags
	output  outputFlags
	cluster clusterFlags
	scan    scan.Options

	contexts, namespaces       []string
	allContexts, allNamespaces bool
}

func newScanCommand(std streams) *cobra.Command {
	o := &scanOptions{streams: std}
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Check everything in a live cluster",
		Long: `Scan checks what a cluster stores against its own schemas and CRDs, and what was applied to it
(by kubectl, Helm or any other client) for APIs and fields that are deprecated or removed.
On a Karmada control plane it also checks what each member gets. It only reads.`,
		Example: `  fleetvet scan
  fleetvet scan --context prod -t 1.34
  fleetvet scan -n shop -l app=web
  fleetvet scan --all-contexts -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context()) },
	}
	o.config.register(cmd)
	o.target.register(cmd)
	o.output.register(cmd)
	o.cluster.registerConnection(cmd)
	flags, filter := cmd.Flags(), &o.scan.Filter
	flags.StringArrayVar(&o.contexts, "context", nil,
		"the kubeconfig context of a `cluster`; repeatable (default: the current one)")
	flags.BoolVar(&o.allContexts, "all-contexts", false, "scan every context of the kubeconfig")
	flags.BoolVar(&o.scan.IncludeMembers, "include-members", false,
		"on a Karmada control plane, scan the members' own objects too")
	flags.StringSliceVarP(&o.namespaces, "namespace", "n", nil,
		"scan only this `namespace`, which needs no rights outside it")
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "scan the whole cluster, whatever -n says; the default")
	flags.StringVarP(&filter.Selector, "selector", "l", "", "scan only objects with these `labels`, as in kubectl")
	flags.StringSliceVar((*[]string)(&filter.SelectNamespaces), "select-namespaces", nil,
		"scan only these `namespaces`; * stands for any text")
	flags.StringSliceVar((*[]string)(&filter.IgnoreNamespaces), "ignore-namespaces", nil, "leave out these `namespaces`")
	flags.StringSliceVar((*[]string)(&filter.SelectKinds), "select-kinds", nil,
		"scan only these `kinds`, named as in kubectl (default: all but events)")
	flags.StringSliceVar((*[]string)(&filter.IgnoreKinds), "ignore-kinds", nil, "leave out these `kinds`")
	return cmd
}

func (o *scanOptions) run(ctx context.Context) error {
	memory.Scan()
	if !o.allNamespaces {
		o.scan.Filter.SelectNamespaces = append(o.scan.Filter.SelectNamespaces, o.namespaces...)
	}
	err := cmp.Or(o.scan.Filter.Validate(), o.output.validate())
	if err != nil {
		return err
	}
	if o.scan.Releases, err = o.target.choose(ctx, o.streams); err != nil {
		return err
	}
	collector := o.output.collector(o.config.ignores)
	clusters, err := o.clusters(collector)
	if err != nil {
		return err
	}
	stopProgress := showProgress(o.err, collector)
	err = scan.Run(ctx, o.target.validator(collector), clusters, o.scan, collector)
	stopProgress()
	if err != nil {
		return err
	}
	return o.output.finish(o.streams, collector.Result())
}

func (o *scanOptions) clusters(collector *finding.Collector) (clusters []*cluster.Cluster, err error) {
	finder, err := o.cluster.finder()
	if err != nil {
		return nil, err
	}
	contexts := slices.Compact(slices.Sorted(slices.Values(o.contexts)))
	switch {
	case o.allContexts && len(contexts) > 0:
		return nil, errors.New("give --context or --all-contexts, not both")
	case o.allContexts:
		if contexts, err = finder.Contexts(); err != nil {
			return nil, err
		}
	case len(contexts) == 0:
		contexts = []string{""}
	}
	for _, name := range contexts {
		switch opened, err := finder.Open(name); {
		case err == nil:
			clusters = append(clusters, opened)
		case o.allContexts:
			collector.Incomplete(name, err.Error()) // one stale context must not hide the others
		default:
			return nil, err
		}
	}
	return clusters, nil
}
