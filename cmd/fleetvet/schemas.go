package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

type schemasOptions struct {
	streams
	target  targetFlags
	cluster clusterFlags
	// admission says that a snapshot is to hold the cluster's admission rules too.
	admission bool
	// partial says that some of the cluster's APIs did not answer.
	partial bool
}

func newSchemasCommand(std streams) *cobra.Command {
	o := &schemasOptions{streams: std}
	list := &cobra.Command{
		Use:   "list",
		Short: "List the built-in releases, or the kinds of one release or cluster",
		Example: `  fleetvet schemas list
  fleetvet schemas list -t 1.29
  fleetvet schemas list --context prod`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.list(cmd.Context()) },
	}
	pull := &cobra.Command{
		Use:   "pull [FILE]",
		Short: "Save a cluster's schemas and CRDs as one snapshot",
		Long: "Pull saves what a cluster serves to FILE, or else to standard output, " +
			"for --schema-location where there is no cluster.",
		Example: `  fleetvet schemas pull --context prod prod.json
  fleetvet check --schema-location prod.json manifests/`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, file []string) error { return o.pull(cmd.Context(), file) },
	}
	export := &cobra.Command{
		Use:   "export DIR",
		Short: "Write each kind's schema as a standalone JSON Schema",
		Long:  "Export writes strict, standalone JSON Schemas for editors and for kubeconform, CRDs included.",
		Example: `  fleetvet schemas export schemas/ -t 1.34 --schema-location crds/
  kubeconform -strict -schema-location 'schemas/{{.ResourceKind}}{{.KindSuffix}}.json' manifests/`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, folder []string) error { return o.export(cmd.Context(), folder[0]) },
	}
	pull.Flags().BoolVar(&o.admission, "admission", false,
		"also save namespaces' labels, limits, quotas, classes and admission policies")
	o.target.registerSchemas(list)
	o.target.registerSchemas(export)
	cmd := &cobra.Command{
		Use:   "schemas",
		Short: "Show, save or export schemas",
		Example: `  fleetvet schemas list
  fleetvet schemas pull --context prod prod.json
  fleetvet schemas export schemas/`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, sub := range []*cobra.Command{list, pull, export} {
		o.cluster.register(sub)
		cmd.AddCommand(sub)
	}
	return cmd
}

// set returns the one set of schemas that the flags choose.
func (o *schemasOptions) set(ctx context.Context) (*schemas.Set, error) {
	releases, err := o.target.choose(ctx, o.streams)
	if err != nil {
		return nil, err
	}
	if len(releases.Chosen) > 1 {
		return nil, errors.New("-t takes one release here")
	}
	var live *schemas.Set
	if o.cluster.given() {
		snapshot, err := o.snapshot(ctx)
		if err != nil {
			return nil, err
		}
		live = snapshot.LiveSet()
	}
	targets, err := releases.Targets(ctx, "", live)
	if err != nil {
		return nil, err
	}
	return targets[0].Schemas, nil
}

// snapshot pulls the cluster's schemas, and names the APIs that did not answer.
func (o *schemasOptions) snapshot(ctx context.Context) (*schemas.Snapshot, error) {
	connection, err := o.cluster.connect(ctx, schemaCache(o.streams))
	if err != nil {
		return nil, err
	}
	snapshot := connection.Snapshot
	o.warnOf(snapshot.Unread)
	if o.admission {
		snapshot.Admission = cluster.RecordAdmission(ctx, connection.Lister())
		o.warnOf(snapshot.Admission.Unread)
	}
	return snapshot, nil
}

func (o *schemasOptions) warnOf(unread schemas.Unread) {
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		o.warn(unread[name])
		o.partial = true
	}
}

func (o *schemasOptions) list(ctx context.Context) error {
	table := tabwriter.NewWriter(o.out, 0, 0, 2, ' ', 0)
	if len(o.target.releases) == 0 && len(o.target.locations) == 0 && !o.cluster.given() {
		fmt.Fprintln(table, "RELEASE\tON BY DEFAULT\tOFF BY DEFAULT")
		for release := schemas.Oldest; release <= schemas.Newest; release++ {
			kinds := map[bool]int{}
			for kind := range schemas.Catalog(release).Kinds() {
				if schemas.IsBuiltInGroup(kind.Group()) {
					kinds[kind.Served()]++
				}
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", release, finding.Count(kinds[true], "API"), finding.Count(kinds[false], "API"))
		}
		return table.Flush()
	}
	set, err := o.set(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(table, "APIVERSION\tKIND\tSTATUS")
	for kind := range set.Kinds() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", report.Plain(kind.APIVersion), report.Plain(kind.Kind), statusOf(set, kind))
	}
	return o.done(table.Flush())
}

func statusOf(set *schemas.Set, kind *schemas.Kind) string {
	switch _, isDeprecated := upgrade.Deprecated(set, kind); {
	case kind.OffByDefault:
		return "off by default"
	case !kind.Served():
		return "not served"
	case isDeprecated:
		return "deprecated"
	}
	return "served"
}

func (o *schemasOptions) pull(ctx context.Context, file []string) error {
	snapshot, err := o.snapshot(ctx)
	if err != nil {
		return err
	}
	text, err := snapshot.Encode()
	if err != nil {
		return incompleteError{err}
	}
	if len(file) == 0 || file[0] == "-" {
		_, err := o.out.Write(text)
		return o.done(err)
	}
	if err := schemas.WriteFile(file[0], text, 0o644); err != nil {
		return err
	}
	fmt.Fprintf(o.err, "Saved %s of Kubernetes %s, with %s, to %s\n",
		finding.Count(len(snapshot.APIs), "API"), snapshot.Release, finding.Count(len(snapshot.CRDs), "CRD"), file[0])
	return o.done(nil)
}

func (o *schemasOptions) export(ctx context.Context, folder string) error {
	set, err := o.set(ctx)
	if err != nil {
		return err
	}
	written, err := set.Export(folder)
	if err != nil {
		return err
	}
	fmt.Fprintf(o.err, "Wrote %s for Kubernetes %s to %s\n", finding.Count(written, "schema"), set.Release, folder)
	return o.done(nil)
}

func (o *schemasOptions) done(err error) error {
	if err == nil && o.partial {
		return exitIncomplete
	}
	return err
}
