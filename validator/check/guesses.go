package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// allowForParents makes a warning of each missing field that a controller outside the input may patch in.
func (r *run) allowForParents(obj *object.Object, responses []validator.Response) {
	for _, response := range responses {
		for i := range response.Findings {
			found := &response.Findings[i]
			if _, isWritten := found.Path.Get(obj.Content); found.IsError() && !isWritten && r.input.MayBePatched(obj) {
				found.Severity = finding.Warning
				found.Hint = "check the whole repository: what applies this is not in the input, and may patch it"
			}
		}
	}
}

// allowForTemplate makes a gap of the errors at values that a template has yet to fill in.
func allowForTemplate(obj *object.Object, responses []validator.Response) {
	for i := range responses {
		response := &responses[i]
		count := len(response.Findings)
		response.Findings = slices.DeleteFunc(response.Findings, func(found finding.Finding) bool {
			return found.IsError() && found.Rule != finding.UnknownField && manifest.HasTemplateAt(obj, found.Path)
		})
		if len(response.Findings) < count {
			response.Gaps = response.Join(finding.Gaps{
				Incomplete: []finding.Gap{{Source: obj.File(), Reason: manifest.IsTemplate}},
			})
		}
	}
}

// allowForToolFile skips what has the header of an object and nothing else of one: no schema, metadata or spec.
func allowForToolFile(obj *object.Object, responses []validator.Response) {
	for i, response := range responses {
		file := manifest.FileOf(obj)
		if response.NoSchema && file != nil && !file.IsNamed && obj.Content["spec"] == nil &&
			finding.Closest("metadata", slices.Collect(maps.Keys(obj.Content))) == "" {
			gap := finding.Gap{
				Source: obj.Ref.APIVersion + " " + obj.Ref.Kind, Reason: "a tool's own file: it has no schema, metadata or spec",
			}
			responses[i].Gaps = finding.Gaps{Skipped: []finding.Gap{gap}, NoSchema: true}
		}
	}
}

// allowForOtherCRD makes warnings of the errors of a custom resource that another CRD, as near as its own, accepts.
func (r *run) allowForOtherCRD(
	ctx context.Context, in *groupScope, obj *object.Object, responses []validator.Response,
) {
	defines := func(crd *object.Object) bool {
		return object.Field[string](crd.Content, "spec", "names", "kind") == obj.Ref.Kind &&
			object.Field[string](crd.Content, "spec", "group") == obj.Ref.Group()
	}
	for _, response := range responses {
		if !finding.HasError(response.Findings) || !slices.ContainsFunc(in.crds, defines) {
			continue
		}
		taken := in.crds[slices.IndexFunc(in.crds, defines)]
		i := slices.IndexFunc(r.crds, func(other *object.Object) bool {
			if other == taken || !defines(other) || !r.input.IsAsNear(in.group, other, taken) {
				return false
			}
			target := scope.WithKinds([]scope.Target{response.Target}, r.validator.Define([]*object.Object{other})...)[0]
			answer := r.validator.ValidateOn(ctx, target.Schemas, validator.Request{Object: obj})
			return !finding.HasError(answer.Findings) && !answer.NoSchema
		})
		for j := range response.Findings {
			if found := &response.Findings[j]; i >= 0 && found.IsError() {
				found.Severity, found.Fix = finding.Warning, nil
				found.Hint = fmt.Sprintf("the CRD at %s accepts it: say under clusters: which one it meets",
					r.crds[i].Source.Start())
			}
		}
	}
}
