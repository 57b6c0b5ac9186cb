package kustomize

import (
	"bytes"
	"cmp"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	// notToApply matches the names of files that are there to be read or copied, and the roles that
	// Kubebuilder writes for administrators to hand out.
	notToApply = regexp.MustCompile(
		`(?i)(^|[-_.])(examples?|samples?|template|tmpl|tpl|dist|expected|golden)[-_.]|_(admin|editor|viewer)_role\.`)
	notAppliedWhole = regexp.MustCompile(`^((ex|s)amples|bootstrap)$`)
	fileWord        = regexp.MustCompile(`[\pL\pN_.-]*[\pL\pN]`)
	// byHand matches an opening comment that says how the file is applied instead, or that it is output.
	byHand = regexp.MustCompile(`(?i)\A(\s*(#.*|---)\s*\n)*\s*#.*(manually|by hand|do not edit|kubectl (apply|create))`)
	// toolGroups are those of files that configure a tool, and look like manifests.
	toolGroups = []string{"", "kustomize.config.k8s.io", "config.kubernetes.io", "kpt.dev", "skaffold", "kind.x-k8s.io"}
)

const (
	// A file with more objects than this is a bundle, such as the output of the build.
	mostForgotten = 8
	// More files than this are forgotten only by a kustomization that lists as many.
	mostForgottenFiles = 4
)

// noteUnlisted takes a file that no kustomization uses.
func (r *Renderer) noteUnlisted(path, realPath string) {
	if len(r.claimed) == 0 || r.neighbours.inputs.at(realPath) || notToApply.MatchString(filepath.Base(path)) ||
		notAppliedWhole.MatchString(filepath.Base(filepath.Dir(realPath))) {
		return
	}
	if file, found := r.library.kustomizationIn(filepath.Dir(realPath)); found {
		if k := r.library.kustomizations.at(r.library.RealPath(file)); k != nil {
			k.unlisted = append(k.unlisted, path)
		}
	}
}

// unlistedManifests returns a finding for each manifest beside k that it does not so much as mention.
func (k *kustomization) unlistedManifests(isMentioned func(string) bool) (findings []finding.Finding) {
	if k.unlisted == nil || k.faults != nil && k.spec.Resources == nil { // or it has not been understood
		return nil
	}
	mentions := k.mentionedNames()
	for _, path := range k.unlisted {
		name := filepath.Base(path)
		if words := fileWord.FindAllString(name, -1); words == nil || mentions[words[len(words)-1]] {
			continue
		}
		p, err := k.library.read(path)
		if err != nil || byHand.Match(p.text) || p.Len() > mostForgotten { // reading it as a plain file tells of the error
			continue
		}
		for _, each := range p.Values() {
			obj := object.New(object.Field[object.Document](each.Content))
			if obj.Source = each.Source; k.isLikelyMeant(obj) && (isMentioned == nil || !isMentioned(k.library.RealPath(path))) {
				found := finding.UnlistedManifest.At(nil, "%s does not list this file, so it is not applied with the rest",
					filepath.Base(k.name)).WithHint("add %s to its resources, or name it there in a comment", name)
				found.Object = obj.Ref
				findings = append(findings, found.At(obj, nil))
				break
			}
		}
	}
	if len(findings) > max(mostForgottenFiles, len(k.spec.Resources)) {
		return nil // it picks a few from a collection
	}
	return findings
}

// mentionedNames returns the words of the kustomization, comments included, and of its plugins, which may read files.
func (k *kustomization) mentionedNames() map[string]bool {
	parts := []*part{k.part}
	for _, name := range slices.Concat(k.spec.Generators, k.spec.Transformers) {
		if p := k.partNamed(name); p != nil {
			parts = append(parts, p)
		}
	}
	words := map[string]bool{}
	for _, p := range parts {
		for _, word := range fileWord.FindAll(p.text, -1) {
			words[string(word)] = true
		}
	}
	return words
}

// isLikelyMeant reports whether an object beside k looks as if k should list it.
func (k *kustomization) isLikelyMeant(obj *object.Object) bool {
	ref := obj.Ref
	switch {
	case ref.Kind == "" || ref.Name == "" || ref.APIVersion != "v1" && slices.Contains(toolGroups, ref.Group()):
		return false
	case k.listsCopyOf(obj):
		return false
	case ref.Kind == "Secret" && obj.Content["sops"] == nil: // mostly a form to fill in and apply by hand
		isIt := func(id resid.ResId) bool { return id.Kind == ref.Kind && id.Name == ref.Name }
		namesIt := func(p *part) bool { return bytes.Contains(p.text, []byte(ref.Name)) }
		return !slices.ContainsFunc(k.generators(), isIt) && slices.ContainsFunc(k.chain(), func(in *kustomization) bool {
			return slices.ContainsFunc(in.resourceFiles(), namesIt)
		})
	}
	// What has Flux or Argo CD apply the folder is not a part of it.
	folder := cmp.Or(object.Field[string](obj.Content, "spec", "path"),
		object.Field[string](obj.Content, "spec", "source", "path"))
	own := k.library.RealPath(filepath.Dir(k.name))
	return folder == "" || filepath.Clean(folder) != "." &&
		!strings.HasSuffix(own, filepath.Join(string(filepath.Separator), folder))
}

// listsCopyOf reports whether the very same object is in one of k's files, as it is in a bundle that is made of them.
func (k *kustomization) listsCopyOf(obj *object.Object) bool {
	for _, p := range k.resourceFiles() {
		if bytes.Contains(p.text, []byte(obj.Ref.Name)) {
			for _, listed := range p.Values() {
				if reflect.DeepEqual(listed.Content, any(obj.Content)) {
					return true
				}
			}
		}
	}
	return false
}
