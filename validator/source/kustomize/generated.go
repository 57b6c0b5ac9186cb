package kustomize

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// generators returns the ConfigMaps and Secrets that the kustomization generates, as it names them.
func (k *kustomization) generators() (ids []resid.ResId) {
	for _, g := range k.spec.ConfigMapGenerator {
		ids = append(ids, resid.NewResIdWithNamespace(resid.Gvk{Version: "v1", Kind: "ConfigMap"}, g.Name, g.Namespace))
	}
	for _, g := range k.spec.SecretGenerator {
		ids = append(ids, resid.NewResIdWithNamespace(resid.Gvk{Version: "v1", Kind: "Secret"}, g.Name, g.Namespace))
	}
	return ids
}

// renamed returns the generated objects that have got a hash, a prefix or a suffix, by their generators' names.
func (o *overlay) renamed(built build) map[string][]builtObject {
	renamed := map[string][]builtObject{}
	for _, obj := range built.objects {
		if obj.Kind != "ConfigMap" && obj.Kind != "Secret" {
			continue
		}
		name := ""
		for _, each := range o.originsOf(obj.ResId) {
			if !each.isGenerator() {
				continue
			}
			for _, g := range o.library.kustomizations.at(o.library.RealPath(each.name)).generators() {
				if g.Kind == obj.Kind && len(g.Name) > len(name) && strings.Contains(object.WithoutHash(obj.Name), g.Name) {
					name = g.Name
				}
			}
		}
		if name != "" && name != obj.Name {
			renamed[name] = append(renamed[name], obj)
		}
	}
	return renamed
}

// reportMissedNames reports the references that still have a generator's name, which no built object has.
func (o *overlay) reportMissedNames(to *finding.Collector, built build) {
	renamed := o.renamed(built)
	if len(renamed) == 0 {
		return
	}
	// mentions counts the strings that are the new name of one of them, its own name included.
	mentions := map[string]int{}
	for _, objects := range renamed {
		for _, obj := range objects {
			mentions[obj.Name] = 0
		}
	}
	exists := map[kindAndName]bool{}
	var suspects []builtObject
	for _, obj := range built.objects {
		if exists[kindAndName{obj.Kind, obj.Name}] = true; obj.Kind == "CustomResourceDefinition" {
			continue
		}
		isSuspect := false
		for word := range bytes.SplitSeq(obj.text, []byte(`"`)) {
			isSuspect = isSuspect || renamed[string(word)] != nil
			if _, isNewName := mentions[string(word)]; isNewName {
				mentions[string(word)]++
			}
		}
		if isSuspect {
			suspects = append(suspects, obj)
		}
	}
	for _, suspect := range suspects {
		var doc object.Document
		_ = json.Unmarshal(suspect.text, &doc) // it was encoded from one
		obj := object.New(doc)
		obj.Unit, obj.Source = o.name, o.sourceOf(suspect, obj)
		reported := map[kindAndName]bool{}
		object.Walk(doc, func(path object.Path, value any) {
			name := object.Field[string](value)
			for _, generated := range renamed[name] {
				key := kindAndName{generated.Kind, name}
				isBeside := generated.EffectiveNamespace() == suspect.EffectiveNamespace()
				// One that is in use in a namespace of its own is not meant for other namespaces.
				isForOthers := !isBeside && generated.Namespace != "" && mentions[generated.Name] > 1
				// Flux applies its own kinds only with a namespace, and its targetNamespace moves both before the renaming.
				isMovedLater := !isBeside && suspect.Namespace == "" && strings.HasSuffix(suspect.Group, ".fluxcd.io")
				if !exists[key] && !reported[key] && !isForOthers && !isMovedLater && refersTo(generated.Kind, doc, path) {
					reported[key] = true
					to.Report(obj, missedName(slices.Clone(path), name, generated.Kind, isBeside))
				}
			}
		})
	}
}

func missedName(path object.Path, name, kind string, isBeside bool) finding.Finding {
	// The new name is left out: its hash changes with the content, and the finding would then count as new.
	found := finding.MissedGeneratedName.At(path, "Kustomize renames the generated %s %s, but not this reference to it",
		kind, finding.Quote(name))
	if isBeside {
		return found.WithHint("list this field in a nameReference, under the kustomization's configurations")
	}
	return found.WithHint("give the generator this object's namespace, or set one for the whole kustomization")
}

// refersTo reports whether the string at path is, by the names of the fields around it, the name of such an object.
func refersTo(kind string, doc object.Document, path object.Path) bool {
	if len(path) < 2 || path[0].Key == "metadata" {
		return false
	}
	field := strings.ToLower(path.Name())
	if field == "name" {
		parent, _ := path.Parent().Get(doc)
		if named := object.Field[string](parent, "kind"); named != "" {
			return named == kind
		}
		field = strings.ToLower(path.Parent().Name())
	}
	field, _, _ = strings.Cut(field, "[")
	_, rest, isNamed := strings.Cut(field, strings.ToLower(kind))
	return isNamed && slices.Contains([]string{"", "s", "name", "ref", "refs", "keyref"}, rest)
}
