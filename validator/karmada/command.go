package karmada

import (
	"fmt"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A commandOverrider changes a container's command or args: it adds words, or removes one.
type commandOverrider struct {
	policyv1alpha1.CommandArgsOverrider
	list string
}

func (o commandOverrider) apply(step *OverrideStep, before *Revision, r *run) effect {
	doc, path := before.Content, containersPath(before.Content)
	if path == nil {
		return step.unreachable(doc, r.stored, func(object.Path) string {
			return "select the " + r.ref.Kind + " in a policy of its own, with a plaintext overrider"
		})
	}
	mistyped := func(at object.Path, wanted string) effect {
		value, _ := at.Get(doc)
		found := finding.OverrideFailed.At(at, "%sOverrider needs %s at %s, but finds %s", o.list, wanted, at,
			finding.Describe(r.stored, at, value))
		return effect{mistyped: true, failure: step.Note(step.At, found)}
	}
	value, exists := path.Get(doc)
	containers, isList := value.([]any)
	if exists && !isList {
		return mistyped(path, "a list")
	}
	did := effect{idle: step.Note(step.At.Child("containerName"), o.noContainer(doc, path))}
	for i, container := range containers {
		if fields(container) == nil {
			return mistyped(path.Item(i), "a map")
		}
		if text(container, "name") != o.ContainerName {
			continue
		}
		at := path.Item(i).Child(o.list)
		old, isList := fields(container)[o.list].([]any)
		if !isList && fields(container)[o.list] != nil {
			return mistyped(at, "a list")
		}
		words := o.change(old)
		doc = at.Set(doc, words)
		did = effect{content: doc, wrote: at}
		if len(words) == len(old) {
			did.idle = step.Note(step.valueAt, o.noWord(at, words))
		}
	}
	return did
}

func (o commandOverrider) change(old []any) []any {
	words := make([]any, 0, len(old)+len(o.Value))
	for _, item := range old {
		// Karmada garbles an item that is not a string in just this way.
		if word := fmt.Sprintf("%s", item); o.Operator != Remove || !slices.Contains(o.Value, word) {
			words = append(words, word)
		}
	}
	if o.Operator == Add {
		for _, word := range o.Value {
			words = append(words, word)
		}
	}
	return words
}

func (o commandOverrider) noContainer(doc object.Document, path object.Path) finding.Finding {
	namesAt := func(path object.Path) (names []string) {
		containers, _ := path.Get(doc)
		for _, container := range items(containers) {
			names = append(names, text(container, "name"))
		}
		return names
	}
	if slices.Contains(namesAt(path.Parent().Child("initContainers")), o.ContainerName) {
		return finding.IdleOverride.At(path, "the override has no effect: %sOverrider does not reach init "+
			"containers, such as %s", o.list, finding.Quote(o.ContainerName)).
			WithHint("use a plaintext overrider")
	}
	found := finding.IdleOverride.At(path, "the override has no effect: no container is named %s",
		finding.Quote(o.ContainerName))
	return didYouMean(found.WithHint("use one of the pod's: %s", listed(namesAt(path))), o.ContainerName, namesAt(path))
}

func (o commandOverrider) noWord(path object.Path, words []any) finding.Finding {
	if o.Operator != Remove {
		return finding.IdleOverride.At(path, "the override has no effect: it has no value to add")
	}
	found := finding.IdleOverride.At(path, "the override has no effect: %s has no item %s", o.list,
		finding.Quote(o.Value[0]))
	if i := slices.IndexFunc(words, func(word any) bool { return strings.HasPrefix(text(word), o.Value[0]) }); i >= 0 {
		return found.WithHint("write the whole item, as it is at %s", path.Item(i).Name())
	}
	return found
}
