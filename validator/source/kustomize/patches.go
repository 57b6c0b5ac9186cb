package kustomize

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Kustomize does not tell what a patch has matched. Most plainly match an object as it is built or written. For the
// rest it is asked: each is swapped for a probe, a patch that fails the build if it is applied to anything.

const (
	probePatch = `[{"op": "remove", "path": "/fleetvet-probe-%d"}]`
	// mostProbes bounds the builds that are spent on one kustomization's patches.
	mostProbes = 8
)

var failedProbe = regexp.MustCompile(`fleetvet-probe-(\d+)`)

// probes are some of a kustomization's targeted patches, by their indexes.
type probes struct {
	in      *kustomization
	indexes []int
}

// targeted returns the patches that may have a target.
func (k *kustomization) targeted() []types.Patch {
	return slices.Concat(k.spec.Patches, k.spec.PatchesJson6902) //nolint:staticcheck // Kustomize still applies them.
}

// swap returns the spec of k with the probes in place of their patches.
func (p probes) swap(k *kustomization, spec types.Kustomization) types.Kustomization {
	if k != p.in {
		return spec
	}
	patches, count := k.targeted(), len(spec.Patches)
	for _, i := range p.indexes {
		patches[i] = types.Patch{Target: patches[i].Target, Patch: fmt.Sprintf(probePatch, i)}
	}
	spec.Patches, spec.PatchesJson6902 = patches[:count], patches[count:] //nolint:staticcheck // As above.
	return spec
}

// unmatchedPatches returns a finding for each patch of k that matches nothing in any of the overlays that use k.
func (k *kustomization) unmatchedPatches(users []*overlay) (findings []finding.Finding) {
	patches := k.targeted()
	for _, i := range k.unmatched(users) {
		target, at := patches[i].Target, object.NewPath("patches").Item(i)
		found := finding.UnmatchedPatch.At(nil, "the patch has no effect: its target, %s, matches no object",
			describeTarget(target)).WithHint("correct the target, or remove the patch")
		if i >= len(k.spec.Patches) {
			at = object.NewPath("patchesJson6902").Item(i - len(k.spec.Patches))
		} else if k.changesWhatIsMatched(target) {
			found.Hint += ": it is matched before this kustomization's namespace, prefix, suffix and labels are added"
		}
		findings = append(findings, found.At(&object.Object{Source: k.top().Source}, at.Child("target")))
	}
	return findings
}

// findIdleAmendments returns the findings on the patches that controllers add. One that is written once may be
// a part of many amendments, and is idle only if it is so in all.
func (r *Renderer) findIdleAmendments() map[*kustomization][]finding.Finding {
	idle, uses := map[*kustomization][]finding.Finding{}, map[object.Location]int{}
	for k, users := range r.users {
		if k.amendment == nil {
			continue
		}
		for i := range k.spec.Patches {
			uses[k.top().Source.Locate(object.NewPath("patches").Item(i).Child("target"))]++
		}
		idle[k] = k.unmatchedPatches(users)
		for _, found := range idle[k] {
			uses[*found.Location]--
		}
	}
	for k, findings := range idle {
		idle[k] = slices.DeleteFunc(findings, func(found finding.Finding) bool { return uses[*found.Location] > 0 })
	}
	return idle
}

// unmatched returns the indexes of the targeted patches that certainly match nothing.
func (k *kustomization) unmatched(users []*overlay) (doubted []int) {
	patches := k.targeted()
	for i, patch := range patches {
		if patch.Target != nil && (k.spec.Kind != types.ComponentKind || !isWholeKind(patch.Target)) {
			doubted = append(doubted, i)
		}
	}
	if doubted == nil {
		return nil
	}
	dropWritten := func(o *overlay) {
		doubted = slices.DeleteFunc(doubted, func(i int) bool { return o.writesMatchOf(patches[i].Target) })
	}
	if k.spec.Kind != types.ComponentKind { // its patches see only its own objects, whatever includes it
		users = slices.DeleteFunc(slices.Clone(users), func(o *overlay) bool { return o.root() != k && o.root().amends != k })
		if len(users) == 0 {
			users = []*overlay{newOverlay(k)}
			dropWritten(users[0]) // which mostly saves building it alone
		}
	}
	for _, o := range users {
		if len(doubted) == 0 {
			return nil
		}
		built, faults := o.built()
		if faults != nil || slices.ContainsFunc(o.chain, (*kustomization).listsStub) {
			return nil
		}
		doubted = slices.DeleteFunc(doubted, func(i int) bool {
			matches := matcherOf(patches[i].Target)
			return !k.changesWhatIsMatched(patches[i].Target) &&
				slices.ContainsFunc(built.objects, func(obj builtObject) bool { return matches(obj.identity) })
		})
	}
	for _, o := range users {
		dropWritten(o)
	}
	for _, o := range users {
		doubted = o.probe(probes{k, doubted})
	}
	return doubted
}

// isWholeKind reports whether a target is every object of a built-in kind. A Component means by it whichever there are.
func isWholeKind(target *types.Selector) bool {
	if *target != (types.Selector{ResId: resid.ResId{Gvk: target.Gvk}}) {
		return false
	}
	matches := matcherOf(target)
	for kind := range clientscheme.Scheme.AllKnownTypes() {
		gvk := resid.Gvk{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}
		if matches(identity{ResId: resid.ResId{Gvk: gvk}}) {
			return true
		}
	}
	return false
}

// probe returns those of the patches that certainly match nothing in the overlay.
func (o *overlay) probe(p probes) []int {
	for range mostProbes {
		if len(p.indexes) == 0 {
			return nil
		}
		_, err := o.run(&overlayFiles{overlay: o, probes: p})
		if err == nil {
			return p.indexes
		}
		match := failedProbe.FindStringSubmatch(err.Error())
		if match == nil {
			return nil
		}
		matched, _ := strconv.Atoi(match[1])
		p.indexes = slices.DeleteFunc(p.indexes, func(i int) bool { return i == matched })
	}
	return nil
}

// changesWhatIsMatched reports whether k, after its patches, changes something that a target goes by.
func (k *kustomization) changesWhatIsMatched(target *types.Selector) bool {
	return target.Namespace != "" && k.spec.Namespace != "" ||
		target.Name != "" && k.spec.NamePrefix+k.spec.NameSuffix != "" ||
		target.LabelSelector != "" && len(k.spec.Labels)+len(k.spec.CommonLabels) > 0 //nolint:staticcheck // Still applied.
}

// writesMatchOf reports whether a target matches one of the overlay's objects as it is written.
func (o *overlay) writesMatchOf(target *types.Selector) bool {
	matches := matcherOf(target)
	return slices.ContainsFunc(o.chain, func(k *kustomization) bool { return slices.ContainsFunc(k.written(), matches) })
}

// An identity is all that a target goes by.
type identity struct {
	resid.ResId
	labels, annotations labels.Set
}

// matcherOf lets an invalid target match anything: the build reports that one.
func matcherOf(target *types.Selector) func(identity) bool {
	pattern, err := types.NewSelectorRegex(target)
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	return func(id identity) bool {
		return err != nil || labelErr != nil || annotationErr != nil ||
			pattern.MatchName(id.Name) && pattern.MatchGvk(id.Gvk) && pattern.MatchNamespace(id.EffectiveNamespace()) &&
				byLabel.Matches(id.labels) && byAnnotation.Matches(id.annotations)
	}
}

// resourceFiles returns the files among the kustomization's resources.
func (k *kustomization) resourceFiles() (parts []*part) {
	for _, name := range k.spec.Resources {
		if p := k.partNamed(name); p != nil {
			parts = append(parts, p)
		}
	}
	return parts
}

// listsStub reports whether one of its files is still to be written, as Flux's own are before its bootstrap.
func (k *kustomization) listsStub() bool {
	return slices.ContainsFunc(k.resourceFiles(), func(p *part) bool { return !bytes.Contains(p.text, []byte("kind")) })
}

// identify returns the objects that the kustomization lists or generates, as they are written.
func (k *kustomization) identify() (written []identity) {
	for _, p := range k.resourceFiles() {
		for _, each := range p.Values() {
			ref := object.RefOf(object.Field[object.Document](each.Content))
			group, version := resid.ParseGroupVersion(ref.APIVersion)
			id := resid.ResId{Gvk: resid.Gvk{Group: group, Version: version, Kind: ref.Kind}, Name: ref.Name}
			if id.Namespace = ref.Namespace; ref.Kind != "" {
				written = append(written, identity{id, setAt(each.Content, "labels"), setAt(each.Content, "annotations")})
			}
		}
	}
	for _, g := range k.generators() {
		written = append(written, identity{ResId: g})
	}
	return written
}

func setAt(doc any, field string) labels.Set {
	set := labels.Set{}
	for key, value := range object.Field[object.Document](doc, "metadata", field) {
		set[key] = fmt.Sprint(value)
	}
	return set
}

func describeTarget(target *types.Selector) (text string) {
	for _, field := range [][2]string{
		{"group", target.Group}, {"version", target.Version}, {"kind", target.Kind}, {"namespace", target.Namespace},
		{"name", target.Name}, {"labelSelector", target.LabelSelector}, {"annotationSelector", target.AnnotationSelector},
	} {
		if field[1] != "" {
			text += " " + field[0] + "=" + field[1]
		}
	}
	if text == "" {
		return "which is empty"
	}
	return text[1:]
}
