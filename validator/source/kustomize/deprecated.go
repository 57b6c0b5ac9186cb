package kustomize

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
)

// Kustomize prints a note on standard error for each deprecated field, so it is given none but vars, which has no
// equivalent. The old fields for patches become the plugins that they stand for. To run at the same point of the
// build, those go in stages: Components that exist only in memory, which run before a kustomization's own fields.

var (
	// stageMark follows the path of a kustomization's folder to name one of its stages.
	stageMark = regexp.MustCompile(`[/\\]?#stage-(\d)#`)
	inStage   = regexp.MustCompile(
		`(?s)^(.*)accumulating components: accumulateDirectory: \\*"recursed accumulation of path '[^']*#stage-\d#': (.*)`)
)

// muteNotes is for vars. The command has taken its own standard error by then, and so has a credential plugin.
var muteNotes = sync.OnceFunc(func() {
	if nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = nowhere
	}
})

// withoutDeprecated returns the same kustomization in today's fields, and then its stages.
//
//nolint:staticcheck // The deprecated fields are the point.
func withoutDeprecated(spec types.Kustomization) []types.Kustomization {
	if spec.Vars != nil {
		muteNotes()
	}
	if len(spec.CommonLabels) > 0 {
		spec.Labels = append(slices.Clone(spec.Labels), types.Label{Pairs: spec.CommonLabels, IncludeSelectors: true})
	}
	var stages []types.Kustomization
	if len(spec.PatchesStrategicMerge) > 0 {
		merges := plugin("PatchStrategicMergeTransformer", 0, map[string]any{"paths": spec.PatchesStrategicMerge})
		stages = append(stages, types.Kustomization{Transformers: []string{merges}})
	}
	if len(spec.PatchesJson6902) > 0 {
		var stage types.Kustomization // with the fields that Kustomize applies before these patches
		stage.Patches, spec.Patches = spec.Patches, nil
		stage.Namespace, spec.Namespace = spec.Namespace, ""
		stage.NamePrefix, spec.NamePrefix = spec.NamePrefix, ""
		stage.NameSuffix, spec.NameSuffix = spec.NameSuffix, ""
		stage.Labels, spec.Labels = spec.Labels, nil
		stage.CommonAnnotations, spec.CommonAnnotations = spec.CommonAnnotations, nil
		for i, patch := range spec.PatchesJson6902 {
			fields := map[string]any{"target": patch.Target, "path": patch.Path, "jsonOp": patch.Patch}
			stage.Transformers = append(stage.Transformers, plugin("PatchJson6902Transformer", i, fields))
		}
		stages = append(stages, stage)
	}
	spec.CommonLabels, spec.PatchesStrategicMerge, spec.PatchesJson6902 = nil, nil, nil
	for i := range stages {
		stages[i].Kind = types.ComponentKind
		spec.Components = append(slices.Clip(spec.Components), fmt.Sprintf("./#stage-%d#", i+1))
	}
	return append([]types.Kustomization{spec}, stages...)
}

func plugin(kind string, number int, fields map[string]any) string {
	fields["apiVersion"], fields["kind"] = "builtin", kind
	fields["metadata"] = map[string]string{"name": fmt.Sprint("patch-", number)}
	text, _ := json.Marshal(fields) // they were decoded from JSON
	return string(text)
}

// cutStage returns the path that one within a stage stands for, and the stage's number; 0 for any other path.
func cutStage(path string) (string, int) {
	match := stageMark.FindStringSubmatch(path)
	if match == nil {
		return path, 0
	}
	return stageMark.ReplaceAllString(path, ""), int(match[1][0] - '0')
}

// withoutStages returns a failure as Kustomize words it for the kustomization as it is written.
func withoutStages(failure string) string {
	if match := inStage.FindStringSubmatch(failure); match != nil {
		if cause, err := strconv.Unquote(`"` + match[2]); err == nil {
			match[2] = cause
		}
		failure = match[1] + match[2]
	}
	return stageMark.ReplaceAllString(failure, "")
}
