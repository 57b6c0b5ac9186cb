package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v2"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/check"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

type renderOptions struct {
	// The output flags of checkOptions are for the findings, and format for the objects.
	checkOptions
	check.Render
	format            string
	diff, showSecrets bool
}

func newRenderCommand(std streams) *cobra.Command {
	o := &renderOptions{checkOptions: checkOptions{streams: std, output: outputFlags{format: "table"}}}
	cmd := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Print what would be applied, or what Karmada delivers to one member",
		Long: `Render prints each object that would be applied, with charts rendered and overlays built, whether the
cluster would accept it or not. With --member, it prints what Karmada would send there, with the control plane's
defaults and the member's overrides, and without Karmada's own labels and annotations. With --context and no files,
that is all that the running control plane sends there.
Findings go to standard error and set the exit code.`,
		Example: `  fleetvet render -t 1.34 -f prod.yaml charts/shop
  fleetvet render --member edge-1 fleet/
  fleetvet render --member edge-1 --diff fleet/
  fleetvet render --member edge-1 --context karmada`,
		RunE: func(cmd *cobra.Command, paths []string) error { return o.run(cmd.Context(), paths) },
	}
	o.Encode, o.EncodeApplied = o.encode, o.encodeApplied
	flags := cmd.Flags()
	flags.StringVar(&o.Member, "member", "", "the `name` of the member cluster")
	flags.StringVarP(&o.format, "output", "o", "yaml", "`format`: yaml, or json for one List")
	flags.BoolVar(&o.diff, "diff", false, "print how each object differs from its stored template")
	flags.BoolVar(&o.CreateMissingParents, "create-missing-parents", false,
		"let add create the maps on its way, which Karmada does not")
	flags.BoolVar(&o.showSecrets, "show-secrets", false, "print the values of Secrets")
	o.config.register(cmd)
	o.input.register(cmd)
	o.target.registerForFiles(cmd)
	o.scope.register(cmd)
	o.cluster.register(cmd)
	o.output.registerFailOn(cmd)
	needsPaths := cmd.Args
	cmd.Args = func(cmd *cobra.Command, paths []string) error {
		if o.HasNoFiles = len(paths) == 0; !o.HasNoFiles || !o.cluster.given() {
			return needsPaths(cmd, paths)
		}
		if o.Member == "" {
			return errors.New("name the files to render, or with --member a member of this Karmada control plane")
		}
		return nil
	}
	return cmd
}

func (o *renderOptions) run(ctx context.Context, paths []string) error {
	switch {
	case o.Member == "" && (o.diff || o.CreateMissingParents):
		return errors.New("--diff and --create-missing-parents are for a member: name it with --member")
	case o.format != "yaml" && o.format != "json":
		return fmt.Errorf("-o %s: use yaml or json", o.format)
	case o.diff && o.format == "json":
		return errors.New("--diff prints a unified diff of YAML, so it cannot go with -o json")
	}
	options, err := o.options(ctx)
	if err != nil {
		return err
	}
	options.Render = &o.Render
	_, result, err := o.check(ctx, paths, options, nil)
	if err != nil {
		return err
	}
	texts, err := o.Texts()
	if err != nil {
		return err
	}
	if err := o.write(texts); err != nil {
		return err
	}
	if len(result.Findings)+len(result.Incomplete)+len(result.Skipped) == 0 {
		return nil
	}
	return o.output.finish(streams{out: o.err, err: o.err}, result)
}

func (o *renderOptions) write(texts []string) error {
	if o.format != "json" {
		_, err := io.WriteString(o.out, strings.Join(texts, ""))
		return err
	}
	items := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		items[i] = json.RawMessage(text)
	}
	encoder := json.NewEncoder(o.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object.Document{"apiVersion": "v1", "kind": "List", "items": items})
}

// encodeApplied gives one object as a JSON item, or as a YAML document that says where it is from.
func (o *renderOptions) encodeApplied(obj *object.Object, scope string, releases []string) (string, error) {
	doc := obj.Content
	if !o.showSecrets {
		doc = source.Shown(obj, finding.Mask(doc, doc))
	}
	if o.format == "json" {
		item, err := json.Marshal(doc)
		return string(item), err
	}
	comment := "# " + obj.File() + ", for " + scope
	if releases != nil {
		comment += " on " + strings.Join(releases, ", ")
	}
	text, err := yaml.Marshal(doc)
	return "---\n" + report.Plain(comment) + "\n" + string(text), err
}

// encode gives one delivery as a JSON item, a diff or a YAML document.
func (o *renderOptions) encode(ref object.Ref, delivery karmada.Delivery) (string, error) {
	delivered, template := o.shown(delivery)
	if o.format == "json" {
		item, err := json.Marshal(delivered)
		return string(item), err
	}
	after, err := yaml.Marshal(delivered)
	if err != nil {
		return "", err
	}
	if o.diff {
		before, err := yaml.Marshal(template)
		name := report.Plain(ref.String())
		return udiff.Unified(name+" (template)", name+" (on "+report.Plain(o.Member)+")", string(before), string(after)), err
	}
	var text strings.Builder
	text.WriteString("---\n")
	for _, doubt := range delivery.Doubts {
		text.WriteString("# Not certain: " + report.Plain(doubt.Message) + ".\n")
	}
	text.Write(after)
	return text.String(), nil
}

// shown returns a delivery and the template that it was made from, as the user may see them.
func (o *renderOptions) shown(delivery karmada.Delivery) (delivered, template object.Document) {
	delivered, template = delivery.Predicted(), delivery.Unchanged()
	switch {
	case o.showSecrets:
		return delivered, template
	case o.diff:
		template, delivered = finding.MaskBoth(template, delivered)
		return delivered, template
	case finding.IsInSecret(template, nil): // an override can change the kind
		return finding.Mask(delivered, object.NewPath("kind").Set(delivered, template["kind"])), template
	}
	return finding.Mask(delivered, delivered), template
}
