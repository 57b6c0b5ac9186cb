package karmada

import (
	"bytes"
	"slices"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A fieldOverrider patches the JSON or YAML text that a string field holds.
type fieldOverrider struct {
	FieldPath string     `json:"fieldPath"`
	JSON      []subPatch `json:"json"`
	YAML      []subPatch `json:"yaml"`
}

type subPatch struct {
	SubPath  string   `json:"subPath"`
	Operator Operator `json:"operator"`
	Value    any      `json:"value"`
}

func (o fieldOverrider) apply(step *OverrideStep, before *Revision, r *run) effect {
	path, failure := o.find(before.Content, r.stored)
	if failure != nil {
		return effect{failure: step.Note(step.pathAt, *failure)}
	}
	value, _ := path.Get(before.Content)
	old := text(value)
	var result string
	var losses []string
	switch {
	case len(o.YAML) > 0:
		patched, failure := patchYAML(step, path, old, o.YAML, r.stored)
		if failure != nil {
			return effect{failure: failure}
		}
		result, losses = patched, lostInRewrite(old)
	case len(o.JSON) > 0 && old == "":
		return effect{idle: step.Note(step.At,
			finding.IdleOverride.At(path, "the override has no effect: %s is empty", path.Name()))}
	case len(o.JSON) > 0:
		patched, failure := patchJSON(step, "json", path, []byte(old), o.JSON, r.stored)
		if failure != nil {
			return effect{failure: failure}
		}
		result = string(patched)
	default:
		losses = []string{"all its text, since it has neither json nor yaml"}
	}
	if result == old {
		return step.unchanged(path)
	}
	did := effect{content: path.Set(before.Content, result), wrote: path}
	if len(losses) > 0 {
		found := finding.OverrideLoses.At(path, "fieldOverrider rewrites %s, which loses %s", path, listed(losses))
		did.remarks = append(did.remarks, always(step.Note(step.At, found)))
	}
	return did
}

// find follows fieldPath, which is a strict JSON pointer: it takes no negative index.
func (o fieldOverrider) find(doc, stored object.Document) (object.Path, *finding.Finding) {
	patch := Patch{Operator: "patch the text at", Path: o.FieldPath}
	t := follow(doc, patch.Tokens())
	if len(t.rest) != 1 || !strings.HasPrefix(patch.Path, "/") {
		return nil, new(patch.diagnose(t, stored, nil))
	}
	path := t.end()
	value, exists := path.Get(doc)
	switch _, isString := value.(string); {
	case !exists:
		return nil, new(patch.diagnose(t, stored, nil))
	case !isString:
		return nil, new(finding.OverrideFailed.At(path, "fieldPath must lead to a string, but %s is %s", path.Name(),
			finding.Describe(stored, path, value)).
			WithHint("use a plaintext overrider"))
	case t.hasNegativeIndex(patch.Tokens()):
		return nil, new(finding.OverrideFailed.At(path, "fieldPath takes no negative index").
			WithHint("write it as %s", Pointer(path.Keys())))
	}
	return path, nil
}

func patchYAML(
	step *OverrideStep, path object.Path, old string, patches []subPatch, stored object.Document,
) (string, *Note) {
	asJSON, err := yaml.YAMLToJSON([]byte(old))
	if err != nil {
		return "", unreadable(step, "yaml", path, stored)
	}
	patched, failure := patchJSON(step, "yaml", path, asJSON, patches, stored)
	if failure != nil {
		return "", failure
	}
	if patched, err = yaml.JSONToYAML(patched); err != nil {
		return "", unreadable(step, "yaml", path, stored)
	}
	return string(patched), nil
}

func patchJSON(
	step *OverrideStep, format string, path object.Path, text []byte, patches []subPatch, stored object.Document,
) ([]byte, *Note) {
	for i, written := range patches {
		patch := Patch{written.Operator, written.SubPath, written.Value}
		patched, err := patch.applyTo(text)
		if err == nil {
			text = patched
			continue
		}
		var root any
		if json.Unmarshal(text, &root) != nil || fields(root) == nil && !bytes.HasPrefix(text, []byte("[")) {
			return nil, unreadable(step, format, path, stored)
		}
		found := patch.diagnose(follow(root, patch.Tokens()), stored, path)
		if finding.IsSecret(stored, path) {
			found.Hint, found.Fix = "", nil // they name keys within the value
		}
		return nil, step.Note(step.At.Child(format).Item(i).Child("subPath"), found)
	}
	return text, nil
}

func unreadable(step *OverrideStep, format string, path object.Path, stored object.Document) *Note {
	found := finding.OverrideFailed.At(path, "the text of %s is not a %s map or list", path, strings.ToUpper(format))
	if stored["kind"] == "Secret" && path[0].Key == "data" {
		found = found.WithHint("replace the whole value with a plaintext overrider: Karmada does not " +
			"decode a Secret's base64")
	}
	return step.Note(step.pathAt, found)
}

// lostInRewrite lists what of a YAML text does not survive the round trip through JSON.
func lostInRewrite(text string) (losses []string) {
	decoder := yamlnodes.NewDecoder(strings.NewReader(text))
	var first yamlnodes.Node
	if decoder.Decode(&first) != nil {
		return nil
	}
	if hasComment(&first) {
		losses = append(losses, "its comments")
	}
	for {
		var later any
		if decoder.Decode(&later) != nil {
			return losses
		}
		if later != nil {
			return append(losses, "every document after the first")
		}
	}
}

func hasComment(node *yamlnodes.Node) bool {
	return node.HeadComment+node.LineComment+node.FootComment != "" || slices.ContainsFunc(node.Content, hasComment)
}
