package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

type releaseSpec struct {
	common
	Chart struct {
		Spec chartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef         *reference      `json:"chartRef"`
	ReleaseName      string          `json:"releaseName"`
	StorageNamespace string          `json:"storageNamespace"`
	ValuesFrom       []dataReference `json:"valuesFrom"`
	Install          struct {
		action
		CreateNamespace bool  `json:"createNamespace"`
		SkipCRDs        bool  `json:"skipCRDs"`
		ServerSideApply *bool `json:"serverSideApply"`
	} `json:"install"`
	Upgrade struct {
		action
		ServerSideApply string `json:"serverSideApply"`
	} `json:"upgrade"`
	Test               testSpec `json:"test"`
	PostRenderStrategy string   `json:"postRenderStrategy"`
	PostRenderers      []struct {
		Kustomize patching `json:"kustomize"`
	} `json:"postRenderers"`
}

// An action is what an install and an upgrade both have.
type action struct {
	CRDs                     string `json:"crds"`
	DisableHooks             bool   `json:"disableHooks"`
	DisableOpenAPIValidation bool   `json:"disableOpenAPIValidation"`
	DisableSchemaValidation  bool   `json:"disableSchemaValidation"`
	DisableTakeOwnership     bool   `json:"disableTakeOwnership"`
}

type testSpec struct {
	Enable  bool `json:"enable"`
	Filters []struct {
		Name    string `json:"name"`
		Exclude bool   `json:"exclude"`
	} `json:"filters"`
}

// runs reports whether Helm creates a test's hook. Once a filter includes some by name, it creates no others.
func (t testSpec) runs(hook render.Object) bool {
	name := gitops.HeaderOf(hook).Name
	var included []string
	for _, filter := range t.Filters {
		if !filter.Exclude {
			included = append(included, filter.Name)
		} else if filter.Name == name {
			return false
		}
	}
	return t.Enable && (included == nil || slices.Contains(included, name))
}

func (c *Controller) applyRelease(s *gitops.Step) {
	spec, ok := gitops.Decode[releaseSpec](s, s.Object.Content["spec"])
	if !ok {
		return
	}
	spec.setDestination(s)
	s.Namespace = cmp.Or(spec.TargetNamespace, s.Object.Ref.Namespace)
	values, ok := readValues(s, spec.ValuesFrom)
	if !ok {
		return
	}
	release, ok := c.findChart(s, spec)
	if !ok {
		return
	}
	own := s.Object.Ref
	release.Name, release.Namespace = spec.name(own.Name), s.Namespace
	release.Values, release.Unit = append(release.Values, values...), own.String()
	release.IsStored, release.StorageNamespace = true, cmp.Or(spec.StorageNamespace, own.Namespace)
	release.SkipsCRDs = (spec.Install.CRDs == "Skip" || spec.Install.SkipCRDs) &&
		cmp.Or(spec.Upgrade.CRDs, "Skip") == "Skip"
	release.SkipsSchema = spec.Install.DisableSchemaValidation || spec.Upgrade.DisableSchemaValidation
	release.HeedsOwners.OnInstall = spec.Install.DisableTakeOwnership
	release.HeedsOwners.OnUpgrade = spec.Upgrade.DisableTakeOwnership
	s.AddRelease(release, func(ctx context.Context, target render.Target) render.Output {
		release := release
		release.Way, release.Version = spec.way(target.Way), wholeVersion(ctx, s.Charts, release)
		return spec.postRender(s, s.Charts.Render(ctx, release, target))
	})
}

// name shortens a long one as helm-controller does.
func (r releaseSpec) name(own string) string {
	const longest, hashLength = 53, 12
	name := cmp.Or(r.ReleaseName, strings.TrimPrefix(r.TargetNamespace+"-"+own, "-"))
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%s-%x", name[:longest-hashLength-1], sha256.Sum256([]byte(name)))[:longest]
}

// way takes what the user has said of all objects.
func (r releaseSpec) way(given scope.Way) scope.Way {
	onInstall, onUpgrade := r.Install.ServerSideApply, r.Upgrade.ServerSideApply
	switch {
	case onInstall != nil && *onInstall && onUpgrade != "disabled", onInstall == nil && onUpgrade == "enabled":
		return scope.Helm4
	case onInstall != nil && !*onInstall && onUpgrade != "enabled":
		return scope.Helm3
	case given == scope.Helm3 || given == scope.Helm4:
		return given
	}
	return scope.Helm
}

func (r releaseSpec) postRender(s *gitops.Step, output render.Output) render.Output {
	isOff := func(hook render.Object, event string) bool {
		if strings.HasPrefix(event, "test") {
			return !r.Test.runs(hook)
		}
		return r.Install.DisableHooks && r.Upgrade.DisableHooks
	}
	// What is in crds/, which alone Helm never deletes, is applied by helm-controller itself.
	var passedBy []render.Object
	output.Objects = slices.DeleteFunc(output.Objects, func(obj render.Object) bool {
		switch {
		case gitops.IsHookOnlyFor(obj, func(event string) bool { return isOff(obj, event) }):
		case obj.IsNeverDeleted:
			obj.IsNeverUpdated = r.Upgrade.CRDs != "CreateReplace"
			passedBy = append(passedBy, common{}.marked(obj, s.Object))
		case r.PostRenderStrategy == "nohooks" && gitops.HookEvents(obj) != nil:
			passedBy = append(passedBy, obj)
		default:
			return false
		}
		return true
	})
	for i, renderer := range r.PostRenderers {
		if output.Err != nil {
			break
		}
		patched := s.Kustomize.Patch(output.Objects, kustomize.Amendment{
			Spec: types.Kustomization{Patches: renderer.Kustomize.all(), Images: renderer.Kustomize.Images},
			By:   s.Value(specPath.Child("postRenderers").Item(i).Child("kustomize")), Original: s.Original,
		})
		output.Objects, output.Err = patched.Objects, patched.Err
		output = output.Reporting(patched.Report)
	}
	for i, obj := range output.Objects {
		obj.IsUnvalidated = r.Install.DisableOpenAPIValidation && r.Upgrade.DisableOpenAPIValidation
		output.Objects[i] = r.marked(obj, s.Object)
	}
	output.Objects = append(passedBy, output.Objects...)
	if r.Install.CreateNamespace && r.TargetNamespace != "" {
		output.CreatedNamespaces = []string{r.TargetNamespace}
	}
	return output
}
