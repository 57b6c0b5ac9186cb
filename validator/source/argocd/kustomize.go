package argocd

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

type kustomizeSpec struct {
	Namespace                 string            `json:"namespace"`
	NamePrefix                string            `json:"namePrefix"`
	NameSuffix                string            `json:"nameSuffix"`
	Images                    []string          `json:"images"`
	CommonLabels              map[string]string `json:"commonLabels"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates"`
	CommonAnnotations         map[string]string `json:"commonAnnotations"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst"`
	Patches                   []types.Patch     `json:"patches"`
	Components                []string          `json:"components"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents"`
	Replicas                  []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
}

func (s *source) applyKustomization() {
	if !kustomize.IsIn(s.Files, s.folder) {
		s.Fail(finding.SyncFailed.At(s.at.Child("kustomize"), "the path %s has no kustomization", finding.Quote(s.Path)).
			WithHint("add a kustomization.yaml to it, or remove these settings"))
		return
	}
	amendment := kustomize.Amendment{
		Spec: s.edits(), By: s.Value(s.at.Child("kustomize")), Original: s.Original,
		Refuses: func(path string) string {
			if s.in.Holds(path) {
				return ""
			}
			return gitops.Outside
		},
	}
	s.Add(fmt.Sprint(s.key(), amendment.Spec.Components), gitops.Lazily(func() gitops.RenderFunc {
		build := s.Tools.Kustomize.WithCharts(s.Files, s.folder, amendment)
		return func(ctx context.Context, target render.Target) render.Output {
			return s.synced(build(ctx, target))(ctx, target)
		}
	}))
}

// edits returns what Argo CD has kustomize edit write.
func (s *source) edits() types.Kustomization {
	k := s.Kustomize
	spec := types.Kustomization{
		Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Patches: k.Patches,
		CommonAnnotations: k.CommonAnnotations,
		Components: slices.DeleteFunc(k.Components, func(name string) bool {
			return k.IgnoreMissingComponents && !s.exists(filepath.Join(s.folder, name))
		}),
	}
	if k.CommonAnnotationsEnvsubst {
		spec.CommonAnnotations = s.expandAll(k.CommonAnnotations)
	}
	if len(k.CommonLabels) > 0 {
		spec.Labels = []types.Label{{
			Pairs: s.expandAll(k.CommonLabels), IncludeSelectors: !k.LabelWithoutSelector,
			IncludeTemplates: k.LabelIncludeTemplates,
		}}
	}
	for _, image := range k.Images {
		spec.Images = append(spec.Images, parseImage(s.expand(image)))
	}
	for _, replicas := range k.Replicas {
		spec.Replicas = append(spec.Replicas, types.Replica{Name: replicas.Name, Count: int64(replicas.Count.IntValue())})
	}
	return spec
}

func (s *source) expandAll(pairs map[string]string) map[string]string {
	pairs = maps.Clone(pairs)
	for key, value := range pairs {
		pairs[key] = s.expand(value)
	}
	return pairs
}

// parseImage reads [NAME=]IMAGE[:TAG][@DIGEST].
func parseImage(text string) (image types.Image) {
	name, target, isRenamed := strings.Cut(text, "=")
	if !isRenamed {
		target = name
	}
	target, image.Digest, _ = strings.Cut(target, "@")
	if colon := strings.LastIndexByte(target, ':'); colon > strings.LastIndexByte(target, '/') {
		target, image.NewTag = target[:colon], target[colon+1:]
	}
	if image.Name = target; isRenamed {
		image.Name, image.NewName = name, target
	}
	return image
}
