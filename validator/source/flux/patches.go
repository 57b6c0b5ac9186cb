package flux

import (
	"encoding/json"

	"sigs.k8s.io/kustomize/api/types"
)

// patching is what a Kustomization and a post-renderer both have. Only their beta APIs have the last two.
type patching struct {
	Images         []types.Image     `json:"images"`
	Patches        []types.Patch     `json:"patches"`
	StrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
	JSON6902       []struct {
		Patch  json.RawMessage `json:"patch"`
		Target *types.Selector `json:"target"`
	} `json:"patchesJson6902"`
}

// all keeps of each patch the fields that Flux's have.
func (p patching) all() (patches []types.Patch) {
	for _, patch := range p.Patches {
		patches = append(patches, types.Patch{Patch: patch.Patch, Target: patch.Target})
	}
	for _, patch := range p.StrategicMerge {
		patches = append(patches, types.Patch{Patch: string(patch)})
	}
	for _, patch := range p.JSON6902 {
		patches = append(patches, types.Patch{Patch: string(patch.Patch), Target: patch.Target})
	}
	return patches
}
