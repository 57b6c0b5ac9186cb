package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/check"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fix"
	"github.com/fleetvet/fleetvet/validator/source"
)

type fixOptions struct {
	checkOptions
	write bool
}

func newFixCommand(std streams) *cobra.Command {
	o := &fixOptions{checkOptions: checkOptions{streams: std, output: outputFlags{format: "table", failOn: "error"}}}
	cmd := &cobra.Command{
		Use:   "fix PATH...",
		Short: "Print the edits that fix findings, or make them",
		Long: `Fix moves objects from removed and deprecated apiVersions to their successors, with the
same behaviour, and fixes typos that have one possible meaning. It prints the edits as a diff, and
names on standard error what it leaves alone. Its exit code is that of checking the files as it leaves them.`,
		Example: `  fleetvet fix -t 1.25 manifests/
  fleetvet fix --write manifests/`,
		RunE: func(cmd *cobra.Command, paths []string) error { return o.run(cmd.Context(), paths) },
	}
	o.config.register(cmd)
	o.input.register(cmd)
	o.target.registerForFiles(cmd)
	o.scope.register(cmd)
	cmd.Flags().BoolVarP(&o.write, "write", "w", false, "make the edits")
	return cmd
}

func (o *fixOptions) run(ctx context.Context, paths []string) error {
	if slices.Contains(paths, "-") {
		return errors.New("fix edits files, and cannot read standard input")
	}
	options, err := o.options(ctx)
	if err != nil {
		return err
	}
	sets, err := mustServe(ctx, options)
	if err != nil {
		return err
	}
	plan, err := fix.Make(ctx, func(ctx context.Context, edited map[string][]byte) (*source.Input, finding.Result, error) {
		return o.check(ctx, paths, options, edited)
	}, sets)
	if err != nil {
		return err
	}
	return o.carryOut(plan)
}

// mustServe returns every release that the user named: an object moves only to a version that all of them serve.
func mustServe(ctx context.Context, options check.Options) (sets []*schemas.Set, err error) {
	all := []check.Settings{options.Settings}
	for _, name := range slices.Sorted(maps.Keys(options.Clusters)) {
		all = append(all, options.Clusters[name])
	}
	for _, settings := range all {
		releases := settings.Releases
		chosen := slices.Clone(releases.Chosen)
		if chosen == nil {
			chosen = []schemas.Release{releases.Store.DefaultRelease()}
		}
		for _, release := range append(chosen, releases.Source, releases.ControlPlane) {
			if release == 0 {
				continue
			}
			set, err := releases.Store.Release(ctx, release)
			if err != nil {
				return nil, err
			}
			sets = append(sets, set)
		}
	}
	return sets, nil
}

func (o *fixOptions) carryOut(plan *fix.Plan) error {
	// Files are written first, so that a reader who stops reading the diff does not stop the edits halfway.
	result, verb := plan.Before, "would change; --write makes the edits"
	if o.write {
		if err := plan.Write(); err != nil {
			return incompleteError{err}
		}
		result, verb = plan.After, "changed"
	}
	diff, masked := plan.Diff()
	if _, err := io.WriteString(o.out, diff); err != nil {
		return err
	}
	if len(masked) > 0 && !o.write {
		report.Log(o.err, report.Plain(strings.Join(masked, ", ")+
			": note: lines that may hold a Secret's value are masked, so the diff does not apply; use --write"))
	}
	o.tell("note", plan.Notes)
	o.tell("left alone", plan.LeftAlone)
	for _, gap := range plan.After.Incomplete {
		report.Log(o.err, report.Plain(fmt.Sprintf("%s: incomplete: %s", gap.Source, gap.Reason)))
	}
	if len(plan.Files) == 0 {
		verb = "changed"
	}
	fmt.Fprintf(o.err, "%s %s. That leaves %s and %s.\n", finding.Count(len(plan.Files), "file"), verb,
		finding.Count(plan.After.Summary.Errors, "error"), finding.Count(plan.After.Summary.Warnings, "warning"))
	return o.output.exitStatus(result)
}

// tell prints notes at their lines in the files as the run leaves them.
func (o *fixOptions) tell(label string, notes []fix.Notice) {
	for _, note := range notes {
		at := note.Before
		if o.write {
			at = note.After
		}
		report.Log(o.err, report.Plain(fmt.Sprintf("%s: %s: %s", at, label, note.Text)))
	}
}
